package history

import (
	"iter"
	"math"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
)

// ChangePoint is where a test began to fail more often.
type ChangePoint struct {
	// Before is the last run at the old rate, and After the first failing run at
	// the new one. The cause lies in the commits between them.
	Before, After *evidence.RunInfo
	// RateBefore and RateAfter are the shares of runs with a failed attempt.
	RateBefore, RateAfter float64
}

// changePointOdds is how much likelier two rates must make the history than one.
const changePointOdds = 20

// FindChangePoint returns the most likely point from which the test failed more
// often, or less often recovered on retry, if there is good evidence of one.
// Give it one branch's history.
//
// Each side of a split has two rates with Jeffreys priors: that a run has a
// failure, and that a run with a failure never passes.
func FindChangePoint(h evidence.History) (ChangePoint, bool) {
	point, place := findChangePoint(len(h), slices.All(h))
	if point.After != nil {
		point.Before = h[place-1].Run
	}
	return point, point.After != nil
}

// findChangePoint needs only the failures among that many runs, each with its place. It leaves Before unset.
func findChangePoint(runs int, failures iter.Seq2[int, evidence.Observation]) (point ChangePoint, place int) {
	total := tally{runs: runs}
	for _, o := range failures {
		total.add(o)
	}
	var before tally
	best := total.logEvidence() + math.Log(changePointOdds)
	for i, o := range failures {
		before.runs = i
		after := tally{total.runs - before.runs, total.failed - before.failed, total.outright - before.outright}
		failsMore := after.failed*before.runs > before.failed*after.runs
		worse := failsMore || after.outright*before.runs > before.outright*after.runs
		if i > 0 && o.Failed() && worse {
			// Every split is tried, so each has that share of the prior.
			if e := before.logEvidence() + after.logEvidence() - math.Log(float64(runs-1)); e > best {
				best, place = e, i
				point = ChangePoint{nil, o.Run, ratio(before.failed, before.runs), ratio(after.failed, after.runs)}
			}
		}
		before.add(o)
	}
	return point, place
}

type tally struct{ runs, failed, outright int }

func (t *tally) add(o evidence.Observation) {
	if o.Failed() {
		t.failed++
		if !o.Passed() {
			t.outright++
		}
	}
}

func (t tally) logEvidence() float64 {
	return logBetaBinomial(t.failed, t.runs) + logBetaBinomial(t.outright, t.failed)
}

// logBetaBinomial is the log probability of one sequence with k hits in n trials, under a Beta(½, ½) rate.
func logBetaBinomial(k, n int) float64 {
	hits, _ := math.Lgamma(float64(k) + 0.5)
	misses, _ := math.Lgamma(float64(n-k) + 0.5)
	all, _ := math.Lgamma(float64(n) + 1)
	return hits + misses - all - math.Log(math.Pi)
}
