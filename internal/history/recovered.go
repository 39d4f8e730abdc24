package history

import (
	"context"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
)

// Recovery is a failed attempt that its test got over.
type Recovery struct {
	Failure
	// Proved is set if the test passed on the same commit. Otherwise the main branch's next commit passed.
	Proved bool
}

// Recoveries returns the failures that a recorded run shows to have come and gone: those
// that it proves, as [ProvedBy] gave them, and on the main branch the brief ones that it ends.
// Failures among very many are one breakage, unless each passed in its own run.
func Recoveries(
	ctx context.Context, store Store, run *evidence.Run, proved []Failure, mainBranch string,
) ([]Recovery, error) {
	var recoveries []Recovery
	failed := map[*evidence.Run]int{}
	for _, f := range proved {
		if _, counted := failed[f.Run]; !counted {
			failed[f.Run] = len(f.Run.Failed())
		}
		if f.Run.ID == run.ID || failed[f.Run] <= crowd {
			recoveries = append(recoveries, Recovery{f, true})
		}
	}
	if !run.Untrusted && IsMain(run.Branch, mainBranch) {
		ended, err := endedBy(ctx, store, run, mainBranch)
		if err != nil {
			return nil, err
		}
		recoveries = append(recoveries, ended...)
	}
	slices.SortStableFunc(recoveries, func(a, b Recovery) int {
		if order := a.Run.Time.Compare(b.Run.Time); order != 0 {
			return order
		}
		return a.Compare(b.Test)
	})
	return recoveries, nil
}

// endedBy returns the brief failures of the main branch, with no proof, that the run follows with a pass.
func endedBy(ctx context.Context, store Store, run *evidence.Run, mainBranch string) ([]Recovery, error) {
	tests, err := passingAgain(ctx, store, run)
	if err != nil {
		return nil, err
	}
	q := evidence.HistoryQuery{Project: run.Project, Tests: tests, Until: run.Time, Limit: window}
	histories, err := Read(ctx, store, q)
	if err != nil {
		return nil, err
	}
	var recoveries []Recovery
	for i, h := range histories {
		var failures []Failure
		for _, f := range briefStreakBefore(Trusted(h), run.ID, mainBranch) {
			found, err := FailuresIn(ctx, store, run.Project, f.Run.ID, tests[i])
			if err != nil {
				return nil, err
			}
			failures = append(failures, found...)
		}
		fixed := func(f Failure) bool { return mayFix(run, f.Run, []evidence.Result{f.Result}) }
		if slices.ContainsFunc(failures, fixed) {
			continue
		}
		for _, f := range failures {
			recoveries = append(recoveries, Recovery{Failure: f})
		}
	}
	return recoveries, nil
}

// briefStreakBefore returns the unproved failures that the named run ends on the main branch, if they were brief.
func briefStreakBefore(h evidence.History, id, mainBranch string) []*failure {
	main := OfMain(h, mainBranch)
	end := slices.IndexFunc(main, func(o evidence.Observation) bool { return o.Run.ID == id })
	if end < 0 {
		return nil
	}
	streak := failingEnd(main[:end])
	return slices.DeleteFunc(failuresOf(h), func(f *failure) bool {
		inStreak := slices.ContainsFunc(streak, func(o evidence.Observation) bool { return o.Run.ID == f.Run.ID })
		return !inStreak || f.proved || !f.brief()
	})
}

// FailuresIn returns the test's failed attempts in a recorded run, or none if there is no such run.
func FailuresIn(ctx context.Context, store Store, project, id string, test evidence.Test) ([]Failure, error) {
	run, err := failedTestsOf(ctx, store, project, id)
	if run == nil {
		return nil, err
	}
	var failures []Failure
	for _, r := range run.Results {
		if r.Test == test && r.Outcome == evidence.Fail {
			failures = append(failures, Failure{r, run})
		}
	}
	return failures, nil
}

// failedTestsOf returns a recorded run with only the tests that failed in it, or nil if there is no such run.
func failedTestsOf(ctx context.Context, store Store, project, id string) (*evidence.Run, error) {
	if id == "" {
		return nil, nil
	}
	for run, err := range store.Runs(ctx, evidence.RunQuery{Projects: []string{project}, ID: id, FailedTestsOnly: true}) {
		if err != nil {
			return nil, err
		}
		return &run, nil
	}
	return nil, nil
}

// failing lists the tests whose latest run on the main branch failed. It spares a green
// run a look at the history of every test, and is only a hint: history has the last word.
type failing struct {
	Tests []failingTest `json:"tests"`
}

type failingTest struct {
	evidence.Test
	Time time.Time `json:"time"`
}

// passingAgain brings the list up to date with a run of the main branch, and returns the tests that left it.
func passingAgain(ctx context.Context, store Store, run *evidence.Run) (again []evidence.Test, err error) {
	const memory = 30 * 24 * time.Hour // A test that has not run for so long is gone.
	failed := run.Failed()
	if len(failed) > crowd {
		failed = nil
	}
	err = record.Update(ctx, store, record.Key(record.Failing, run.Project), func(list *failing, _ bool) (bool, error) {
		tests := slices.Clone(failed)
		for _, t := range list.Tests {
			tests = append(tests, t.Test)
		}
		attempts := Attempts(run, tests)
		var next []failingTest
		again = nil
		for _, t := range list.Tests {
			switch o := Observe(attempts[t.Test]); {
			case o.Passed() && !outright(o) && !run.Time.Before(t.Time):
				again = append(again, t.Test)
			case !slices.Contains(failed, t.Test) && run.Time.Sub(t.Time) < memory:
				next = append(next, t)
			}
		}
		for _, test := range failed {
			if outright(Observe(attempts[test])) {
				next = append(next, failingTest{test, run.Time})
			}
		}
		slices.SortFunc(next, func(a, b failingTest) int { return a.Compare(b.Test) })
		changed := !slices.Equal(next, list.Tests)
		list.Tests = next
		return changed, nil
	})
	return again, err
}
