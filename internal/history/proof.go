package history

import (
	"context"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
)

// Proved returns the runs of h whose failure is proved flaky by a pass on the same code.
func Proved(h evidence.History) evidence.History {
	var proved evidence.History
	for _, f := range failuresOf(h, "") {
		if f.proven {
			proved = append(proved, f.Observation)
		}
	}
	return proved
}

// Failure is a failed attempt, with its run.
type Failure struct {
	evidence.Result
	Run *evidence.Run
}

// sameCommitRuns is how many of a commit's latest runs are compared for proof of a flake.
const sameCommitRuns = 20

// ProvedBy returns the failed attempts that a recorded run proves flaky: its own and
// those of other runs of its commit, where the same test also passed on that commit.
func ProvedBy(ctx context.Context, store Store, run *evidence.Run) ([]Failure, error) {
	if run.Untrusted {
		return nil, nil
	}
	var proved []Failure
	add := func(attempts []evidence.Result, in *evidence.Run) {
		for _, r := range attempts {
			if r.Outcome == evidence.Fail {
				proved = append(proved, Failure{r, in})
			}
		}
	}
	failed := run.Failed()
	own := Attempts(run, failed)
	for _, attempts := range own {
		if Observe(attempts).Passed() {
			add(attempts, run)
		}
	}
	others, err := otherRunsOfCommit(ctx, store, run)
	if err != nil || len(others) == 0 {
		return proved, err
	}
	var failedThere []evidence.Test
	for _, other := range others {
		failedThere = append(failedThere, other.Failed()...)
	}
	here := Attempts(run, failedThere)
	for _, other := range others {
		for test, attempts := range Attempts(other, other.Failed()) {
			if Observe(here[test]).Passed() {
				add(attempts, other)
			}
		}
	}
	histories, err := Read(ctx, store, evidence.HistoryQuery{Project: run.Project, Tests: failed, Limit: sameCommitRuns})
	for i, h := range histories {
		if slices.ContainsFunc(h, func(o evidence.Observation) bool { return o.Run.Commit == run.Commit && !o.Run.Untrusted && o.Passed() }) {
			add(own[failed[i]], run)
		}
	}
	return proved, err
}

// otherRunsOfCommit returns the trusted ones, with only the tests that failed in them.
func otherRunsOfCommit(ctx context.Context, store Store, run *evidence.Run) ([]*evidence.Run, error) {
	if run.Commit == "" {
		return nil, nil
	}
	var others []*evidence.Run
	q := evidence.RunQuery{
		Projects: []string{run.Project}, Commit: run.Commit, Limit: sameCommitRuns, FailedTestsOnly: true,
	}
	for other, err := range store.Runs(ctx, q) {
		if err != nil {
			return nil, err
		}
		if other.ID != run.ID && !other.Untrusted {
			others = append(others, &other)
		}
	}
	return others, nil
}
