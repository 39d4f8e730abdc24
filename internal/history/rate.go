package history

import (
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
)

// Rate is how often a test flakes.
type Rate struct {
	// Runs is how many runs were counted, and Since the time of the first.
	Runs  int
	Since time.Time
	// Flakes counts those in which it flaked, as [Track.Flaked] has it. A failure that
	// history cannot put down to chance still counts, as one, if there is no other.
	Flakes int
	// Proofs are the commits on which it both failed and passed, latest first. A
	// run's ID stands in for a commit that is unknown. Proved counts their failures.
	Proofs []string
	Proved int
}

// MinRuns is the least that a rate is measured over. A short history is padded with
// passes, since a low rate is the careful one: it trips a quarantine sooner, and
// asks for more passes to show a fix.
const MinRuns = 10

// Share returns the flake rate, from 0 to 1.
func (r Rate) Share() float64 { return ratio(r.Flakes, max(r.Runs, MinRuns)) }

// ProvedShare returns the flake rate by proved failures alone.
func (r Rate) ProvedShare() float64 { return ratio(r.Proved, max(r.Runs, MinRuns)) }

// FlakeRate measures the failures that are alike to the signature, or any failure if
// that is zero. It counts the latest 200 runs of a trusted history, and reaches
// further back only as far as the latest such failure.
func FlakeRate(h evidence.History, mainBranch string, signature evidence.Signature) Rate {
	wanted := func(o evidence.Observation) bool {
		return o.Failed() && (signature.Loose == "" || failedAlike(o, signature))
	}
	latest := len(h) - 1
	for latest >= 0 && !wanted(h[latest]) {
		latest--
	}
	if latest < 0 {
		return Rate{}
	}
	h = h[min(max(len(h)-window, 0), latest):]
	r := Rate{Runs: len(h), Since: h[0].Run.Time}
	r.Flakes = max(len(keep(Track{History: h}.Flaked(mainBranch), wanted)), 1)
	for _, o := range slices.Backward(keep(Proved(h), wanted)) {
		r.Proved++
		if code := codeOf(o); !slices.Contains(r.Proofs, code) {
			r.Proofs = append(r.Proofs, code)
		}
	}
	return r
}

// codeOf is equal for runs that are known to have tested the same code.
func codeOf(o evidence.Observation) string {
	if o.Run.Commit != "" {
		return o.Run.Commit
	}
	return "run " + o.Run.ID
}

const (
	// UnknownRate stands in for a rate that is unknown.
	UnknownRate = 0.05
	// maxRate is the highest that is believed. One above it comes from a handful of
	// runs, or from a test that is nearer broken than flaky.
	maxRate = 0.5
)

// SureOfFix returns how likely a test that still failed at this rate is to have shown it in so many runs.
func SureOfFix(rate float64, passes int) float64 { return ChanceToFail(min(rate, maxRate), passes) }

// PassesNeeded returns how many passes in a row make a fix 95% certain: a test that
// still failed at this rate would get so far at most one time in twenty.
func PassesNeeded(rate float64) int {
	if rate <= 0 {
		rate = UnknownRate
	}
	return RunsToFail(min(rate, maxRate), 0.95)
}
