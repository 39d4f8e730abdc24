package history

import (
	"fmt"

	"github.com/flakewarden/flakewarden/evidence"
)

// The thresholds on history. docs/accuracy.md says how they were chosen.
const (
	// MaxNewFailures is the most unfamiliar failures that a flake may have for company.
	MaxNewFailures = 5
	// weakSightings is how many recoveries on a later commit weigh as much as one on the same commit.
	weakSightings = 2
	// steadyAttempts is how many failed attempts in one run, with no pass, are too many for a flake.
	steadyAttempts = 4
	// steadyElsewhere is how many failures in a row on other branches show a test to be broken there.
	steadyElsewhere = 4
	// A test that failed outright in mostlyBroken of its last recentRuns elsewhere is hardly flaking.
	recentRuns, mostlyBroken = 20, 14
	// widespreadSuites and widespreadBranches are how many must fail alike at once to suggest a shared fault.
	widespreadSuites, widespreadBranches = 3, 3
)

// Proven counts the sightings that had a pass on the same commit.
func (s *Summary) Proven() int {
	n := 0
	for _, sighting := range s.Sightings {
		if sighting.Proven {
			n++
		}
	}
	return n
}

// Familiar reports whether the test is known to fail in this way and get over it.
func (s *Summary) Familiar() bool { return s.Proven() > 0 || len(s.Sightings) >= weakSightings }

// Objection says why this failure cannot be put down to flakiness on the word of
// earlier ones, however familiar it is, or nothing if it can.
func (s *Summary) Objection(c *evidence.Case, maxNewFailures int) string {
	recent := s.Elsewhere[max(len(s.Elsewhere)-recentRuns, 0):]
	failed := 0
	for _, o := range recent {
		if Outright(o) {
			failed++
		}
	}
	attempts, varied := 0, false
	for _, a := range c.Attempts {
		if a.Outcome == evidence.Fail {
			attempts++
			varied = varied || a.Signature.Loose != c.Failure().Signature.Loose
		}
	}
	switch {
	case len(s.Streak) > 0:
		return fmt.Sprintf("It has now failed in %d runs in a row on this branch.", len(s.Streak)+1)
	case attempts >= steadyAttempts:
		return fmt.Sprintf("It failed all %d attempts in this run.", attempts)
	case varied:
		return "It failed in another way when it was tried again."
	case len(s.ElsewhereStreak) >= steadyElsewhere:
		return fmt.Sprintf("It failed in all of its last %d runs elsewhere too.", len(s.ElsewhereStreak))
	case failed >= mostlyBroken:
		return fmt.Sprintf("It failed in %d of its last %d runs elsewhere, which is too steady for a flake.", failed, len(recent))
	case c.Company.New > maxNewFailures:
		return fmt.Sprintf("%d of this run's %d failures are new, so it may be part of the same breakage.", c.Company.New, c.Company.Failed)
	}
	return ""
}

// Widespread reports whether many unrelated tests and branches failed alike at once.
func Widespread(c evidence.Company) bool {
	return c.AlikeSuites >= widespreadSuites && c.AlikeBranches >= widespreadBranches
}
