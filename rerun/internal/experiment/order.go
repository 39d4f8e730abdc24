package experiment

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
)

// failingOrder tries the order of the failure that history holds.
func (s *search) failingOrder(ctx context.Context) bool {
	return s.tryOrder(ctx, Condition{With: s.AsItFailed.With, Shuffle: s.AsItFailed.Shuffle})
}

// missingSetup looks for the tests that one which fails alone needs.
func (s *search) missingSetup(ctx context.Context) bool {
	return s.controlFails() && s.likelyOrders(ctx)
}

// ownOrder tries the whole command's order, if that had another outcome than the control.
func (s *search) ownOrder(ctx context.Context) bool {
	return s.differs(s.Whole) && s.tryOrder(ctx, Condition{With: s.Before, Shuffle: s.Shuffle})
}

// likelyOrders put the test after those of its own suite, and then after all, forward and backward.
func (s *search) likelyOrders(ctx context.Context) bool {
	if s.ownOrder(ctx) {
		return true
	}
	for _, tests := range s.circles() {
		backward := slices.Clone(tests)
		slices.Reverse(backward)
		if s.tryOrder(ctx, Condition{With: tests}) || s.tryOrder(ctx, Condition{With: backward, Shuffle: 1}) {
			return true
		}
	}
	return false
}

// circles returns the test's nearest neighbours, and then all the others if there are more.
func (s *search) circles() [][]evidence.Test {
	near := slices.DeleteFunc(slices.Clone(s.Others), func(t evidence.Test) bool { return t.Suite != s.Test.Suite })
	if len(near) == len(s.Others) || len(near) == 0 {
		return [][]evidence.Test{s.Others}
	}
	return [][]evidence.Test{near, s.Others}
}

func (s *search) someOrders(ctx context.Context) bool { return s.otherOrders(ctx, 0, 4) }

func (s *search) moreOrders(ctx context.Context) bool { return s.otherOrders(ctx, 4, 16) }

// otherOrders finds a polluter whose mess some later test clears up. Each round leaves out
// about half of the tests, so that one in four has the polluter without the cleaner.
func (s *search) otherOrders(ctx context.Context, from, to int) bool {
	const fewest = 4
	dice := rand.New(rand.NewPCG(uint64(from), 1)) //nolint:gosec // The same orders make a diagnosis repeatable.
	for _, tests := range s.circles() {
		for round := from; round < to; round++ {
			var some []evidence.Test
			if len(tests) > fewest {
				some = slices.DeleteFunc(slices.Clone(tests), func(evidence.Test) bool { return dice.IntN(2) == 0 })
				dice.Shuffle(len(some), func(i, j int) { some[i], some[j] = some[j], some[i] })
			} else if round < len(tests) {
				some = tests[round : round+1]
			}
			if s.tryOrder(ctx, Condition{With: some, Shuffle: int64(round + 2)}) {
				return true
			}
		}
	}
	return false
}

// tryOrder runs the test after others and, if that changes its outcome, finds the fewest that do.
func (s *search) tryOrder(ctx context.Context, c Condition) bool {
	if len(c.With) == 0 || s.control.Whole || s.controlIsMixed() {
		return false
	}
	c, sample := s.runAfter(ctx, c)
	if !s.differs(sample) {
		return false
	}
	tries := 1
	if len(c.With) > 1 && !s.differs(s.run(ctx, c)) { // The order does not decide it every time.
		trial, differs := s.confirm(ctx, c, Sample.Fails)
		if !differs {
			return false
		}
		tries = history.RunsToFail(s.gap(trial), 0.95)
	}
	c.With = shrink(c.With, func(some []evidence.Test) bool {
		for range tries {
			if _, sample := s.runAfter(ctx, Condition{With: some, Shuffle: c.Shuffle}); s.differs(sample) {
				return true
			}
		}
		return false
	})
	trial, differs := s.confirm(ctx, c, Sample.Fails)
	if !differs {
		return false
	}
	cause := evidence.Polluter
	if trial.Share() < s.steady.Share() {
		cause = evidence.NeedsSetup
	}
	s.conclude(cause, trial)
	s.found.Culprits = c.With
	return true
}

// runAfter leaves out the tests that end the process before this one has its turn, and returns what ran.
func (s *search) runAfter(ctx context.Context, c Condition) (Condition, Sample) {
	const mostCrashes = 8
	sample := s.run(ctx, c)
	for range mostCrashes {
		if sample.Ran() || len(sample.Others) == 0 {
			break
		}
		crashed := func(t evidence.Test) bool {
			return slices.ContainsFunc(sample.Others, func(r evidence.Result) bool { return r.Test == t })
		}
		rest := slices.DeleteFunc(slices.Clone(c.With), crashed)
		if len(rest) == len(c.With) || len(rest) == 0 {
			break
		}
		c.With = rest
		sample = s.run(ctx, c)
	}
	return c, sample
}

// shrink returns a part of the items, in their order, that still has the effect and loses it
// without any one of them. It is Zeller's delta debugging. Later items are tried first: they are the nearer.
func shrink[T any](items []T, hasEffect func([]T) bool) []T {
	for parts := 2; len(items) > 1; {
		size := (len(items) + parts - 1) / parts
		chunks := slices.Collect(slices.Chunk(items, size))
		if chunk := lastWith(chunks, hasEffect); chunk != nil {
			items, parts = chunk, 2
			continue
		}
		var rests [][]T
		for i := 0; i < len(chunks) && len(chunks) > 2; i++ { // Of two, each is the other's rest.
			rests = append(rests, slices.Concat(items[:i*size], items[min((i+1)*size, len(items)):]))
		}
		if rest := lastWith(rests, hasEffect); rest != nil {
			items, parts = rest, max(parts-1, 2)
		} else if size > 1 {
			parts *= 2
		} else {
			break
		}
	}
	return items
}

func lastWith[T any](candidates [][]T, hasEffect func([]T) bool) []T {
	for _, candidate := range slices.Backward(candidates) {
		if hasEffect(candidate) {
			return candidate
		}
	}
	return nil
}
