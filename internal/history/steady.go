package history

import (
	"fmt"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
)

// The thresholds on history. docs/accuracy.md says how they were chosen.
const (
	// MaxNewFailures is the most unfamiliar failures that a flake may have for company.
	MaxNewFailures = 5
	// steadyAttempts is how many failed attempts in one run, with no pass, are too many for a flake.
	steadyAttempts = 4
	// steadyElsewhere is how many failures in a row on other branches show a test to be broken there.
	steadyElsewhere = 4
	// mostlyBroken is how many outright failures among the recent runs elsewhere are too many for a flake.
	mostlyBroken = 14
)

// Objection says why this failure cannot be put down to flakiness on the word of
// earlier ones, however familiar it is, or nothing if it can.
func Objection(c *evidence.Case, maxNewFailures int) string {
	s, first := c.Summary, c.Failure().Signature
	otherWay := func(r evidence.Result) bool { return r.Signature.Loose != first.Loose }
	switch {
	case s.Streak > 0:
		return fmt.Sprintf("It has now failed in %d runs in a row on this branch.", s.Streak+1)
	case s.FailedAttempts >= steadyAttempts:
		return fmt.Sprintf("It failed all %d attempts in this run.", s.FailedAttempts)
	case slices.ContainsFunc(c.Failures(), otherWay):
		return "It failed in another way when it was tried again."
	case s.ElsewhereStreak >= steadyElsewhere:
		return fmt.Sprintf("It failed in all of its last %d runs elsewhere too.", s.ElsewhereStreak)
	case s.RecentFailures >= mostlyBroken:
		return fmt.Sprintf("It failed in %d of its last %d runs elsewhere, which is too steady for a flake.",
			s.RecentFailures, s.RecentRuns)
	case c.Company.New > maxNewFailures:
		return fmt.Sprintf("%d of this run's %d failures are new, so it may be part of the same breakage.",
			c.Company.New, c.Company.Failed)
	}
	return ""
}
