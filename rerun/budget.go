package rerun

import (
	"fmt"
	"time"
)

const (
	// leastBudget is the default budget of a short suite.
	leastBudget = 10 * time.Minute
	// budgetRuns is how many runs of the whole command the default budget holds.
	budgetRuns = 3
)

// budget is the time for all reruns together.
type budget struct {
	total time.Duration
	end   time.Time
	// whole is how long the whole command last took.
	whole time.Duration
	// cutShort is set if a deadline leaves less than the budget, so that a larger one would not help.
	cutShort bool
}

// newBudget starts now. With none given, any suite has room for its whole retries.
func newBudget(given time.Duration, deadline time.Time, first *outcome) budget {
	b := budget{total: given, whole: first.took}
	if given == 0 {
		b.total = max(leastBudget, budgetRuns*withMargin(first.took+first.cachedTime())).Round(time.Second)
	}
	b.end = time.Now().Add(b.total)
	if !deadline.IsZero() && deadline.Before(b.end) {
		b.end, b.total, b.cutShort = deadline, rounded(max(time.Until(deadline), 0)), true
	}
	return b
}

// withMargin allows for a run that is slower than the last.
func withMargin(d time.Duration) time.Duration { return d + d/10 }

// scope returns the most that a rerun has time for.
func (b budget) scope() Scope {
	if time.Until(b.end) >= withMargin(b.whole) {
		return All
	}
	return Suites
}

// shortfall says why there is no whole retry, and what would allow one.
func (b budget) shortfall() string {
	const note = "The whole command takes %s, and %s of the budget of %s was left. " +
		"A retry of the whole command would be proof: %s."
	left := max(time.Until(b.end), 0)
	enough := (b.total - left + budgetRuns*withMargin(b.whole)).Truncate(time.Second) + time.Second
	remedy := b.remedy(fmt.Sprintf("a --budget of %s or more", enough))
	return fmt.Sprintf(note, rounded(b.whole), rounded(left), b.total, remedy)
}

// remedy says how to get more time, given the budget that would do.
func (b budget) remedy(larger string) string {
	if b.cutShort {
		return "give the tests a longer time limit"
	}
	return "give " + larger
}

func rounded(d time.Duration) time.Duration {
	if d < 10*time.Second {
		return d.Round(10 * time.Millisecond)
	}
	return d.Round(time.Second)
}
