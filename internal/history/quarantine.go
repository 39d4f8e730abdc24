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
	// Signature is the failure's exact one, and FlakeRate the share of runs that had it.
	Signature string
	FlakeRate float64
	// LastRun is the ID of the latest run that they knew of, and LastTime its time.
	LastRun  string
	LastTime time.Time
}

// runOf returns the length at which an unbroken run of events, each of the given chance, is as rare as limit.
func runOf(chance, limit float64) int { return int(math.Ceil(math.Log(limit) / math.Log(chance))) }

// A streak is steady when the approved rate would give it less than one time in a
// hundred, but never under minStreak runs, and always by maxStreak.
const (
	streakChance = 0.01
	minStreak    = 3
	maxStreak    = 5
)

// A regression can also leave some passes. Within the last maxWindow runs, it
// shows as failures in at least half of some stretch, too many for the approved rate.
const (
	maxWindow    = 30
	windowChance = 0.0001
)

func steadyStreak(rate float64) int {
	return min(max(runOf(believed(rate), streakChance), minStreak), maxStreak)
}

func believed(rate float64) float64 { return min(max(rate, defaultRate), maxRate) }

// SteadyWithin says how one run's attempts failed too steadily for q, or returns "".
func SteadyWithin(o evidence.Observation, q Approval) string {
	failures := 0
	for _, a := range o.Attempts {
		if a.Outcome == evidence.Fail {
			failures++
		}
	}
	// The first failure is given: it is the reason for looking.
	if o.Passed() || failures-1 < steadyStreak(q.FlakeRate) {
		return ""
	}
	return fmt.Sprintf("all %d attempts in this run failed", failures)
}

// Steady says how the runs of h, which ends with the present one, failed far more
// steadily than when q was approved, or returns "". Only runs in which the test
// never passed count as failing. A streak may mix signatures, as a regression can.
func Steady(h evidence.History, q Approval) string {
	rate, unknown := believed(q.FlakeRate), unknownToApprover(h, q)
	failures, same := 0, 0
	for n := 1; n <= min(len(h), maxWindow); n++ {
		if o := h[len(h)-n]; outright(o) {
			failures++
			if failedSo(o, q.Signature) {
				same++
			}
		} else if n == 1 {
			return ""
		}
		switch {
		case failures == n && (n >= maxStreak || n <= unknown && n >= steadyStreak(rate)):
			return fmt.Sprintf("the last %d runs all failed", n)
		case failures < n && n <= unknown && 2*same >= n && atLeast(same, n, rate) < windowChance:
			return fmt.Sprintf("%d of the last %d runs failed", same, n)
		}
	}
	return ""
}

// unknownToApprover counts the runs at the end of h that came after the evidence
// for q. The earlier ones are part of what was approved.
func unknownToApprover(h evidence.History, q Approval) int {
	for i, o := range slices.Backward(h[:max(len(h)-1, 0)]) {
		if o.Run.ID == q.LastRun || o.Run.Time.Before(q.LastTime) {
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

// TurnedSteady says how the failure has turned steady, if it has, and whether the main
// branch's own runs show it. Anything less blocks this run, but leaves the
// quarantine to others: one broken branch must not end it for all.
func TurnedSteady(c *evidence.Case, h evidence.History, q Approval) (how string, onMain bool) {
	current := c.Current()
	isMain := func(branch string) bool { return IsMain(branch, c.MainBranch) }
	view := func(keep func(branch string) bool) evidence.History {
		var kept evidence.History
		for _, o := range h {
			// A fork's runs prove nothing about others, but do count against the fork.
			counts := !o.Run.Untrusted || c.Run.Untrusted && o.Run.Branch == c.Run.Branch
			if o.Run.ID != c.Run.ID && counts && keep(o.Run.Branch) {
				kept = append(kept, o)
			}
		}
		return append(kept, current)
	}
	own := view(func(branch string) bool { return branch == c.Run.Branch })
	if how = Steady(own, q); how != "" {
		if c.Run.Branch != "" {
			how += " on " + text.Line(c.Run.Branch, 200)
		}
		return how, isMain(c.Run.Branch) && !c.Run.Untrusted
	}
	if how = Steady(view(isMain), q); how != "" {
		return how + ", counting the main branch's and this one", false
	}
	if how = Steady(view(func(string) bool { return true }), q); how != "" {
		return how + " across branches", false
	}
	return SteadyWithin(current, q), false
}
