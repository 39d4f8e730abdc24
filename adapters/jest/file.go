package jest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/text"
)

// file is one run of a test file.
type file struct {
	Name, Status, Message string
	AssertionResults      []test
}

type test struct {
	FullName, Title, Status string
	AncestorTitles          []string
	Duration                float64
	Location                struct{ Line int }
	Invocations             int
	FailureMessages         []any
	RetryMessages           []any
	RetryReasons            []any
	Meta                    json.RawMessage // Only Vitest has it.
}

func (p *parser) addFile(f *file, suite string) error {
	if f.AssertionResults == nil {
		return fmt.Errorf(`%w: its files have no "assertionResults", as those of jest --json have`, parse.ErrFormat)
	}
	base := evidence.Result{Test: evidence.Test{Suite: suite}, File: suite}
	isVitest := slices.ContainsFunc(f.AssertionResults, func(t test) bool { return t.Meta != nil })
	var results []evidence.Result
	size := p.Size
	for i := range f.AssertionResults {
		t := &f.AssertionResults[i]
		attempts, err := t.attempts(base)
		for j := range attempts {
			size.Count(&attempts[j])
		}
		if err = cmp.Or(err, size.Err()); err != nil {
			return err
		}
		results = append(results, attempts...)
		if isVitest && t.Status == "pending" { // Jest's word for a skip
			p.neverEnded++
		}
	}
	parse.MarkNamesakes(results)
	for i := range results {
		p.Add(&results[i])
	}

	said, broke := f.ownFailure(isVitest)
	if broke {
		res := failure(base, said)
		p.Add(&res)
		switch {
		case len(results) == 0:
			p.Lose("%s failed to run", suite)
			p.unloaded[suite] = text.Head(f.Message, parse.MaxMessageBytes)
		case isVitest && f.has("skipped"): // It skips the tests whose set-up failed.
			p.Lose("%s failed outside its tests, and skipped some", suite)
		}
	}
	if broke || f.has("failed") {
		p.failedFiles++
		p.failedBlocks += f.failedBlocks()
	} else if len(results) == 0 {
		p.emptyFiles++
	}
	p.files++
	p.isVitest = p.isVitest || isVitest
	return p.Err()
}

// ownFailure returns what went wrong in the file outside its tests, if anything did.
func (f *file) ownFailure(isVitest bool) (said string, broke bool) {
	// Jest's message has the failures of the tests first. Vitest's has only the file's own.
	if _, own, found := strings.Cut(text.Clean(f.Message), "● Test suite failed to run"); found {
		return own, true
	}
	return f.Message, f.Status == "failed" && (!f.has("failed") || isVitest && f.Message != "")
}

func (f *file) has(status string) bool {
	return slices.ContainsFunc(f.AssertionResults, func(t test) bool { return t.Status == status })
}

// failedBlocks counts the describe blocks that hold a failed test.
func (f *file) failedBlocks() (count int) {
	var counted []string // the blocks that are still open and were counted, outermost first
	for _, t := range f.AssertionResults {
		shared := 0
		for shared < min(len(counted), len(t.AncestorTitles)) && counted[shared] == t.AncestorTitles[shared] {
			shared++
		}
		counted = counted[:shared]
		if t.Status == "failed" {
			count += len(t.AncestorTitles) - shared
			counted = t.AncestorTitles
		}
	}
	return count
}

const unrecordedFailure = "the attempt failed; jest.retryTimes keeps why only with logErrorsBeforeRetry"

// attempts returns the failures that the framework retried, and then the test's last attempt.
func (t *test) attempts(res evidence.Result) ([]evidence.Result, error) {
	res.Name = parse.Name(cmp.Or(t.FullName, strings.Join(append(t.AncestorTitles, t.Title), " ")))
	res.Line = max(t.Location.Line, 0)
	retries, reasons := t.Invocations-1, t.RetryMessages
	switch {
	case t.Meta != nil && t.Status == "passed": // Vitest keeps the errors of earlier attempts.
		retries, reasons = len(t.FailureMessages), t.FailureMessages
	case len(reasons) == 0:
		reasons = t.RetryReasons
	}
	if retries > parse.MaxRetries {
		return nil, parse.TooManyRetries(res.Name)
	}
	var attempts []evidence.Result
	for i := range retries {
		said := any(unrecordedFailure)
		if i < len(reasons) {
			said = reasons[i]
		}
		retried := failure(res, said)
		retried.Retried = true
		attempts = append(attempts, retried)
	}
	res.Seconds = max(t.Duration, 0) / 1000
	switch t.Status {
	case "passed":
		res.Outcome = evidence.Pass
	case "pending", "skipped", "todo", "disabled":
		res.Outcome = evidence.Skip
	default:
		res = failure(res, t.FailureMessages...)
	}
	return append(attempts, res), nil
}

var frame = regexp.MustCompile(`(?m)^\s+at \S`)

func failure(res evidence.Result, said ...any) evidence.Result {
	failures := make([]string, len(said))
	for i, one := range said {
		failures[i] = text.Clean(fmt.Sprint(one))
	}
	stack := strings.TrimSpace(parse.JoinFailures(failures...))
	message, _, _ := strings.Cut(stack, evidence.NextFailure)
	if at := frame.FindStringIndex(message); at != nil {
		message = message[:at[0]]
	}
	res.Outcome = evidence.Fail
	parse.Explain(&res, message, stack)
	return res
}
