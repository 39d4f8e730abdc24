package scorer

import (
	"math"

	"github.com/flakewarden/flakewarden/evidence"
)

// The flake score is a logistic model: the log-odds of a flake are the intercept plus each
// feature's value times its weight. eval/flakescore fits it, and docs/accuracy.md checks it.
const intercept = -7.07

// feature is one thing that history says, from 0 to 1, higher meaning more like a flake.
type feature struct {
	name          string
	weight, value float64
}

func featuresOf(c *evidence.Case) []feature {
	s := c.Summary
	return []feature{
		{"short_streak", 3.26, fading(s.Streak)},
		{"recovery", 3.34, 1 - fading(s.Recoveries)},
		{"same_commit", 1.43, oneIf(s.ProvedOnCommit)},
		{"few_failures", 3.22, fewness(c.Company.Failed)},
		{"few_new_failures", 1.41, fewness(c.Company.New)},
		{"main_passes", 1.32, fading(s.MainStreak)},
		{"on_main", 1.00, oneIf(s.OnMain)},
	}
}

// flakeScore returns the chance that the failure is a flake, shared out among the features
// by what each adds to the odds.
func flakeScore(c *evidence.Case) evidence.Score {
	switch {
	case c.Summary.Passed: // Nothing is left to estimate.
		return fixedScore("same_run", 1)
	case len(c.History) == 0: // The model would only repeat how flaky other projects are.
		return fixedScore("no_history", 0.5)
	}
	features, sum := featuresOf(c), 0.0
	for _, f := range features {
		sum += f.weight * f.value
	}
	chance := 1 / (1 + math.Exp(-intercept-sum))
	score := evidence.Score{Value: round(chance)}
	for _, f := range features {
		share := chance * f.weight * f.value / sum // A streak of any length leaves the sum above 0.
		score.Features = append(score.Features, evidence.Feature{Name: f.name, Value: round(f.value), Share: round(share)})
	}
	return score
}

func fixedScore(feature string, chance float64) evidence.Score {
	return evidence.Score{Value: chance, Features: []evidence.Feature{{Name: feature, Value: 1, Share: chance}}}
}

// fading is 1 for none, a half for one, a third for two.
func fading(n int) float64 { return 1 / float64(n+1) }

// fewness is 1 for up to one test and 0 for a hundred or more, on a logarithmic scale.
func fewness(tests int) float64 { return max(1-math.Log10(float64(max(tests, 1)))/2, 0) }

func oneIf(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func round(x float64) float64 { return math.Round(x*10_000) / 10_000 }
