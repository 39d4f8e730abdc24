package testmanager

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/uipathapi"
)

type execution struct {
	ID                                                  string
	Status                                              uipathapi.Enum
	RunID                                               int
	Created, Updated, ExecutionStart, ExecutionFinished uipathapi.Time
}

// longestRetry is how long a retry is taken to be under way.
const longestRetry = 24 * time.Hour

// over goes by the time of finishing where the status does not settle it.
func (e *execution) over(now time.Time) bool {
	switch {
	case e.Status.Is("Finished", "Cancelled"):
		return true
	case e.Status.Is("Pending"), e.ExecutionFinished.IsZero():
		return false
	case e.Status.Is("Running"):
		// One that a person closed early stays so. One that is being retried may still have its old time of finishing.
		touched := latest(e.Updated.Time, e.ExecutionStart.Time)
		return touched.Sub(e.ExecutionFinished.Time) <= clockSlack || now.Sub(touched) > longestRetry
	}
	return true
}

// stamp changes when the execution is retried.
func (e *execution) stamp() string {
	return record.Digest(string(e.Status), strconv.Itoa(e.RunID), e.Updated.String(), e.ExecutionFinished.String())
}

func (e *execution) check(path string) error {
	if e.ID == "" || e.Created.IsZero() && e.ExecutionStart.IsZero() || e.Status == "" && e.ExecutionFinished.IsZero() {
		return uipathapi.Unexpected(http.MethodGet, path, `an execution lacks "id", "created" or "status"`)
	}
	if e.Created.IsZero() {
		e.Created = e.ExecutionStart
	}
	return nil
}

func (s *session) execution(ctx context.Context, id string) (e execution, err error) {
	path := s.path("testexecutions", id)
	if err := s.reader.Get(ctx, path, nil, &e); err != nil {
		return e, err
	}
	return e, e.check(path)
}

// caseLog is what Test Manager now says of one test in one execution.
type caseLog struct {
	ID, TestCaseID, VariationID     string
	RunID                           int
	Result, OriginalResult          uipathapi.Enum
	Info, AutomationTestCaseName    string
	HostMachineName, RobotName      string
	DetailLink, DefectID            string
	TestCaseVersion, InputArguments any
	ExecutionStart, ExecutionEnd    uipathapi.Time
	TestCase                        struct{ ID, Name, ObjKey string }
}

func (l *caseLog) caseID() string { return cmp.Or(l.TestCaseID, l.TestCase.ID) }

func (l *caseLog) test() evidence.Test {
	return evidence.Test{
		Suite:   cmp.Or(l.TestCase.ObjKey, l.caseID()),
		Name:    cmp.Or(l.TestCase.Name, l.AutomationTestCaseName, l.caseID()),
		Variant: l.VariationID,
	}
}

// outcome is Skip for a result that was lost. A failure that someone has
// overridden is still a failure: history is of what the robots saw.
func (l *caseLog) outcome() evidence.Outcome {
	switch {
	case l.Result.Is("Failed"), l.OriginalResult.Is("Failed"):
		return evidence.Fail
	case l.Result.Is("Passed"):
		return evidence.Pass
	}
	return evidence.Skip
}

// report names one observation, which a retry or a second finish replaces with another.
func (l *caseLog) report() string {
	return record.Digest(l.ID, strconv.Itoa(l.RunID), string(l.outcome()), l.ExecutionEnd.String())[:12]
}

// setup changes when the test or its input does.
func (l *caseLog) setup() string {
	return record.Digest(fmt.Sprint(l.TestCaseVersion), fmt.Sprint(l.InputArguments))
}

