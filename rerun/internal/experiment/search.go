package experiment

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Finding is what a search came to.
type Finding struct {
	// Reproduced is whether the test failed at all. Failure is then one of its failures.
	Reproduced bool
	Failure    evidence.Result
	Cause      evidence.Cause
	Culprits   []evidence.Test
	// Reason gives the evidence in a sentence, and Also that of a second cause, if one was met on the way.
	Reason, Also string

	// Lines are conditions that make it fail, the shortest to write first, and Seen counts the runs of the last.
	Lines []Condition
	Seen  evidence.Tally
	// Repeat is the condition under which to check a fix, and Rate the least share of its runs that fail.
	// It pins nothing, since a fix may draw other values from the same seed.
	Repeat Condition
	Rate   float64

	// Untried names the conditions that the bench could not bring about.
	Untried []string
	// Missed counts the processes in which the test did not run.
	Missed int
	// Stopped is the error that ended the search before its end, if one did.
	Stopped error
}

// search is the state of the experiments on one test. After an error every run is
// empty, so that each step comes to its end with what is known.
type search struct {
	Subject
	bench Bench
	sayf  func(format string, args ...any)

	// control is what each other condition differs from in one thing. Its runs are in steady.
	control Condition
	steady  evidence.Tally
	// batch is how many attempts to make in one process, once that is known to work, and batches counts those attempts.
	batch   int
	batches evidence.Tally
	// fastest is the least time that one attempt and its process have taken, and perAttempt that of each further one.
	fastest, perAttempt time.Duration

	runs       int
	clockHarms bool // moving the clock at all changes the outcome
	hasty      bool // it seeks no cause of a failure that comes by chance
	passed     bool // under any condition
	found      Finding
}

func newSearch(bench Bench, subject Subject, sayf func(string, ...any)) *search {
	s := &search{Subject: subject, bench: bench, sayf: sayf, found: Finding{Cause: evidence.Unknown}}
	s.note(Condition{Whole: true}, subject.Whole)
	return s
}

func (s *search) stopped() bool { return s.found.Stopped != nil }

// run makes one run, and says what came of it.
func (s *search) run(ctx context.Context, c Condition) Sample {
	if s.stopped() {
		return Sample{}
	}
	sample, err := s.bench.Run(ctx, c)
	switch {
	case errors.Is(err, ErrUnsupported):
		if !slices.Contains(s.found.Untried, err.Error()) {
			s.found.Untried = append(s.found.Untried, err.Error())
		}
		return Sample{}
	case err != nil:
		s.found.Stopped = err
		return Sample{}
	}
	if sample.Ran() {
		s.runs++
	} else {
		s.found.Missed++
	}
	s.note(c, sample)
	s.clock(c, sample)
	s.sayf("%s: %s", c, outcome(sample))
	return sample
}

func outcome(s Sample) string {
	switch {
	case !s.Ran():
		return "it did not run"
	case s.Fails() && s.Passes():
		return fmt.Sprintf("%d of %d failed", s.Attempts().Failures, len(s.Failed))
	case s.Fails():
		return "failed"
	}
	return "passed"
}

// note keeps the smallest condition that has failed, for an answer if the search is cut short.
func (s *search) note(c Condition, sample Sample) {
	s.passed = s.passed || sample.Passes()
	if !sample.Fails() || s.found.Reproduced && !isSmaller(c, s.found.Repeat) {
		return
	}
	s.found.Reproduced, s.found.Failure = true, sample.Failure
	s.found.Lines, s.found.Seen = []Condition{c}, evidence.Tally{Runs: 1, Failures: 1}
	s.found.Repeat = c
}

func isSmaller(c, than Condition) bool {
	return c.Pin == "" && (than.Pin != "" || than.Whole && !c.Whole || !c.Whole && len(c.With) < len(than.With))
}

// runControl adds a run to the control's tally, and reports whether the test ran.
func (s *search) runControl(ctx context.Context) bool {
	sample := s.run(ctx, s.control)
	if sample.Ran() {
		s.steady.Add(sample.Fails())
	}
	return sample.Ran()
}

