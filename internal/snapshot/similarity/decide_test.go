package similarity

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDecide(t *testing.T) {
	m := Matcher{Threshold: 2, BoxedThreshold: 1}
	for name, c := range map[string]struct {
		scores, rivals []float64
		nested, boxed  bool
		index          int
		outcome        Outcome
	}{
		"no candidates":                 {index: -1, outcome: Gone},
		"too unlike":                    {scores: []float64{1.5}, index: -1, outcome: Gone},
		"alike enough with a position":  {scores: []float64{1.5}, boxed: true, outcome: Found},
		"clear lead":                    {scores: []float64{3, 4}, index: 1, outcome: Found},
		"close runner-up":               {scores: []float64{4, 3.5}, outcome: Unclear},
		"runner-up under the threshold": {scores: []float64{2.2, 1.8}, outcome: Unclear},
		"runner-up is its wrapper":      {scores: []float64{4, 3.5}, nested: true, outcome: Found},
		"runner-up is another's":        {scores: []float64{4, 3.5}, rivals: []float64{0, 9}, outcome: Found},
		"another's counterpart":         {scores: []float64{4}, rivals: []float64{5}, index: -1, outcome: Gone},
		"nearly another's":              {scores: []float64{4}, rivals: []float64{3.5}, outcome: Unclear},
		"second to another's":           {scores: []float64{4, 3}, rivals: []float64{5, 0}, index: 1, outcome: Found},
	} {
		t.Run(name, func(t *testing.T) {
			contest := Contest{Boxed: c.boxed, Nested: func(int, int) bool { return c.nested }}
			for i, score := range c.scores {
				contest.Candidates = append(contest.Candidates, Candidate{i, score})
			}
			if c.rivals != nil {
				contest.Rival = func(i int) float64 { return c.rivals[i] }
			}
			index, outcome := m.Decide(contest)
			assert.Equal(t, c.outcome, outcome)
			assert.Equal(t, c.index, index)
		})
	}
}
