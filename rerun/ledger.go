package rerun

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

// ledger keeps the attempts that count, and what is still owed: a pass for each
// failure, and a run for each test that was lost.
type ledger struct {
	record evidence.Run
	first  *outcome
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
	failedIn         []*outcome      // the executions that a retry has to repeat
	open             bool            // no true retry has passed since
	failedWhole      bool            // it has failed a retry of the whole command
	unprovable       bool            // it passed a retry that was no true one, and the next would be none either
	explained        bool            // it passed under other conditions, so that later stages have nothing to find
	note             string          // why its latest pass was no true retry
	retries, allowed int
}

func newLedger(first *outcome) *ledger {
	l := &ledger{
		first:  first,
		record: evidence.Run{Results: first.Run.Results, Reports: first.Run.Reports},
		ran:    map[evidence.Test]bool{}, tests: map[evidence.Test]*testState{},
		final: map[string]bool{}, lost: map[string]string{}, crashed: map[string]bool{},
	}
	l.noteLosses(first)
	if len(first.byTest) == 0 {
		return l
	}
	for i := range l.record.Results {
		r := &l.record.Results[i]
		l.ran[r.Test] = l.ran[r.Test] || r.Outcome != evidence.Skip
		if failed(*r) {
			l.noteFailure(*r, first)
		} else if state := l.tests[r.Test]; state != nil && passed(*r) {
			altered := first.alteration(r.Test)
			markRepeat(r, altered)
			state.note = altered.note
		}
	}
	for test, attempts := range history.Attempts(&l.record, l.order) {
		l.tests[test].open = !history.PassedOnRetry(history.Observe(attempts))
	}
	return l
}

func (l *ledger) noteFailure(r evidence.Result, in *outcome) {
	state := l.tests[r.Test]
	if state == nil {
		state = &testState{}
		l.tests[r.Test] = state
		l.order = append(l.order, r.Test)
	}
	if !state.open {
		state.retries, state.failedIn, state.failedWhole = 0, nil, false
	} else if in.stage == evidence.StageRetry && !in.narrowed && !r.Retried {
		state.failedWhole = true
	}
	if !slices.Contains(state.failedIn, in) {
		state.failedIn = append(state.failedIn, in)
	}
	state.failure, state.open = r, true
}

// note keeps a sentence on why failures had no true retry. The latest reason of this kind stands.
func (l *ledger) note(sentence string) { l.record.RetryNote = sentence }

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

// addRetry records a job of stage 1, and returns the tests whose passes were altered.
func (l *ledger) addRetry(job Job, out *outcome) (altered []*testState) {
	for _, r := range job.Tests {
		if state := l.tests[r.Test]; state != nil && r.Outcome == evidence.Fail {
			state.retries++
		}
	}
	suitePasses := l.cleanSuites(out)
	for _, test := range out.order {
		if l.addRetried(out.byTest[test], out) == evidence.Altered {
			altered = append(altered, l.tests[test])
		}
	}
	for _, r := range suitePasses {
		if l.addRetried([]evidence.Result{r}, out) == evidence.Altered {
			altered = append(altered, l.tests[r.Test])
		}
	}
	l.makeUpLosses(job, out)
	l.noteLosses(out)
	return altered
}

// addRetried records what one test did at stage 1, and returns the mark of a pass that followed its failure.
func (l *ledger) addRetried(attempts []evidence.Result, out *outcome) (mark evidence.Repeat) {
	test := attempts[0].Test
	isNew := !l.ran[test]
	for _, r := range attempts {
		state := l.tests[test]
		switch {
		case failed(r):
			if out.narrowed && !isNew {
				r.Repeat = evidence.Narrowed
			}
			l.noteFailure(r, out)
		case r.Outcome == evidence.Skip:
			continue
		case r.Repeat == evidence.Sample:
		case state != nil && state.open:
			state.weighPass(&r, out)
			mark = r.Repeat
		case !isNew:
			continue // It proves nothing.
		}
		l.ran[test] = true
		l.record.Results = append(l.record.Results, r)
	}
	return mark
}

// weighPass marks a pass at stage 1 that is no true retry, and otherwise lets it make up for the failure.
func (t *testState) weighPass(r *evidence.Result, out *outcome) {
	d := out.differenceFrom(t.failedIn, r.Test)
	markRepeat(r, d)
	t.open, t.explained = r.Repeat != "", r.Repeat != ""
	t.unprovable, t.note = d.lasting, d.note
}

