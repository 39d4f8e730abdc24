package testmanager

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/text"
)

const (
	// retryWindow is how soon after a failure a retry must start to prove it flaky.
	// Test Manager does not know what was deployed, so a later pass may be a fix.
	retryWindow = time.Hour
	// clockSlack allows for a robot's clock, and for listings that lag behind.
	clockSlack = time.Minute
)

// seen is what is remembered of an execution beside its run.
type seen struct {
	Time time.Time `json:"time"`
	// Stamp is the execution's when it was last read whole.
	Stamp string `json:"stamp,omitempty"`
	// Failures has an entry for each test that failed, by testKey.
	Failures map[string]failure `json:"failures,omitempty"`
}

// failure is what Test Manager forgets when a test is retried. Log and RunID are
// of the test's latest failure, Ended is of its first, and Setup is empty if they are not all one test.
type failure struct {
	Log      string    `json:"log"`
	TestCase string    `json:"test_case"`
	RunID    int       `json:"run_id"`
	Ended    time.Time `json:"ended"`
	Setup    string    `json:"setup"`
}

// testKey leaves out the name, which people edit, and is the same before and after the engine redacts.
func testKey(t evidence.Test) string {
	return redact.Name(t.Suite) + " " + redact.Name(t.Variant)
}

// doubt says why a pass is no plain retry of the failure, or nothing if it is one.
func (f failure) doubt(pass *caseLog) string {
	started := cmp.Or(pass.ExecutionStart, pass.ExecutionEnd)
	switch {
	case pass.RunID <= f.RunID:
		return "it is not from a later run of the execution"
	case f.Setup == "":
		return "the test failed in several logs or versions, and one pass cannot answer for them all"
	case pass.setup() != f.Setup:
		return "the test's version or input changed in between"
	case started.IsZero() || f.Ended.IsZero():
		return "Test Manager does not say when they ran"
	case started.Sub(f.Ended) > retryWindow:
		return "it started over an hour later, so the fault may have been fixed"
	}
	return ""
}

// observation is an execution as it is being added to what the store has of it.
type observation struct {
	seen
	// run has only the results that are new.
	run     evidence.Run
	reports map[string]bool
	// tests has each test under the name that it first had in the execution.
	tests  map[string]evidence.Test
	passed map[string]bool
}

func (o *observation) note(r *evidence.Result) {
	key := testKey(r.Test)
	o.reports[r.Report], o.tests[key] = true, r.Test
	o.passed[key] = o.passed[key] || r.Outcome == evidence.Pass && !r.Cached
}

// observe reads an execution that is over.
func (s *session) observe(ctx context.Context, e *execution) (o *observation, err error) {
	o = &observation{
		run:     evidence.Run{ID: e.ID, Project: s.config.Project, Time: e.Created.Time},
		reports: map[string]bool{}, tests: map[string]evidence.Test{}, passed: map[string]bool{},
	}
	for run, err := range s.engine.Store().Runs(ctx, evidence.RunQuery{Projects: []string{s.config.Project}, ID: e.ID}) {
		if err != nil {
			return nil, err
		}
		for i := range run.Results {
			o.note(&run.Results[i])
		}
	}
	if o.seen, _, err = record.Get[seen](ctx, s.engine.Store(), s.key("execution", e.ID)); err != nil {
		return nil, err
	}
	if o.Failures == nil {
		o.Failures = map[string]failure{}
	}
	logs, err := s.logs(ctx, e.ID)
	if err != nil {
		return nil, err
	}
	for i := range logs {
		s.add(ctx, o, &logs[i])
	}
	if e.Status.Is("Cancelled") {
		o.run.MarkIncomplete("the execution was cancelled")
	} else if lost := countLost(logs); lost > 0 {
		o.run.MarkIncomplete(fmt.Sprintf("Test Manager has no result for %s", text.Count(lost, "test")))
	}
	// One that has only just finished is read again, since its logs may still be coming.
	if o.Time = e.Created.Time; s.config.Now().Sub(cmp.Or(e.ExecutionFinished, e.Updated).Time) > clockSlack {
		o.Stamp = e.stamp()
	}
	return o, ctx.Err()
}

