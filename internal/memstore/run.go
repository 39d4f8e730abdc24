package memstore

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"

	"github.com/flakewarden/flakewarden/evidence"
)

// storedRun is never changed once stored: a merge replaces it.
type storedRun struct {
	// run has only the results of the tests that failed.
	run      evidence.Run
	info     *evidence.RunInfo
	sequence int

	// tests is the project's list as it then was.
	tests []evidence.Test
	// stretches cover all results. They are in the order of their blocks, and within a block as they ran.
	stretches []stretch
	// kinds are the attempts that the stretches have, without their durations.
	kinds []evidence.Attempt
	// millis has each result's duration, or is nil if none has one. Those too long for it are in long.
	millis []uint16
	long   map[int32]float64
	count  int
}

// A stretch is consecutive results of one kind, for consecutive tests of one block.
type stretch struct {
	// test is the number of the first test, and place that of its result in the run.
	test, place, length, kind int32
}

// blockSize bounds the stretches that have to be looked at to find a test.
const blockSize = 64

func (s stretch) block() int32 { return s.test / blockSize }

func (p *project) pack(run *evidence.Run, sequence int) *storedRun {
	r := &storedRun{run: *run, sequence: sequence, count: len(run.Results)}
	r.run.Time, r.run.Results = run.Time.UTC(), resultsOfFailedTests(run)
	r.run = clone(r.run)
	r.info = r.run.Info()
	kinds := map[evidence.Attempt]int32{}
	for i := range run.Results {
		a := run.Results[i].Attempt()
		r.setSeconds(int32(i), a.Seconds)
		a.Seconds = 0
		kind, known := kinds[a]
		if !known {
			kind = int32(len(r.kinds))
			kinds[a], r.kinds = kind, append(r.kinds, a)
		}
		r.add(stretch{p.number(run.Results[i].Test), int32(i), 1, kind})
	}
	slices.SortStableFunc(r.stretches, func(a, b stretch) int { return cmp.Compare(a.block(), b.block()) })
	r.tests, r.stretches = p.tests, slices.Clone(r.stretches)
	return r
}

func (r *storedRun) add(next stretch) {
	if n := len(r.stretches); n > 0 {
		last := &r.stretches[n-1]
		if last.kind == next.kind && last.test+last.length == next.test && last.block() == next.block() {
			last.length++
			return
		}
	}
	r.stretches = append(r.stretches, next)
}

func resultsOfFailedTests(run *evidence.Run) (results []evidence.Result) {
	failed := map[evidence.Test]bool{}
	for _, test := range run.Failed() {
		failed[test] = true
	}
	for i := range run.Results {
		if len(failed) > 0 && failed[run.Results[i].Test] {
			results = append(results, run.Results[i])
		}
	}
	return results
}

func (r *storedRun) setSeconds(place int32, seconds float64) {
	millis := math.Round(seconds * 1000)
	switch {
	case seconds == 0:
	case millis > 0 && millis <= math.MaxUint16:
		if r.millis == nil {
			r.millis = make([]uint16, r.count)
		}
		r.millis[place] = uint16(millis)
	case r.long == nil:
		r.long = map[int32]float64{place: seconds}
	default:
		r.long[place] = seconds
	}
}

// attempt returns that of the stretch's ith test.
func (r *storedRun) attempt(s stretch, i int32) evidence.Attempt {
	a := r.kinds[s.kind]
	if r.millis != nil && r.millis[s.place+i] != 0 {
		a.Seconds = float64(r.millis[s.place+i]) / 1000
	} else {
		a.Seconds = r.long[s.place+i]
	}
	return a
}

func (r *storedRun) appendAttempts(attempts []evidence.Attempt, test int32) []evidence.Attempt {
	block := test / blockSize
	first := sort.Search(len(r.stretches), func(i int) bool { return r.stretches[i].block() >= block })
	for _, s := range r.stretches[first:] {
		if s.block() != block {
			break
		}
		if s.test <= test && test < s.test+s.length {
			attempts = append(attempts, r.attempt(s, test-s.test))
		}
	}
	return attempts
}

// failures returns a copy of the run with its failed tests alone.
func (r *storedRun) failures() evidence.Run {
	run := clone(r.run)
	run.Ordered = false
	return run
}

// whole returns a copy of the run with all results.
func (r *storedRun) whole() evidence.Run {
	run := clone(r.run)
	failed := run.Results
	run.Results = slices.Grow([]evidence.Result(nil), r.count)[:r.count]
	for _, s := range r.stretches {
		for i := range s.length {
			a := r.attempt(s, i)
			run.Results[s.place+i] = evidence.Result{
				Test: r.tests[s.test+i], Outcome: a.Outcome, Seconds: a.Seconds, Signature: a.Signature, Stage: a.Stage,
				Host: a.Host, Report: a.Report, Repeat: a.Repeat, Cached: a.Cached, Namesake: a.Namesake,
			}
		}
	}
	for i := range run.Results {
		if len(failed) > 0 && run.Results[i].Test == failed[0].Test {
			run.Results[i], failed = failed[0], failed[1:]
		}
	}
	return run
}

func clone(run evidence.Run) evidence.Run {
	run.ChangedFiles = slices.Clone(run.ChangedFiles)
	run.CommitMessages = slices.Clone(run.CommitMessages)
	run.Reports = slices.Clone(run.Reports)
	run.Results = slices.Clone(run.Results)
	for i := range run.Results {
		r := &run.Results[i]
		r.Attachments, r.Source = nil, maps.Clone(r.Source)
		if r.Element != nil {
			r.Element = new(*r.Element)
		}
	}
	return run
}
