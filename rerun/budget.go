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
}

// newBudget starts now. With none given, any suite has room for its whole retries.
func newBudget(given time.Duration, first *outcome) budget {
	b := budget{total: given, whole: first.took}
	if given == 0 {
		b.total = max(leastBudget, budgetRuns*withMargin(first.took+first.cachedTime())).Round(time.Second)
	}
	b.end = time.Now().Add(b.total)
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
		"A retry of the whole command would be proof: give a --budget of %s or more."
	left := max(time.Until(b.end), 0)
	enough := (b.total - left + budgetRuns*withMargin(b.whole)).Truncate(time.Second) + time.Second
	return fmt.Sprintf(note, rounded(b.whole), rounded(left), b.total, enough)
}

func rounded(d time.Duration) time.Duration {
	if d < 10*time.Second {
		return d.Round(10 * time.Millisecond)
	}
	return d.Round(time.Second)
}
