package rerun

import (
	"maps"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

// ledger keeps the attempts that count, and what is still owed: a pass for each
// failure, and a run for each test that was lost.
type ledger struct {
	record evidence.Run
	ran    map[evidence.Test]bool // has passed or failed
	tests  map[evidence.Test]*testState
	order  []evidence.Test // of first failure

	final   map[string]bool   // suites that are not rerun
	lost    map[string]string // why each suite that can be made up for has not run whole
	lostAll bool              // only the whole command makes up for it
	crashed map[string]bool   // suites that run whole only without their failing tests
	skipped int               // the most tests that a job left out
}

// testState is that of a test which has failed.
type testState struct {
	failure          evidence.Result // the latest
	open             bool            // no plain retry has passed since
	explained        bool            // it passed at stage 2 or 3
	sheltered        bool            // it has only ever run with other tests left out
	retries, allowed int
}

func newLedger(first *outcome) *ledger {
	l := &ledger{
		record: evidence.Run{Results: first.Run.Results, Reports: first.Run.Reports},
		ran:    map[evidence.Test]bool{}, tests: map[evidence.Test]*testState{},
		final: map[string]bool{}, lost: map[string]string{}, crashed: map[string]bool{},
	}
	l.noteLosses(first)
	if len(first.byTest) == 0 {
		return l
	}
	for _, r := range first.Run.Results {
		l.ran[r.Test] = l.ran[r.Test] || r.Outcome != evidence.Skip
		if r.Outcome == evidence.Fail {
			l.noteFailure(r)
		}
	}
	for test, state := range l.tests {
		var seen evidence.Observation
		for _, r := range first.byTest[test] {
			seen.Attempts = append(seen.Attempts, r.Attempt())
		}
		state.open = !history.PassedOnRetry(seen)
	}
	return l
}

func (l *ledger) noteFailure(r evidence.Result) {
	state := l.tests[r.Test]
	if state == nil {
		state = &testState{}
		l.tests[r.Test] = state
		l.order = append(l.order, r.Test)
	}
	if !state.open {
		state.retries = 0
	}
	state.failure, state.open = r, true
}

func (l *ledger) noteLosses(out *outcome) {
	for _, suite := range out.Final {
		l.final[suite] = true
	}
	why := out.Run.Incomplete
	if why == "" {
		return
	}
	recoverable := false
	for suite := range out.failedSuites {
		if out.Redo != 0 && !l.final[suite] {
			l.lost[suite], l.crashed[suite], recoverable = why, out.CanSkip, true
		}
	}
	l.lostAll = l.lostAll || recoverable && out.Redo == All
	if !recoverable || len(out.Final) > 0 {
		l.record.MarkIncomplete(why)
	}
}

// addRetry records a job of stage 1.
func (l *ledger) addRetry(job Job, out *outcome) {
	for _, r := range job.Tests {
		if state := l.tests[r.Test]; state != nil && r.Outcome == evidence.Fail {
			state.retries++
		}
	}
	for _, test := range out.order {
		l.addRetried(test, out.attempts(test), slices.ContainsFunc(job.Skip, func(t evidence.Test) bool {
			return t.Suite == test.Suite || job.Scope == All
		}))
	}
	for _, r := range l.cleanSuites(out) {
		l.record.Results = append(l.record.Results, r)
		l.tests[r.Test].open = false
	}

	for suite := range l.lost {
		skipped := slices.ContainsFunc(job.Skip, func(t evidence.Test) bool { return t.Suite == suite })
		if out.ranSuites[suite] || out.failedSuites[suite] || skipped {
			delete(l.lost, suite)
			l.crashed[suite] = skipped
		}
	}
	l.lostAll = l.lostAll && len(l.lost) > 0
	l.noteLosses(out)
}

// addRetried records what one test did at stage 1. With sheltered, it ran without some of its neighbours.
func (l *ledger) addRetried(test evidence.Test, attempts []evidence.Result, sheltered bool) {
	isNew := !l.ran[test]
	for _, r := range attempts {
		state := l.tests[test]
		switch {
		case r.Outcome == evidence.Fail:
			l.noteFailure(r)
			if isNew {
				l.tests[test].sheltered = sheltered
			}
		case r.Outcome == evidence.Skip:
			continue
		case state != nil && state.open && (!sheltered || state.sheltered):
			state.open = false
		case !isNew:
			continue // It proves nothing, or would be unfair proof.
		}
		l.ran[test] = true
		l.record.Results = append(l.record.Results, r)
	}
}

// addProbe records a job of stage 2 or 3, and returns the failures of tests that it was not for.
func (l *ledger) addProbe(job Job, out *outcome) (others []evidence.Result) {
	results := l.cleanSuites(out)
	for _, test := range out.order {
		results = append(results, out.attempts(test)...)
	}
	for _, r := range results {
		state := l.tests[r.Test]
		switch {
		case job.Scope == Alone && r.Test != job.Tests[0].Test, r.Outcome == evidence.Skip:
		case state != nil && state.open && !state.explained:
			l.record.Results = append(l.record.Results, r)
			state.explained = r.Outcome == evidence.Pass
		case state == nil && r.Outcome == evidence.Fail:
			others = append(others, r)
		}
	}
	return others
}

// cleanSuites returns a pass for each suite that had failed itself, and has now
// run with no failure at all: checks at a suite's end may run only after passes.
func (l *ledger) cleanSuites(out *outcome) (passes []evidence.Result) {
	for _, test := range l.order {
		clean := out.ranSuites[test.Suite] && !out.failedSuites[test.Suite]
		if test.Name == "" && l.tests[test].open && !l.final[test.Suite] && clean {
			passes = append(passes, evidence.Result{
				Test: test, Outcome: evidence.Pass, Stage: out.stage, Host: out.host, Report: out.name,
			})
		}
	}
	return passes
}

// failing returns the latest failure of each test that is owed a pass and can be
// rerun. A parent that only follows its subtests is left out.
func (l *ledger) failing() (failures []evidence.Result) {
	parents := map[evidence.Test]bool{}
	for _, test := range l.order {
		if !l.tests[test].open {
			continue
		}
		for parent, ok := test.Parent(); ok; parent, ok = parent.Parent() {
			parents[parent] = true
		}
	}
	for _, test := range l.order {
		state := l.tests[test]
		follows := parents[test] && state.failure.Message == "" && state.failure.Stack == ""
		if state.open && !follows && !l.final[test.Suite] && test != (evidence.Test{}) {
			failures = append(failures, state.failure)
		}
	}
	return failures
}

// unexplained returns those of the failing tests that have passed under no
// conditions. A race detector's report needs no explaining.
func (l *ledger) unexplained() []evidence.Result {
	return slices.DeleteFunc(l.failing(), func(r evidence.Result) bool {
		return l.tests[r.Test].explained || symptom.Race(r)
	})
}

func (l *ledger) lostSuites() []string { return slices.Sorted(maps.Keys(l.lost)) }

func (l *ledger) finish() evidence.Run {
	for _, suite := range l.lostSuites() {
		l.record.MarkIncomplete(l.lost[suite])
	}
	return l.record
}
