package main

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
)

// draw returns up to n cases, half of them defects. The sets take turns, so that a large one does not fill the sample.
func draw(sets []*set, n int, seed uint64) []*openCase {
	var sample []*openCase
	for _, defects := range []bool{true, false} {
		var queues [][]*openCase
		for _, s := range sets {
			queues = append(queues, candidates(s, defects, seed))
		}
		var half []*openCase
		for turn := range n / 2 {
			for _, queue := range queues {
				if turn < len(queue) && len(half) < n/2 {
					half = append(half, queue[turn])
				}
			}
		}
		sample = append(sample, half...)
	}
	return sample
}

// candidates shuffles a set's defects, or its other cases. It keeps
// one of each run, since tests that fail together are one sighting.
func candidates(s *set, defects bool, seed uint64) []*openCase {
	cases := slices.SortedFunc(slices.Values(s.open), func(a, b *openCase) int {
		return cmp.Or(cmp.Compare(a.run, b.run), cmp.Compare(a.test.String(), b.test.String()))
	})
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(cases), func(i, j int) { cases[i], cases[j] = cases[j], cases[i] })
	seen := map[string]bool{}
	var kept []*openCase
	for _, c := range cases {
		if (c.truth == evidence.RealDefect) == defects && !seen[c.run] {
			seen[c.run], kept = true, append(kept, c)
		}
	}
	return kept
}
