package history

import (
	"cmp"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
)

// PassedOnRetry reports whether every failure was followed by a pass on a true
// retry: a later attempt in the same report or an [evidence.StageRetry] rerun, on the
// same host, under the same clock, and with no Repeat. This is the proof that excuses a failure.
func PassedOnRetry(o evidence.Observation) bool { return madeUpFor(o, "") }

// passedNarrowed reports whether that is so only if a retry may leave neighbours out.
func passedNarrowed(o evidence.Observation) bool {
	return madeUpFor(o, evidence.Narrowed) && !PassedOnRetry(o)
}

// madeUpFor reports whether every failure was followed by a pass on a true retry, or on the allowed repeat.
func madeUpFor(o evidence.Observation, allowed evidence.Repeat) bool {
	for i, a := range o.Attempts {
		madeUp := func(later evidence.Attempt) bool {
			return isPassedRetry(a, later) && (later.Repeat == "" || later.Repeat == allowed)
		}
		if a.Outcome == evidence.Fail && !slices.ContainsFunc(o.Attempts[i+1:], madeUp) {
			return false
		}
	}
	return o.Failed()
}

func isPassedRetry(failure, later evidence.Attempt) bool {
	otherHost := failure.Host != later.Host && failure.Host != "" && later.Host != ""
	if later.Outcome != evidence.Pass || later.Cached || later.Namesake || failure.Namesake || otherHost {
		return false
	}
	sameReport := later.Stage == evidence.StageFirst && later.Report == failure.Report
	return sameReport || later.Stage == evidence.StageRetry
}

// failedAmongSamples reports whether a failure stands though other samples passed.
func failedAmongSamples(o evidence.Observation) bool {
	isSample := func(a evidence.Attempt) bool { return a.Repeat == evidence.Sample }
	return slices.ContainsFunc(o.Attempts, isSample) && !PassedOnRetry(o)
}

// passedAlone reports whether the test passed only in the last stage of reruns,
// when that had no other host to run on.
func passedAlone(o evidence.Observation) bool {
	failure, _ := o.Failure()
	return !o.Passed() && !passedNarrowed(o) && slices.ContainsFunc(o.Attempts, func(a evidence.Attempt) bool {
		alone := a.Stage == evidence.StageElsewhere && a.Host == failure.Host && a.Repeat != evidence.Altered
		return alone && a.Outcome == evidence.Pass && !a.Cached
	})
}

// PassedOnlyLater reports whether the test failed its retries, and passed once the clock had moved.
func PassedOnlyLater(o evidence.Observation) bool {
	return !PassedOnRetry(o) && !passedNarrowed(o) && slices.ContainsFunc(o.Attempts, func(a evidence.Attempt) bool {
		return a.Stage == evidence.StageLater && a.Outcome == evidence.Pass
	})
}

// Attempts returns the run's attempts at the given tests, reruns after first runs.
func Attempts(run *evidence.Run, tests []evidence.Test) map[evidence.Test][]evidence.Result {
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

// Observe returns one test's attempts in the form that history has, but with no run.
func Observe(attempts []evidence.Result) evidence.Observation {
	var o evidence.Observation
	for i := range attempts {
		o.Attempts = append(o.Attempts, attempts[i].Attempt())
	}
	return o
}

// withImpliedPass adds the pass that no report spells out: that of a suite whose
// own failure the framework retried, in a run that lost no tests after all.
func withImpliedPass(run *evidence.Run, attempts []evidence.Result) []evidence.Result {
	last := attempts[len(attempts)-1]
	stands := func(r evidence.Result) bool { return !r.Retried }
	if last.Name != "" || run.Incomplete != "" || slices.ContainsFunc(attempts, stands) {
		return attempts
	}
	return append(attempts, evidence.Result{
		Test: last.Test, Outcome: evidence.Pass, Stage: last.Stage, Host: last.Host, Report: last.Report,
	})
}
