package history

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

// When failure is too steady for a flake. docs/accuracy.md says how these were chosen.
const (
	// steadyRuns is how many outright failures in a row are steady, wherever they are
	// counted: on a branch, on a commit, or across branches.
	steadyRuns = 3
	// steadyAttempts is how many failed attempts in one run, with no pass, are.
	steadyAttempts = 4
	// mostlyBroken is how many outright failures among the recent runs elsewhere are.
	mostlyBroken = 14
	// maxNewFailures is the most unfamiliar failures that a flake may have for company.
	maxNewFailures = 5
)

// MostNewFailures is how many unfamiliar failures a run may have for a familiar one to stand apart from them.
func (o Options) MostNewFailures() int { return cmp.Or(o.MaxNewFailures, maxNewFailures) }

func (o Options) steadyRuns() int { return cmp.Or(o.SteadyRuns, steadyRuns) }

// weighSteadiness sets what the streaks mean. Each counts this run, which fails too.
func weighSteadiness(s *evidence.Summary, here commit, options Options) {
	limit := options.steadyRuns()
	s.Steady = s.Streak+1 >= limit
	s.SteadyOnMain = s.MainStreak+1 >= limit && s.MainFailsAlike
	here.failures++
	// Some flakes last through every retry, so one run shows it only on a commit with a clean record.
	allAttempts := s.FailedAttempts >= steadyAttempts && here.passes >= limit && here.lapses == 0 && !s.Familiar
	s.BrokenOutside = !s.Passed && (here.brokenOutside(limit) || allAttempts)
	s.ProvedOnCommit = here.stillProves(limit) && !s.BrokenOutside
}

// objection says why this failure cannot be put down to flakiness on the word of
// earlier ones, however familiar it is, or nothing if it can.
func objection(c *evidence.Case, options Options) string {
	s, first := c.Summary, c.Failure().Signature
	otherWay := func(r evidence.Result) bool { return r.Signature.Loose != first.Loose }
	switch {
	case s.Steady, s.Streak > 0 && !s.OnMain && !s.ProvedOnBranch: // A flake can come twice, but a change is suspect.
		return fmt.Sprintf("It has now failed in %d runs in a row on this branch.", s.Streak+1)
	case s.FailedAttempts >= steadyAttempts:
		return fmt.Sprintf("It failed all %d attempts in this run.", s.FailedAttempts)
	case slices.ContainsFunc(c.Failures(), otherWay):
		return "It failed in another way when it was tried again."
	case s.ElsewhereStreak+1 >= options.steadyRuns():
		return fmt.Sprintf("It failed in its %s elsewhere too.", text.Last(s.ElsewhereStreak, "run"))
	case s.RecentFailures >= mostlyBroken:
		return fmt.Sprintf("It failed in %d of its last %d runs elsewhere, which is too steady for a flake.",
			s.RecentFailures, s.RecentRuns)
	case c.Company.New > options.MostNewFailures():
		return fmt.Sprintf("%d of this run's %d failures are new, so it may be part of the same breakage.",
			c.Company.New, c.Company.Failed)
	}
	return ""
}