// makeUpLosses strikes off the suites that a job has run.
func (l *ledger) makeUpLosses(job Job, out *outcome) {
	if len(l.lost) > 0 && job.Scope == All && len(job.Skip) == 0 && len(out.missing(l.first)) > 0 {
		return // The command picked its own tests, so what ended the first run may not have had its turn.
	}
	for suite := range l.lost {
		skipped := slices.ContainsFunc(job.Skip, func(t evidence.Test) bool { return t.Suite == suite })
		if out.ranSuites[suite] || out.failedSuites[suite] || skipped {
			delete(l.lost, suite)
			l.crashed[suite] = skipped
		}
	}
	l.lostAll = l.lostAll && len(l.lost) > 0
}

// addProbe records a job of stage 2 or 3, and returns the failures of tests that it was not for.
func (l *ledger) addProbe(job Job, out *outcome) (others []evidence.Result) {
	results := l.cleanSuites(out)
	for _, test := range out.order {
		results = append(results, out.byTest[test]...)
	}
	for _, r := range results {
		state := l.tests[r.Test]
		switch {
		case job.Scope == Alone && r.Test != job.Tests[0].Test, r.Outcome == evidence.Skip:
		case state != nil && state.open && !state.explained:
			markRepeat(&r, out.probeDifference(l.first, r))
			l.record.Results = append(l.record.Results, r)
			state.explained = passed(r) && r.Repeat != evidence.Sample
		case state == nil && r.Outcome == evidence.Fail:
			others = append(others, r)
		}
	}
	return others
}

// cleanSuites returns a pass for each suite that had failed itself, and has now made up for it.
func (l *ledger) cleanSuites(out *outcome) (passes []evidence.Result) {
	for _, test := range l.order {
		state := l.tests[test]
		if test.Name == "" && state.open && !l.final[test.Suite] && out.clears(test, state.failedIn) {
			passes = append(passes, evidence.Result{
				Test: test, Outcome: evidence.Pass, Stage: out.stage, Host: out.host, Report: out.name,
			})
		}
	}
	return passes
}

// clears reports whether the execution ran each test that the suite's failures took down.
// Any other failure of a suite takes a run of it with no failure at all: checks at its
// end may run only after passes.
func (o *outcome) clears(suite evidence.Test, failedIn []*outcome) bool {
	clean := o.ranSuites[suite.Suite] && !o.failedSuites[suite.Suite]
	for _, earlier := range failedIn {
		for _, r := range earlier.byTest[suite] {
			if test, lost := symptom.LostTest(&r); lost && !o.ranToEnd(test) || !lost && !clean {
				return false
			}
		}
	}
	return !slices.ContainsFunc(o.byTest[suite], failedForGood)
}

// failing returns the latest failure of each test that is owed a pass and can be
// rerun. One that only follows another is left out: a parent of subtests, or a suite of bystanders.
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
		follows := parents[test] && state.failure.Message == "" && state.failure.Stack == "" ||
			symptom.IsBystander(&state.failure)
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
	l.record.RetryNote = l.retryNote()
	l.dropBystanders()
	return l.record
}

// dropBystanders strikes the attempts that only stand in for tests which another took
// down, since their suite did no wrong. Short of a true retry, the loss stays.
func (l *ledger) dropBystanders() {
	stoodIn, atFault := map[evidence.Test]bool{}, map[evidence.Test]bool{}
	for i := range l.record.Results {
		if r := &l.record.Results[i]; symptom.IsBystander(r) {
			stoodIn[r.Test] = true
		} else if r.Name == "" && failed(*r) {
			atFault[r.Test] = true
		}
	}
	if len(stoodIn) == 0 {
		return
	}
	for _, test := range l.order {
		if stoodIn[test] && l.tests[test].open && l.lost[test.Suite] == "" {
			const why = "a failure cut other tests of %s short, and no true retry has run them all"
			l.record.MarkIncomplete(fmt.Sprintf(why, test))
		}
	}
	l.record.Results = slices.DeleteFunc(l.record.Results, func(r evidence.Result) bool {
		return stoodIn[r.Test] && (symptom.IsBystander(&r) || !atFault[r.Test])
	})
}

// retryNote says why the failures that stand had no true retry.
func (l *ledger) retryNote() string {
	const mostNotes = 3
	var notes []string
	for _, failure := range l.failing() {
		for _, note := range []string{l.tests[failure.Test].note, l.record.RetryNote} {
			if note != "" && !slices.Contains(notes, note) && len(notes) < mostNotes {
				notes = append(notes, note)
			}
		}
	}
	return strings.Join(notes, " ")
}
