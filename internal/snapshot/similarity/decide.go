package similarity

import (
	"cmp"
	"slices"
)

const (
	// Margin is how far a match must be ahead of the runner-up, and of any other old
	// element's claim to it. Scores are log-odds, so this is odds of nearly three to one.
	Margin = 1.0
	// maxClaimed bounds the candidates that are checked against the whole old page.
	maxClaimed = 20
)

// Candidate is an element of the new page, with its score against the old element.
type Candidate struct {
	Index int
	Score float64
}

// Contest holds the candidates for one old element. Its functions take their indexes.
type Contest struct {
	Candidates []Candidate
	// Boxed is set if the scores took in the old element's position.
	Boxed bool
	// Nested reports whether one candidate holds the other, as a list item holds its link.
	Nested func(i, j int) bool
	// Eligible rules candidates out by what a score cannot tell. Nil allows them all.
	Eligible func(i int) bool
	// Rival returns the best score that another old element has with a candidate.
	// It is nil if the old page is not known.
	Rival func(i int) float64
}

// Outcome is what became of an old element.
type Outcome int

// The outcomes.
const (
	Gone    Outcome = iota
	Unclear         // There is a match, but it lacks the margin.
	Found
)

// Decide returns the outcome and, unless that is [Gone], the index of the best candidate.
//
// A candidate that another old element matches as well or better is that one's
// counterpart, and is passed over. The best of the rest must reach the threshold,
// and lead by [Margin].
func (m *Matcher) Decide(c Contest) (index int, outcome Outcome) {
	threshold := m.Threshold
	if c.Boxed {
		threshold = m.BoxedThreshold
	}
	ranked := c.ranked(threshold - Margin)
	place := slices.IndexFunc(ranked, c.isFree)
	if place < 0 || ranked[place].Score < threshold {
		return -1, Gone
	}
	best := ranked[place]
	isClose := func(next Candidate) bool {
		return best.Score-next.Score < Margin && !c.Nested(best.Index, next.Index) && c.isFree(next)
	}
	isContested := c.Rival != nil && best.Score-c.Rival(best.Index) < Margin
	if isContested || slices.ContainsFunc(ranked[place+1:], isClose) {
		return best.Index, Unclear
	}
	return best.Index, Found
}

// ranked returns the eligible candidates that score at least floor, best first.
func (c Contest) ranked(floor float64) []Candidate {
	var ranked []Candidate
	for _, candidate := range c.Candidates {
		if candidate.Score >= floor && (c.Eligible == nil || c.Eligible(candidate.Index)) {
			ranked = append(ranked, candidate)
		}
	}
	slices.SortStableFunc(ranked, func(a, b Candidate) int { return cmp.Compare(b.Score, a.Score) })
	return ranked[:min(len(ranked), maxClaimed)]
}

// isFree reports whether no other old element has as good a claim to the candidate.
func (c Contest) isFree(candidate Candidate) bool {
	return c.Rival == nil || c.Rival(candidate.Index) < candidate.Score
}
