package experiment

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/text"
)

// This file is for failures that come by chance, or with repeating.

const (
	firstBatch, largestBatch = 20, 100_000
	// longestBatch is how long the attempts of one process may be expected to take.
	longestBatch = 5 * time.Second
)

// repeated runs the test a few times in one process. Two come first, since a slow test has time for no more.
func (s *search) repeated(ctx context.Context) bool { return s.repeat(ctx, firstBatch) }

// manyTimes looks for a rare failure.
func (s *search) manyTimes(ctx context.Context) bool {
	return s.batch > 0 && !s.controlFails() && s.repeat(ctx, largestBatch)
}

// repeat makes batches of ten times as many attempts each, while they are quick.
func (s *search) repeat(ctx context.Context, upTo int) bool {
	for !s.control.Whole {
		times := max(s.affordable(min(10*s.batch, upTo)), 2)
		if times < 2*s.batch {
			break
		}
		sample := s.run(ctx, Condition{Times: times})
		if !sample.Ran() {
			break
		}
		s.batch = times
		if s.controlFails() && sample.Passes() {
			s.runControlUpTo(ctx, s.steady.Runs+leastTrials) // It may fail by chance, and often.
			break
		}
		if !s.controlFails() && sample.Fails() {
			return s.failsInBatch(ctx, sample)
		}
	}
	return false
}

// affordable returns so many attempts, or as many as one process has time for.
func (s *search) affordable(times int) int {
	return min(times, largestBatch, max(int(longestBatch/max(s.perAttempt, 1)), 1))
}

// clock learns how long an attempt takes, apart from the start of its process.
func (s *search) clock(c Condition, sample Sample) {
	if !sample.Ran() || c.Pin != "" || c.OneCPU || c.Busy || c.Whole || len(c.With) > 0 {
		return
	}
	if n := len(sample.Failed); n > 1 {
		s.perAttempt = (sample.Took - s.fastest) / time.Duration(n-1)
	} else if s.fastest == 0 || sample.Took < s.fastest {
		s.fastest = sample.Took
	}
}

// failsInBatch tells a failure that earlier attempts bring about from one that comes by chance.
func (s *search) failsInBatch(ctx context.Context, first Sample) bool {
	at := slices.Index(first.Failed, true)
	again := s.run(ctx, Condition{Times: s.batch})
	sameAgain := at > 0 && at == slices.Index(again.Failed, true)
	// One that passes again may draw from a generator with a fixed seed, which the attempts before it move on.
	recovers := slices.Contains(first.Failed[at:], false)
	if sameAgain && !recovers && s.secondRun(ctx, at) {
		return true
	}
	s.addBatch(first)
	s.addBatch(again)
	if !s.bySource(ctx) && (!sameAgain || !recovers || !s.secondRun(ctx, at)) {
		s.worseUnderLoad(ctx)
	}
	return true
}

// secondRun reports whether so many earlier attempts in its process make the test fail.
func (s *search) secondRun(ctx context.Context, earlier int) bool {
	failsThere := func(sample Sample) bool { return slices.Index(sample.Failed, true) == earlier }
	trial, differs := s.confirm(ctx, Condition{Times: earlier + 1}, failsThere)
	if differs {
		s.conclude(evidence.SecondRun, trial)
		s.preferPolluter(ctx)
	}
	return differs
}

// preferPolluter looks for another test that breaks this one as it breaks itself. Few commands
// repeat a test, and any may change the order, so that is the likelier to have failed a build.
func (s *search) preferPolluter(ctx context.Context) {
	secondRun := s.found
	if s.hasty || len(s.Whole.Failed) > 1 {
		return
	}
	if s.likelyOrders(ctx) {
		s.found.Also = "It breaks itself too. " + secondRun.Reason
		return
	}
	secondRun.Stopped = s.found.Stopped
	s.found = secondRun
}

// addBatch counts the attempts of a batch that passed too. One that did not may owe its failures to the process.
func (s *search) addBatch(sample Sample) {
	if sample.Ran() {
		s.steady.Add(sample.Failed[0]) // The first is as a run of the control.
	}
	if sample.Passes() {
		s.batches = sum(s.batches, sample.Attempts())
	}
}

// stress is the most that can be spent on each of a change's tests.
func (s *search) stress(ctx context.Context) bool {
	return s.repeat(ctx, 10*firstBatch) || s.processes(ctx, leastTrials)
}

func (s *search) manyProcesses(ctx context.Context) bool { return s.processes(ctx, 4*leastTrials) }

// processes looks for what is drawn once as a process starts, such as the hash of strings.
func (s *search) processes(ctx context.Context, most int) bool {
	const longest = 20 * time.Second
	for spent := time.Duration(0); s.steady.Runs < most && spent < longest && !s.controlIsMixed(); {
		sample := s.run(ctx, s.control)
		if !sample.Ran() {
			break
		}
		s.steady.Add(sample.Fails())
		spent += sample.Took
	}
	return false
}

// bySource is for a test that fails now and then with nothing varied. It reports whether
// the search is over, as when a source of chance is found to decide it.
func (s *search) bySource(ctx context.Context) bool {
	s.measure(ctx)
	s.settleOnChance()
	pins := func(source evidence.Cause) bool { return s.pin(ctx, source) }
	return s.hasty || !s.control.Whole && slices.ContainsFunc(s.Sources, pins)
}

// measure makes larger batches, while they are quick, until enough attempts have failed to tell the rate by.
func (s *search) measure(ctx context.Context) {
	const enough, mostBatches = 5, 3
	for range mostBatches {
		drawnOnce := s.batches.Failures == 0 && history.FailsMore(s.steady, s.batches)
		if s.control.Whole || s.batches.Failures >= enough || drawnOnce {
			return
		}
		times := max(s.affordable(max(10*s.batches.Runs, firstBatch)), 2)
		sample := s.run(ctx, Condition{Times: times})
		if s.addBatch(sample); !sample.Passes() || len(sample.Failed) < 2 {
			return
		}
		s.batch = max(s.batch, times)
	}
}

