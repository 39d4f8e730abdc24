package flakewarden

import (
	"context"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
)

// jobSuite is the suite of the verdict on a job that died without a failed test.
const jobSuite = "job"

// jobCase stands for a job that lost tests when no failed test says why.
func (e *Engine) jobCase(run *evidence.Run) *evidence.Case {
	failure := evidence.Result{Test: evidence.Test{Suite: jobSuite, Variant: run.Variant}, Outcome: evidence.Fail}
	return history.NewCase(run, []evidence.Result{failure}, nil, history.Options{MainBranch: e.mainBranch})
}

func (e *Engine) histories(ctx context.Context, q evidence.HistoryQuery) ([]evidence.History, error) {
	return history.Read(ctx, e.store, q)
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