func (s *search) runControlUpTo(ctx context.Context, runs int) {
	for ran := true; ran && s.steady.Runs < runs; {
		ran = s.runControl(ctx)
	}
}

func (s *search) controlFails() bool { return s.steady.Failures == s.steady.Runs }

func (s *search) controlIsMixed() bool { return s.steady.Failures > 0 && !s.controlFails() }

// differs reports whether a sample's outcome is not the control's usual one.
func (s *search) differs(sample Sample) bool {
	return sample.Ran() && sample.Fails() != (2*s.steady.Failures > s.steady.Runs)
}

// mostTrials bounds the runs that one comparison may take, and leastTrials those after which it may be given up.
const mostTrials, leastTrials = 40, 6

// comparison is the runs under one condition. They do not include the one that drew attention to it.
type comparison struct {
	Condition
	evidence.Tally
	failure evidence.Result
}

// confirm reports whether a condition's rate differs from the control's. A search makes many comparisons,
// and looks at each many times, so a difference that is not all against none has to show twice.
func (s *search) confirm(ctx context.Context, c Condition, failed func(Sample) bool) (comparison, bool) {
	first, differs := s.compare(ctx, c, failed)
	if !differs || !s.controlIsMixed() && (first.Failures == 0 || first.Failures == first.Runs) {
		return first, differs
	}
	earlier := s.steady
	s.steady = evidence.Tally{}
	second, differs := s.compare(ctx, c, failed)
	differs = differs && (first.Share() > earlier.Share()) == (second.Share() > s.steady.Share())
	s.steady = sum(s.steady, earlier)
	first.Tally = sum(first.Tally, second.Tally)
	return first, differs
}

// gap returns how far a comparison's rate is from the control's.
func (s *search) gap(trial comparison) float64 { return math.Abs(trial.Share() - s.steady.Share()) }

func sum(a, b evidence.Tally) evidence.Tally {
	return evidence.Tally{Runs: a.Runs + b.Runs, Failures: a.Failures + b.Failures}
}

// compare runs a condition and the control until their rates are known to differ, or that is not to be expected.
func (s *search) compare(ctx context.Context, c Condition, failed func(Sample) bool) (comparison, bool) {
	trial := comparison{Condition: c}
	for range 2 * mostTrials {
		if history.FailsMore(trial.Tally, s.steady) || history.FailsMore(s.steady, trial.Tally) {
			return trial, true
		}
		if trial.Runs >= leastTrials && s.gap(trial)*mostTrials < leastTrials {
			break
		}
		if s.steady.Runs <= trial.Runs && s.runControl(ctx) {
			continue
		}
		sample := s.run(ctx, c)
		if !sample.Ran() {
			break
		}
		trial.Add(failed(sample))
		if sample.Fails() {
			trial.failure = sample.Failure
		}
	}
	return trial, false
}

// conclude gives the cause that a confirmed comparison shows.
func (s *search) conclude(cause evidence.Cause, trial comparison) {
	control := comparison{Condition: s.control, Tally: s.steady, failure: s.found.Failure}
	if trial.Share() < control.Share() {
		trial, control = control, trial
	}
	s.settle(cause, trial)
	s.found.Reason = fmt.Sprintf("It failed %s, and %s.", trial, control)
}

// settle takes the condition for the one that makes the test fail.
func (s *search) settle(cause evidence.Cause, failing comparison) {
	f := &s.found
	f.Cause, f.Failure, f.Seen = cause, failing.failure, failing.Tally
	f.Repeat, f.Rate = failing.Condition, history.LeastRate(failing.Tally)
	line := failing.Condition
	if failing.Share() < 1 {
		line.Processes = history.RunsToFail(failing.Share(), nearlySure)
	}
	plain := line
	plain.Plain, plain.Shuffle = true, 0
	f.Lines = []Condition{plain, line}
}

// nearlySure is how often a line is meant to fail.
const nearlySure = 0.999

func (c comparison) String() string {
	return fmt.Sprintf("%d of %s %s", c.Failures, text.Count(c.Runs, "run"), c.Condition)
}
