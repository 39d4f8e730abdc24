package history

import (
	"context"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
)

// commit is what a test did on one commit, in trusted runs.
type commit struct {
	// passes counts the runs that passed, and lastPass is the place of the latest in the history.
	passes, lastPass int
	// failures counts the outright failures since then, and lapses the runs with a failure until then.
	failures, lapses int
}

// stillProves reports whether the commit's passes speak for the failures that came
// after them. One that passed and has failed steadily ever since is broken from outside.
func (c commit) stillProves(steadyRuns int) bool { return c.passes > 0 && c.failures < steadyRuns }

// brokenOutside reports whether the test was sound on the commit, and has failed steadily on
// it since. One that failed there as often as it passed may always have been that unsteady.
func (c commit) brokenOutside(steadyRuns int) bool {
	return c.passes > c.lapses && c.failures >= steadyRuns
}

// commits holds a test's commits by hash.
type commits map[string]commit

// commitsOf leaves out the commits on which the test never failed, but for those named.
func commitsOf(h evidence.History, named ...string) commits {
	all := commits{}
	for _, hash := range named {
		all[hash] = commit{}
	}
	for _, o := range h {
		if o.Failed() {
			all[o.Run.Commit] = commit{}
		}
	}
	delete(all, "") // Runs of unknown commits may have tested any code.
	for i, o := range h {
		c, wanted := all[o.Run.Commit]
		switch {
		case !wanted || o.Run.Untrusted:
		case o.Passed():
			if o.Failed() {
				c.lapses++
			}
			all[o.Run.Commit] = commit{passes: c.passes + 1, lastPass: i, lapses: c.lapses + c.failures}
		case o.Failed():
			c.failures++
			all[o.Run.Commit] = c
		}
	}
	return all
}

// prove is the one rule on proof. It reports whether the failure o, at the given place in
// the history, is shown to be a flake by a trusted pass in its own run or on its commit.
func (all commits) prove(o evidence.Observation, place int) bool {
	c := all[o.Run.Commit]
	return !o.Run.Untrusted && (o.Passed() || c.lastPass > place || c.stillProves(steadyRuns))
}

// Proved returns the runs of h whose failure is proved flaky by a pass on the same code.
func Proved(h evidence.History) evidence.History {
	var proved evidence.History
	for _, f := range failuresOf(h) {
		if f.proved {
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
	retried := slices.DeleteFunc(slices.Clone(failed), func(t evidence.Test) bool { return !Observe(own[t]).Passed() })
	retried, err := withoutCopies(ctx, store, run, retried, own)
	if err != nil {
		return nil, err
	}
	for _, test := range retried {
		add(own[test], run)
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
	q := evidence.HistoryQuery{Project: run.Project, Tests: failed, Limit: sameCommitRuns}
	histories, err := Read(ctx, store, q)
	isThisRun := func(o evidence.Observation) bool { return o.Run.ID == run.ID && !o.Passed() }
	for i, h := range histories {
		if slices.ContainsFunc(Proved(FreshOrFailing(h)), isThisRun) {
			add(own[failed[i]], run)
		}
	}
	return proved, err
}

// withoutCopies leaves out the tests whose report came in an earlier run too, as from a build cache.
func withoutCopies(
	ctx context.Context, store Store, run *evidence.Run, tests []evidence.Test, own map[evidence.Test][]evidence.Result,
) ([]evidence.Test, error) {
	var fresh, dated []evidence.Test
	for _, test := range tests {
		if isDated(own[test][0].Report) {
			dated = append(dated, test)
		} else {
			fresh = append(fresh, test)
		}
	}
	q := evidence.HistoryQuery{Project: run.Project, Tests: dated, Until: run.Time, Limit: window}
	histories, err := Read(ctx, store, q)
	for i, h := range histories {
		if slices.ContainsFunc(Trusted(h), func(o evidence.Observation) bool { return o.Run.ID == run.ID }) {
			fresh = append(fresh, dated[i])
		}
	}
	return fresh, err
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
