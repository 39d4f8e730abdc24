package scorer

import (
	"math"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
)

// flakeScore weighs the features of the test's history, this run included. The
// weights add up to 1, and favour what only a flake does: recover on the same code.
func flakeScore(c *evidence.Case) evidence.Score {
	h := append(slices.Clip(c.History), c.Current())
	_, broke := history.FindChangePoint(h)
	var score evidence.Score
	for _, f := range []struct {
		name          string
		weight, value float64
	}{
		{"recovery", 0.30, recovery(h)},
		{"flip_rate", 0.20, flipRate(h)},
		{"isolation", 0.15, isolation(h)},
		{"short_streak", 0.10, 1 / float64(c.Summary.Streak+1)},
		{"no_change_point", 0.10, unless(broke)},
		{"no_selector_change", 0.05, unless(selectorChanged(c.Failure()))},
		{"signature_variety", 0.05, signatureVariety(h)},
		{"duration_outlier", 0.05, durationOutlier(c.History, c.Failure().Seconds)},
	} {
		share := round(f.weight * f.value)
		score.Features = append(score.Features, evidence.Feature{Name: f.name, Value: round(f.value), Share: share})
		score.Value += share
	}
	score.Value = round(score.Value)
	return score
}

func round(x float64) float64 { return math.Round(x*1000) / 1000 }

func unless(b bool) float64 {
	if b {
		return 0
	}
	return 1
}

func ratio(n, of int) float64 { return float64(n) / float64(max(of, 1)) }

func selectorChanged(failure evidence.Result) bool {
	if failure.Element != nil {
		return failure.Element.Fate != evidence.Late
	}
	return failure.DOMDiff != ""
}

// recovery is the share of failing runs that a pass on the same code proves flaky.
func recovery(h evidence.History) float64 {
	failed := 0
	for _, o := range h {
		if o.Failed() {
			failed++
		}
	}
	return ratio(len(history.Proved(h)), failed)
}

// flipRate is how often a run's outcome differs from that of the run before it
// on its branch, doubled so that a coin toss gives 1.
func flipRate(h evidence.History) float64 {
	flips, pairs := 0, 0
	last := map[string]bool{}
	for _, o := range h {
		if was, ok := last[o.Run.Branch]; ok {
			pairs++
			if was != o.Failed() {
				flips++
			}
		}
		last[o.Run.Branch] = o.Failed()
	}
	return min(2*ratio(flips, pairs), 1)
}

// isolation is the share of failing runs that stand alone: a pass on their branch
// came next, and no failure before.
func isolation(h evidence.History) float64 {
	lone, failed := 0, 0
	streak := map[string]int{}
	for _, o := range h {
		if o.Failed() {
			failed++
			streak[o.Run.Branch]++
			continue
		}
		if streak[o.Run.Branch] == 1 {
			lone++
		}
		streak[o.Run.Branch] = 0
	}
	return ratio(lone, failed)
}

// signatureVariety is 0 for a test that always fails in one way, and 1 if never twice alike.
func signatureVariety(h evidence.History) float64 {
	failed := 0
	kinds := map[string]bool{}
	for _, o := range h {
		if failure, ok := o.Failure(); ok {
			failed++
			kinds[failure.Signature.Loose] = true
		}
	}
	return ratio(max(len(kinds)-1, 0), failed-1)
}

// durationOutlier reaches 1 when the failure took four times as long as the median pass.
func durationOutlier(h evidence.History, seconds float64) float64 {
	const fewestPasses = 5
	var passes []float64
	for _, o := range h {
		for _, a := range o.Attempts {
			if a.Outcome == evidence.Pass && a.Seconds > 0 {
				passes = append(passes, a.Seconds)
			}
		}
	}
	if len(passes) < fewestPasses {
		return 0
	}
	slices.Sort(passes)
	return min(max((seconds/passes[len(passes)/2]-1)/3, 0), 1)
}