// rate returns how often one attempt fails, and whether that varies within a process.
func (s *search) rate() (t evidence.Tally, withinProcess bool) {
	if s.batches.Failures > 0 {
		return s.batches, true
	}
	return s.steady, false
}

// settleOnChance gives the line that repeats the test until it is nearly sure to fail.
func (s *search) settleOnChance() {
	f := &s.found
	attempts, withinProcess := s.rate()
	line, needed := s.control, roundUp(history.RunsToFail(min(attempts.Share(), 0.5), nearlySure))
	f.Repeat, f.Rate, f.Seen = s.control, history.LeastRate(attempts), attempts
	if withinProcess {
		line.Times = needed
		f.Repeat.Times = history.RunsToFail(f.Rate, 0.5)
		f.Rate = history.ChanceToFail(f.Rate, f.Repeat.Times)
		f.Reason = fmt.Sprintf("Left to chance, it failed %d of %s.",
			attempts.Failures, text.Count(attempts.Runs, "attempt"))
	} else {
		line.Processes = needed
		f.Reason = fmt.Sprintf("Left to chance, it failed %s.", comparison{Condition: s.control, Tally: s.steady})
	}
	longer := line // The rate may be lower than it seemed.
	longer.Times, longer.Processes = 5*line.Times, 5*line.Processes
	f.Lines = []Condition{line, longer}
}

// roundUp returns the next of 1, 2, 5, 10, 20 and so on.
func roundUp(n int) int {
	for unit := 1; ; unit *= 10 {
		for _, round := range []int{unit, 2 * unit, 5 * unit} {
			if round >= n {
				return round
			}
		}
	}
}

// pin reports whether the source decides the outcome: the test always fails with one seed, and never with another.
func (s *search) pin(ctx context.Context, source evidence.Cause) bool {
	attempts, withinProcess := s.rate()
	passes := evidence.Tally{Runs: attempts.Runs + 1, Failures: attempts.Runs + 1 - attempts.Failures}
	seeds := history.RunsToFail(min(history.LeastRate(attempts), history.LeastRate(passes), 0.2), 0.99)
	inOne := s.affordable(max(seeds, 10*firstBatch))
	if withinProcess {
		inOne = min(max(inOne, seeds), largestBatch)
	}
	if s.batch > 0 && s.sweepAttempts(ctx, source, inOne) {
		return true
	}
	return !withinProcess && s.sweepProcesses(ctx, source, min(seeds, mostTrials))
}

// sweepAttempts tries many seeds in one process.
func (s *search) sweepAttempts(ctx context.Context, source evidence.Cause, seeds int) bool {
	seeded := func(seed, times int) Condition { return Condition{Pin: source, Seed: seed, Times: times} }
	sweep := s.run(ctx, seeded(1, seeds))
	if len(sweep.Failed) < 2 {
		return false
	}
	// The first attempt in a process may draw values that later ones do not, so a seed is tried in both places.
	bad, good := 2+slices.Index(sweep.Failed[1:], true), 2+slices.Index(sweep.Failed[1:], false)
	return bad >= 2 && good >= 2 &&
		(s.decides(ctx, seeded(bad, 0), seeded(good, 0)) || s.decides(ctx, seeded(bad-1, 2), seeded(good-1, 2)))
}

// sweepProcesses tries a process for each seed, until one has failed and one has passed.
func (s *search) sweepProcesses(ctx context.Context, source evidence.Cause, seeds int) bool {
	byOutcome := map[bool]Condition{}
	for seed := 1; seed <= seeds && len(byOutcome) < 2; seed++ {
		c := Condition{Pin: source, Seed: seed}
		sample := s.run(ctx, c)
		if !sample.Ran() {
			break
		}
		byOutcome[sample.Fails()] = c
	}
	return len(byOutcome) == 2 && s.decides(ctx, byOutcome[true], byOutcome[false])
}

// decides runs two seeds in turn, and gives up at the first run that is not as expected.
func (s *search) decides(ctx context.Context, failing, passing Condition) bool {
	bad, good := comparison{Condition: failing}, comparison{Condition: passing}
	for !history.FailsMore(bad.Tally, good.Tally) {
		next := &bad
		if good.Runs < bad.Runs {
			next = &good
		}
		sample := s.run(ctx, next.Condition)
		if !sample.Ran() || sample.Failed[len(sample.Failed)-1] != (next == &bad) {
			return false
		}
		next.Add(next == &bad)
		next.failure = sample.Failure
	}
	f := &s.found
	f.Cause, f.Failure, f.Lines = failing.Pin, bad.failure, append([]Condition{failing}, f.Lines...)
	f.Reason = fmt.Sprintf("It failed %s, and none of %d with seed %d. %s", bad, good.Runs, good.Seed, f.Reason)
	return true
}

// worseUnderLoad compares batches so small that few of them fail on an idle machine.
func (s *search) worseUnderLoad(ctx context.Context) {
	const seldom = 0.1
	if attempts, withinProcess := s.rate(); withinProcess && attempts.Share() < seldom/2 {
		s.control.Times, s.steady = int(seldom/attempts.Share()), evidence.Tally{}
	}
	for _, busy := range []bool{false, true} {
		c := s.vary(func(c *Condition) { c.OneCPU, c.Busy = true, busy })
		if trial, differs := s.confirm(ctx, c, Sample.Fails); differs && trial.Share() > s.steady.Share() {
			s.conclude(evidence.Load, trial)
			return
		}
	}
}
