package history

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Approval is what a person knew of a failure when they approved its quarantine.
type Approval struct {
	// Signature is that of the attempt in hand, and FlakeRate the share of runs that had one alike.
	Signature evidence.Signature
	FlakeRate float64
	// LastRun is the ID of the latest run that they knew of, and LastTime its time.
	LastRun  string
	LastTime time.Time
}

// TurnedSteady says how a quarantined failure has turned steady, if it has, and whether
// the main branch's own runs show it. It goes by h, which may hold untrusted runs.
func TurnedSteady(c *evidence.Case, h evidence.History, approval Approval) (how string, onMain bool) {
	s := c.Summary
	if !outright(c.Current()) {
		return "", false
	}
	// among looks at the runs of some branches, and then this one.
	among := func(limit int, wanted func(branch string) bool) string {
		runs := keep(h, func(o evidence.Observation) bool {
			// A fork's runs prove nothing about others, but do count against the fork.
			counts := !o.Run.Untrusted || c.Run.Untrusted && o.Run.Branch == c.Run.Branch
			return counts && o.Run.ID != c.Run.ID && wanted(o.Run.Branch)
		})
		return tooSteady(append(runs, c.Current()), limit, approval)
	}
	isMain := func(branch string) bool { return IsMain(branch, c.MainBranch) }
	if s.OnMain {
		how = among(steadyRuns, isMain)
	} else {
		how = among(steadyOnBranch, func(branch string) bool { return branch == c.Run.Branch })
	}
	if how == "" && s.Steady { // A setting can make the limit lower, but never higher.
		how = fmt.Sprintf("the %s all failed", text.Last(s.Streak+1, "run"))
	}
	if how != "" {
		if c.Run.Branch != "" {
			how += " on " + text.Line(c.Run.Branch, 200)
		}
		return how, s.OnMain && !c.Run.Untrusted
	}
	if how := among(steadyRuns, isMain); how != "" {
		return how + ", counting the main branch's and this one", false
	}
	if how := among(steadyRuns, func(string) bool { return true }); how != "" {
		return how + " across branches", false
	}
	if s.FailedAttempts >= steadyAttempts && !s.Passed && !OrderIsOld(c) { // Retries repeat the order.
		return fmt.Sprintf("all %d attempts in this run failed", s.FailedAttempts), false
	}
	return "", false
}

// steadyOnBranch is how many outright failures in a row are too many for a quarantine off the main
// branch. A change is suspect as the main branch is not, and its author is there to run it again.
const steadyOnBranch = 2

// recentHistory is how old a test's latest run may be. Past it, runs may have gone unrecorded,
// as when a cache is no longer saved, and a streak of failures would never show.
const recentHistory = 14 * 24 * time.Hour

// MissingHistory says why history cannot show whether the case's failure is steady, or nothing if it can.
func MissingHistory(c *evidence.Case, h evidence.History) string {
	earlier := keep(h, func(o evidence.Observation) bool { return !o.Run.Untrusted && o.Run.ID != c.Run.ID })
	if len(earlier) == 0 {
		return "the history has no earlier run of this test"
	}
	latest := earlier[len(earlier)-1].Run.Time
	if c.Run.Time.Sub(latest) > recentHistory {
		return "the history has no run of this test since " + latest.Format(time.DateOnly)
	}
	return ""
}

// A regression can leave some passes. Within the last longestStretch runs, it shows as
// failures in at least half of some stretch, which the approved rate all but rules out.
const (
	longestStretch = 30
	stretchChance  = 0.0001
)

// tooSteady says how h, which ends with an outright failure, is too steady for the
// flake that was approved, or returns "". A streak may mix signatures, as a regression can.
func tooSteady(h evidence.History, limit int, approval Approval) string {
	if len(failingEnd(h)) >= limit {
		return fmt.Sprintf("the last %d runs all failed", limit)
	}
	rate := min(max(approval.FlakeRate, UnknownRate), maxRate)
	same := 0
	for n := 1; n <= min(unknownToApprover(h, approval), longestStretch); n++ {
		if o := h[len(h)-n]; outright(o) && failedAlike(o, approval.Signature) {
			same++
		}
		if 2*same >= n && atLeast(same, n, rate) < stretchChance {
			return fmt.Sprintf("%d of the last %d runs failed", same, n)
		}
	}
	return ""
}

// unknownToApprover counts the runs at the end of h that came after the evidence
// for the approval. The earlier ones are part of what was approved.
func unknownToApprover(h evidence.History, approval Approval) int {
	for i, o := range slices.Backward(h[:len(h)-1]) {
		if o.Run.ID == approval.LastRun || o.Run.Time.Before(approval.LastTime) {
			return len(h) - 1 - i
		}
	}
	return len(h)
}

// atLeast is the chance of k or more failures in n runs.
func atLeast(k, n int, rate float64) float64 {
	sum, term := 0.0, math.Pow(rate, float64(n))
	for i := n; i >= k; i-- {
		sum += term
		term *= float64(i) / float64(n-i+1) * (1 - rate) / rate
	}
	return sum
}
