package history

import (
	"fmt"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Finding is what shows a failure to be a defect, and whose it is.
type Finding struct {
	// Cause is empty if nothing tells whose it is, and always for an unproven one.
	Cause     evidence.Cause
	Certainty evidence.Certainty
	// Reason may be empty.
	Reason string
}

// BaseRunID returns the ID under which a run's failing tests are tried at its merge base.
func BaseRunID(run string) string { return run + "-merge-base" }

// Blame returns the evidence that a failure with no pass is a defect: of the main
// branch, of this change, or of either. That it has no other explanation is none.
func Blame(c *evidence.Case) Finding {
	onMain := BrokenOnMain(c)
	if onMain.Cause != "" {
		return onMain
	}
	if certainty, reason := regression(c); reason != "" {
		return Finding{evidence.Regression, certainty, "Broken by this change: " + reason + "."}
	}
	if s := c.Summary; s.Steady || s.SteadyOnMain || failedEveryAttempt(s) {
		return Finding{Certainty: evidence.Likely, Reason: onMain.Reason}
	}
	return Finding{Certainty: evidence.Unproven, Reason: onMain.Reason}
}

// BrokenOnMain says how the test was failing on the main branch before this change, if it was.
func BrokenOnMain(c *evidence.Case) Finding {
	s := c.Summary
	if !mainFailsToo(c) {
		return Finding{}
	}
	runs := text.Last(s.MainStreak, "run")
	switch {
	case !s.MainFailsAlike && !bothUnsigned(c):
		return Finding{Reason: fmt.Sprintf("It also failed in the %s of the main branch, but in another way.", runs)}
	case s.Familiar && !s.SteadyOnMain: // A flake can come twice.
		return Finding{Reason: fmt.Sprintf("It also failed in the %s of the main branch.", runs)}
	}
	where := breakingRange(s.LastMainPass, s.FirstMainFailure)
	reason := fmt.Sprintf("Already broken on main: it failed in the %s there, %s.", runs, where)
	return Finding{evidence.AlreadyBroken, evidence.Likely, reason}
}

// mainFailsToo reports whether the main branch is failing apart from this change.
func mainFailsToo(c *evidence.Case) bool {
	s := c.Summary
	return s.MainStreak > 0 && (!s.OnMain || c.Run.Commit == "" || s.FirstMainFailure.Commit != c.Run.Commit)
}

// bothUnsigned reports whether neither this failure nor the main branch's latest says enough to tell them apart.
func bothUnsigned(c *evidence.Case) bool {
	main := OfMain(c.History, c.MainBranch)
	there, _ := main[len(main)-1].Failure()
	return there.Signature == evidence.Signature{} && c.Failure().Signature == evidence.Signature{}
}

func breakingRange(lastPass, firstFailure *evidence.RunInfo) string {
	switch {
	case lastPass == nil || lastPass.Commit == "" || firstFailure.Commit == "":
		return "starting at " + place(firstFailure)
	case lastPass.Commit == firstFailure.Commit:
		return "starting at " + place(firstFailure) + ", which had passed before, so something outside the repository changed"
	}
	return fmt.Sprintf("and broke in %s..%s", text.ShortCommit(lastPass.Commit), text.ShortCommit(firstFailure.Commit))
}

// failedEveryAttempt reports whether this run alone shows a streak.
func failedEveryAttempt(s evidence.Summary) bool { return s.FailedAttempts >= steadyRuns }

// regression returns what ties the failure to this change, as the rest of a sentence, or nothing.
func regression(c *evidence.Case) (evidence.Certainty, string) {
	const atBase = ", and passed just now at the merge base"
	s := c.Summary
	attempts := fmt.Sprintf("it failed all %d attempts here", s.FailedAttempts)
	switch {
	case s.CommitPasses > 0:
		return "", ""
	case s.PassedAtBase && failedEveryAttempt(s):
		return evidence.Proved, attempts + atBase
	case s.PassedAtBase && s.FailedAttempts > 1 && !s.Familiar:
		return evidence.Likely, attempts + atBase
	case onlyProse(c.Run.ChangedFiles):
		return "", ""
	}
	isNew := s.Alike == 0 && s.Recoveries == 0 || s.Relanded
	if files := symptom.Implicated(c.Failure(), c.Run.ChangedFiles); isNew && len(files) > 0 {
		return evidence.Likely, "this failure is new, and comes from code that it touches (" + text.Some(files) + ")"
	}
	sound := soundElsewhere(c)
	switch {
	case sound == "":
		return "", ""
	case s.Steady, s.Streak > 0 && !s.Familiar:
		return evidence.Likely, fmt.Sprintf("it failed %d runs in a row here, and %s", s.Streak+1, sound)
	case failedEveryAttempt(s) && !s.Familiar:
		return evidence.Likely, attempts + ", and " + sound
	case isNew && isBreakage(c):
		return evidence.Likely, fmt.Sprintf("%d tests failed in a new way at once, and this one %s", c.Company.New, sound)
	}
	return "", ""
}

// soundElsewhere says where the test passes without this change, or nothing if it is not known to.
func soundElsewhere(c *evidence.Case) string {
	switch s := c.Summary; {
	case mainFailsToo(c):
		return ""
	case s.LastMainPass != nil && s.OnMain:
		return "passed on main at " + place(s.LastMainPass)
	case s.LastMainPass != nil:
		return "passed in the latest run of the main branch, at " + place(s.LastMainPass)
	case s.PassingElsewhere:
		return "has passed on another branch meanwhile"
	}
	return ""
}

// isBreakage reports whether too many failures are new for chance. A troubled machine brings
// down several unsteady tests at once too, so for one that has ever failed it takes a crowd.
func isBreakage(c *evidence.Case) bool {
	return c.Company.New > crowd || c.Company.New > maxNewFailures && c.Summary.Failures == 0
}

func onlyProse(files []string) bool { return len(files) > 0 && !slices.ContainsFunc(files, isCode) }