// add takes in a log, unless that very observation is known.
func (s *session) add(ctx context.Context, o *observation, l *caseLog) {
	key := testKey(l.test())
	r := evidence.Result{
		Test:    cmp.Or(o.tests[key], l.test()),
		Outcome: l.outcome(),
		Host:    cmp.Or(l.HostMachineName, l.RobotName),
		Report:  l.report(),
	}
	earlier, failed := o.Failures[key]
	if r.Outcome == evidence.Fail {
		f := failure{
			Log:      l.ID,
			TestCase: l.caseID(),
			RunID:    max(l.RunID, earlier.RunID),
			Ended:    l.ExecutionEnd.Time,
			Setup:    l.setup(),
		}
		if failed { // A pass would excuse every failure before it, so it is measured against the first.
			f.Ended = earlier.Ended
			if sibling := l.ID != earlier.Log && l.RunID <= earlier.RunID; sibling || f.Setup != earlier.Setup {
				f.Setup = ""
			}
		}
		o.Failures[key] = f
	}
	if o.reports[r.Report] {
		return
	}
	if !l.ExecutionStart.IsZero() && l.ExecutionEnd.After(l.ExecutionStart.Time) {
		r.Seconds = l.ExecutionEnd.Sub(l.ExecutionStart.Time).Seconds()
	}
	switch {
	case r.Outcome == evidence.Fail:
		r.Message, r.Stack = s.describe(ctx, o.run.ID, l)
		// The application may have been broken since the pass, which then says nothing of this failure.
		r.Namesake = o.passed[key]
	case r.Outcome == evidence.Pass && failed:
		if doubt := earlier.doubt(l); doubt == "" {
			r.Stage = evidence.StageRetry
		} else {
			r.Cached = true
			s.config.Logger.WarnContext(ctx, "a pass does not excuse the failure before it",
				"execution", o.run.ID, "test", r.String(), "why", doubt)
		}
	}
	o.run.Results = append(o.run.Results, r)
	o.note(&r)
}

// countLost counts the tests whose latest run has no result. A blank duplicate beside a result is no loss.
func countLost(logs []caseLog) int {
	type attempt struct {
		test, setup string
		run         int
	}
	answered, lost := map[attempt]bool{}, map[string]bool{}
	for _, l := range logs { // Within a run, those with a result come first.
		at := attempt{testKey(l.test()), l.setup(), l.RunID}
		if l.outcome() != evidence.Skip {
			answered[at] = true
			delete(lost, at.test+at.setup)
		} else if !answered[at] {
			lost[at.test+at.setup] = true
		}
	}
	return len(lost)
}

// remember adds what was seen to the execution's record, with the stamp unless that is empty.
func (s *session) remember(ctx context.Context, o *observation, stamp string) error {
	return record.Update(ctx, s.engine.Store(), s.key("execution", o.run.ID), func(held *seen, exists bool) (bool, error) {
		changed := !exists || stamp != "" && held.Stamp != stamp
		if held.Failures == nil {
			held.Failures = map[string]failure{}
		}
		for key, f := range o.Failures {
			if old, ok := held.Failures[key]; !ok || f.RunID >= old.RunID && f != old {
				held.Failures[key], changed = f, true
			}
		}
		held.Time, held.Stamp = o.Time, cmp.Or(stamp, held.Stamp)
		return changed, nil
	})
}

// keep calls store, which records the run, in an order that survives a crash: no
// stored failure is without its entry, and no stamp without its run.
func (s *session) keep(ctx context.Context, o *observation, store func() error) error {
	if len(o.Failures) > 0 {
		if err := s.remember(ctx, o, ""); err != nil {
			return err
		}
	}
	if err := store(); err != nil {
		return err
	}
	return s.remember(ctx, o, o.Stamp)
}
