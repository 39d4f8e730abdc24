package flakewarden

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
)

// historyLimit is how many of a test's latest runs are looked at. It keeps the
// cost of a triage from growing with the store; precedents remember further back.
const historyLimit = 200

// jobSuite is the suite of the verdict on a job that died without a failed test.
const jobSuite = "job"

// cases returns a case for each test that failed. A run that got its time just
// now is judged by all history, whatever other machines' clocks said.
func (e *Engine) cases(ctx context.Context, run *evidence.Run, fresh bool) ([]*evidence.Case, error) {
	failed := run.Failed()
	cases, attempts := make([]*evidence.Case, len(failed)), attemptsOf(run, failed)
	return cases, inParts(len(failed), failuresPerCore, func(from, to int) error {
		q := evidence.HistoryQuery{Project: run.Project, Tests: failed[from:to], Limit: historyLimit + 1}
		if !fresh {
			q.Until = run.Time
		}
		histories, err := e.histories(ctx, q)
		for i, history := range histories {
			c := &evidence.Case{Test: q.Tests[i], Run: run, Attempts: attempts[q.Tests[i]], MainBranch: e.mainBranch}
			c.Attempts = withImpliedPass(c)
			c.History = evidenceFor(c, history)
			cases[from+i] = c
		}
		return err
	})
}

// attemptsOf returns the attempts of the given tests, reruns after first runs.
func attemptsOf(run *evidence.Run, tests []evidence.Test) map[evidence.Test][]evidence.Result {
	attempts := make(map[evidence.Test][]evidence.Result, len(tests))
	if len(tests) == 0 {
		return attempts
	}
	for _, test := range tests {
		attempts[test] = nil
	}
	for i := range run.Results {
		r := &run.Results[i]
		if others, wanted := attempts[r.Test]; wanted {
			attempts[r.Test] = append(others, *r)
		}
	}
	for _, ofTest := range attempts {
		slices.SortStableFunc(ofTest, func(a, b evidence.Result) int { return cmp.Compare(a.Stage, b.Stage) })
	}
	return attempts
}

// withImpliedPass adds the pass that no report spells out: that of a suite whose
// own failure the framework retried, in a run that lost no tests after all.
func withImpliedPass(c *evidence.Case) []evidence.Result {
	stands := func(r evidence.Result) bool { return !r.Retried }
	if c.Test.Name != "" || c.Run.Incomplete != "" || slices.ContainsFunc(c.Attempts, stands) {
		return c.Attempts
	}
	last := c.Attempts[len(c.Attempts)-1]
	return append(c.Attempts, evidence.Result{Test: c.Test, Outcome: evidence.Pass, Stage: last.Stage, Host: last.Host, Report: last.Report})
}

// evidenceFor keeps the part of a history that may speak about the case: not its
// own run, nor a copy of its report, nor what anyone could have written.
func evidenceFor(c *evidence.Case, h evidence.History) evidence.History {
	report := c.Failure().Report
	h = slices.DeleteFunc(h, func(o evidence.Observation) bool {
		reupload := o.Run.Commit == c.Run.Commit && strings.HasPrefix(report, evidence.DigestPrefix) &&
			slices.ContainsFunc(o.Attempts, func(a evidence.Attempt) bool { return a.Report == report })
		return o.Run.ID == c.Run.ID || o.Run.Untrusted || reupload
	})
	return h[max(len(h)-historyLimit, 0):].Fresh()
}

// jobCase stands for a job that lost tests when no failed test says why.
func (e *Engine) jobCase(run *evidence.Run) *evidence.Case {
	test := evidence.Test{Suite: jobSuite, Variant: run.Variant}
	return &evidence.Case{Test: test, Run: run, MainBranch: e.mainBranch, Attempts: []evidence.Result{{Test: test, Outcome: evidence.Fail}}}
}

// subtestsOf returns, for each parent with no failure of its own, its nearest failed subtests.
func subtestsOf(cases []*evidence.Case) map[evidence.Test][]evidence.Test {
	failed := make(map[evidence.Test]*evidence.Case, len(cases))
	for _, c := range cases {
		failed[c.Test] = c
	}
	subtests := map[evidence.Test][]evidence.Test{}
	for _, c := range cases {
		for parent, ok := c.Test.Parent(); ok; parent, ok = parent.Parent() {
			if p := failed[parent]; p != nil {
				if silent(p) {
					subtests[parent] = append(subtests[parent], c.Test)
				}
				break
			}
		}
	}
	return subtests
}

func silent(c *evidence.Case) bool {
	return !slices.ContainsFunc(c.Attempts, func(r evidence.Result) bool { return strings.TrimSpace(r.Message+r.Stack) != "" })
}

// countCompany tells each case how many tests failed with it, and how many of those are new.
func countCompany(failed []*judged) {
	company := evidence.Company{Failed: len(failed)}
	for _, j := range failed {
		if !j.c.Current().Passed() && j.history.Alike == 0 {
			company.New++
		}
	}
	for _, j := range failed {
		j.c.Company = company
	}
}
