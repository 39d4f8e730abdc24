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

type counts struct {
	Cases            int `json:"cases"`
	FirstChoiceRight int `json:"first_choice_right"`
	OfferedRight     int `json:"offered_right"`
	OfferedWrong     int `json:"offered_wrong"`
	OfferedWhenGone  int `json:"offered_when_gone"`
}

func (c *counts) add(trials []trial, m *similarity.Matcher) {
	byScore := func(a, b similarity.Candidate) int { return cmp.Compare(a.Score, b.Score) }
	for _, t := range trials {
		c.Cases++
		if slices.MaxFunc(t.kept.Candidates, byScore).Index == t.answer {
			c.FirstChoiceRight++
		}
		switch index, outcome := m.Decide(t.kept); {
		case outcome != similarity.Found:
		case index == t.answer:
			c.OfferedRight++
		default:
			c.OfferedWrong++
		}
		if _, outcome := m.Decide(t.gone); outcome == similarity.Found {
			c.OfferedWhenGone++
		}
	}
}
