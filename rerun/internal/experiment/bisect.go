package experiment

import (
	"context"
	"errors"
	"math"
	"slices"
)

// ErrUntestable is the error of a commit on which the test cannot be run, as when it does not build.
var ErrUntestable = errors.New("the test does not run there")

// ErrAbsent is the error of a commit that does not have the test yet, and so is sound.
var ErrAbsent = errors.New("the test is not there")

// Blame is the outcome of a bisection.
type Blame struct {
	// Commit is the likeliest to be the first flaky one, and Confidence the chance that it is.
	// Commit 0 says that the test was flaky already.
	Commit     int
	Confidence float64
	// Rate is the likeliest share of runs that fail from that commit on.
	Rate           float64
	Runs, Failures int
}

// sure is the confidence at which a bisection ends. It is above the 95% that people go by, to leave a margin.
const sure = 0.97

// Bisect finds the first flaky one of the commits from 0 to last. The first is taken to be
// sound and the last to be flaky. It ends when it is sure, or at an error, with what is known.
//
// It keeps the odds of each pair of a first flaky commit and a rate. A failure rules out all
// later commits, and a pass only makes the earlier ones less likely. Each run is at the commit
// that is expected to tell the most.
func Bisect(ctx context.Context, last int, run func(ctx context.Context, commit int) (bool, error)) (Blame, error) {
	const mostDryRuns, mostRuns = 300, 5000
	b := newBelief(last)
	var blame Blame
	for !b.isSure() && blame.Runs < mostRuns && (blame.Failures > 0 || blame.Runs < mostDryRuns) {
		commit, found := last, true // Nothing can be learnt before the test is seen to fail.
		if blame.Failures > 0 {
			commit, found = b.mostTelling()
		}
		if !found {
			break
		}
		failed, err := run(ctx, commit)
		switch {
		case err == nil:
			b.update(commit, failed)
			blame.Runs++
		case commit == last || !errors.Is(err, ErrAbsent) && !errors.Is(err, ErrUntestable):
			return b.describe(blame), err
		case errors.Is(err, ErrAbsent):
			b.clear(commit)
		default:
			b.untestable[commit] = true
		}
		if failed {
			blame.Failures++
		}
	}
	return b.describe(blame), nil
}

// belief holds the chance of each first flaky commit, at each rate.
type belief struct {
	rates      []float64
	odds       [][]float64
	untestable []bool
	failed     bool
}

func newBelief(last int) *belief {
	b := &belief{
		rates:      []float64{0.005, 0.01, 0.02, 0.035, 0.05, 0.07, 0.1, 0.14, 0.2, 0.28, 0.38, 0.5, 0.7, 0.9, 0.99},
		untestable: make([]bool, last+1),
	}
	for commit := range last + 1 {
		weight := 1.0
		if commit == 0 { // People are often wrong that a flaky test was sound, so that is checked too.
			weight = max(float64(last)/10, 0.5)
		}
		b.odds = append(b.odds, slices.Repeat([]float64{weight}, len(b.rates)))
	}
	b.scale(func(int, float64) float64 { return 1 })
	return b
}

func (b *belief) update(at int, failed bool) {
	b.failed = b.failed || failed
	b.scale(func(first int, rate float64) float64 {
		const stray = 1e-4 // A sound commit's run may fail all the same, as when the machine is in trouble.
		if first > at {
			rate = stray
		}
		if failed {
			return rate
		}
		return 1 - rate
	})
}

// clear rules out the commits up to one.
func (b *belief) clear(upTo int) {
	b.untestable[upTo] = true
	b.scale(func(first int, _ float64) float64 {
		if first <= upTo {
			return 0
		}
		return 1
	})
}

// scale multiplies the odds, and makes them add up to one.
func (b *belief) scale(by func(first int, rate float64) float64) {
	total := 0.0
	for first, row := range b.odds {
		for i := range row {
			row[i] *= by(first, b.rates[i])
			total += row[i]
		}
	}
	for _, row := range b.odds {
		for i := range row {
			row[i] /= total
		}
	}
}

// chance returns that of one commit, and the part of that in which a run fails.
func (b *belief) chance(first int) (all, failing float64) {
	for i, odds := range b.odds[first] {
		all, failing = all+odds, failing+odds*b.rates[i]
	}
	return all, failing
}

// mostTelling returns the commit whose run says most about which is the first, if any says enough.
func (b *belief) mostTelling() (commit int, found bool) {
	const leastBits = 1e-6
	entropy := func(p float64) float64 {
		if p <= 0 || p >= 1 {
			return 0
		}
		return -p*math.Log2(p) - (1-p)*math.Log2(1-p)
	}
	best, fails, noise := leastBits, 0.0, 0.0
	for at := range b.odds {
		if all, failing := b.chance(at); all > 0 {
			fails, noise = fails+failing, noise+all*entropy(failing/all)
		}
		if bits := entropy(fails) - noise; bits > best && !b.untestable[at] {
			commit, best, found = at, bits, true
		}
	}
	return commit, found
}

func (b *belief) isSure() bool { return b.failed && b.describe(Blame{}).Confidence >= sure }

func (b *belief) describe(blame Blame) Blame {
	for first := range b.odds {
		if all, failing := b.chance(first); all > blame.Confidence {
			blame.Commit, blame.Confidence, blame.Rate = first, all, failing/all
		}
	}
	return blame
}
