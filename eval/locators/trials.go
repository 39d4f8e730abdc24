package main

import (
	"cmp"
	"math"
	"slices"

	"github.com/flakewarden/flakewarden/internal/snapshot/similarity"
)

// trial is a case as the matcher sees it: with all candidates, and with the answer gone.
type trial struct {
	kept, gone similarity.Contest
	answer     int
}

// newTrials scores a site's cases. The matcher is told nothing of the old page.
func newTrials(s *site, pairs [][]similarity.Vector, weights *similarity.Vector) []trial {
	trials := make([]trial, len(s.Cases))
	for i, c := range s.Cases {
		empty := similarity.Contest{Nested: s.nested, Boxed: pairs[i][c.Answer].Boxed()}
		t := trial{kept: empty, gone: empty, answer: c.Answer}
		for j := range pairs[i] {
			candidate := similarity.Candidate{Index: j, Score: weights.Dot(&pairs[i][j])}
			t.kept.Candidates = append(t.kept.Candidates, candidate)
			if !s.nested(j, c.Answer) {
				t.gone.Candidates = append(t.gone.Candidates, candidate)
			}
		}
		trials[i] = t
	}
	return trials
}

// withOldPage lets each of a site's old elements know of the others, but not of their answers.
func withOldPage(s *site, trials []trial) []trial {
	told := slices.Clone(trials)
	for i := range told {
		rival := func(candidate int) float64 {
			best := math.Inf(-1)
			for j, other := range s.Cases {
				if !nested(other.Old, s.Cases[i].Old) {
					best = max(best, trials[j].kept.Candidates[candidate].Score)
				}
			}
			return best
		}
		told[i].kept.Rival, told[i].gone.Rival = rival, rival
	}
	return told
}

// offers counts the replies to some cases.
type offers struct {
	Cases           int `json:"cases"`
	OfferedRight    int `json:"offered_right"`
	OfferedWrong    int `json:"offered_wrong"`
	OfferedWhenGone int `json:"offered_when_gone"`
}

func (o *offers) count(offered, right, offeredWhenGone bool) {
	o.Cases++
	if offered && right {
		o.OfferedRight++
	} else if offered {
		o.OfferedWrong++
	}
	if offeredWhenGone {
		o.OfferedWhenGone++
	}
}

type counts struct {
	offers
	FirstChoiceRight int `json:"first_choice_right"`
}

func (c *counts) add(trials []trial, m *similarity.Matcher) {
	byScore := func(a, b similarity.Candidate) int { return cmp.Compare(a.Score, b.Score) }
	for _, t := range trials {
		if slices.MaxFunc(t.kept.Candidates, byScore).Index == t.answer {
			c.FirstChoiceRight++
		}
		index, kept := m.Decide(t.kept)
		_, gone := m.Decide(t.gone)
		c.count(kept == similarity.Found, index == t.answer, gone == similarity.Found)
	}
}