// logs returns an execution's logs in the order of their runs, failures first within one.
func (s *session) logs(ctx context.Context, executionID string) (logs []caseLog, err error) {
	path := s.path("testcaselogs", "testexecution", executionID, "paged")
	err = uipathapi.Pages(ctx, s.reader, path, nil, func(page []caseLog) bool {
		logs = append(logs, page...)
		return true
	})
	switch {
	case err != nil:
		return nil, err
	case slices.ContainsFunc(logs, func(l caseLog) bool { return l.ID == "" || l.caseID() == "" }):
		return nil, uipathapi.Unexpected(http.MethodGet, path, `a log lacks "id" or "testCaseId"`)
	case len(logs) > 0 && !slices.ContainsFunc(logs, func(l caseLog) bool { return l.Result != "" }):
		return nil, uipathapi.Unexpected(http.MethodGet, path, `no log has a "result"`)
	}
	slices.SortStableFunc(logs, func(a, b caseLog) int {
		return cmp.Or(cmp.Compare(a.RunID, b.RunID), cmp.Compare(a.outcome(), b.outcome()))
	})
	return logs, nil
}

func (s *session) log(ctx context.Context, id string) (l caseLog, err error) {
	path := s.path("testcaselogs", id)
	if err = s.reader.Get(ctx, path, nil, &l); err == nil && l.ID == "" {
		err = uipathapi.Unexpected(http.MethodGet, path, `no "id"`)
	}
	return l, err
}

// remark is an assertion or a line of a robot's log. No source gives their fields.
type remark struct {
	Message   string
	Succeeded *bool
	Level     uipathapi.Enum
	Timestamp uipathapi.Time
}

// remarks reads a bare list, or the first page of one.
func (s *session) remarks(ctx context.Context, path string, query url.Values) (list []remark, err error) {
	var reply json.RawMessage
	if err := s.reader.Get(ctx, path, query, &reply); err != nil {
		return nil, err
	}
	var page struct{ Data json.RawMessage }
	if json.Unmarshal(reply, &page) == nil {
		reply = page.Data
	}
	hasMessage := func(r remark) bool { return r.Message != "" }
	if json.Unmarshal(reply, &list) != nil || len(list) > 0 && !slices.ContainsFunc(list, hasMessage) {
		return nil, uipathapi.Unexpected(http.MethodGet, path, `no list of entries with a "message"`)
	}
	return list, nil
}

func (s *session) failedAssertions(ctx context.Context, l *caseLog) (lines []string, err error) {
	assertions, err := s.remarks(ctx, s.path("testcaselogartifacts", l.ID, "assertions"), nil)
	for _, a := range assertions {
		if a.Succeeded != nil && !*a.Succeeded {
			lines = append(lines, a.Message)
		}
	}
	return lines, err
}

// robotErrors leaves out what an earlier attempt logged, which must not explain this one.
func (s *session) robotErrors(ctx context.Context, executionID string, l *caseLog) (lines []string, err error) {
	query := url.Values{"testcaseid": {l.caseID()}, "OrderBy": {"Timestamp desc"}, "top": {"100"}}
	entries, err := s.remarks(ctx, s.path("orchestrator", "testexecution", executionID, "robotlogs", "paged"), query)
	for _, e := range slices.Backward(entries) {
		during := !e.Timestamp.Before(l.ExecutionStart.Time) &&
			(l.ExecutionEnd.IsZero() || !e.Timestamp.After(l.ExecutionEnd.Add(clockSlack)))
		if e.Level.Is("Error", "Fatal") && during {
			lines = append(lines, e.Message)
		}
	}
	return lines, err
}

// describe returns what a failed test said. Assertions and robot logs are optional.
func (s *session) describe(ctx context.Context, executionID string, l *caseLog) (message, stack string) {
	optional := func(what string, read func() ([]string, error)) []string {
		if s.unavailable[what] {
			return nil
		}
		lines, err := read()
		if err != nil && ctx.Err() == nil && !uipathapi.NotFound(err) {
			s.unavailable[what] = true
			s.config.Logger.WarnContext(ctx, "failures are judged without their "+what, "error", err)
		}
		return lines
	}
	lines := optional("assertions", func() ([]string, error) { return s.failedAssertions(ctx, l) })
	logged := optional("robot logs", func() ([]string, error) { return s.robotErrors(ctx, executionID, l) })
	lines = append(lines, logged...)
	message = strings.TrimSpace(l.Info)
	if message == "" && len(lines) > 0 {
		message = lines[0]
	}
	return message, strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == message }), "\n")
}
