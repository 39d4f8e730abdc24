package judge

import (
	"fmt"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

// next says what to do about a verdict that has no proposals yet.
func next(f *Failure, v evidence.Verdict) string {
	switch {
	case !v.Blocking:
		return "Nothing for this build."
	case v.Unexplained():
		return stepToSettle(f.Case)
	case v.Label == evidence.RealDefect:
		return stepToFix(f.Case, v)
	case f.isUnwanted():
		return `Fix the flake; "flakewarden diagnose" looks for its cause.`
	case v.Cause == evidence.OutsideChange:
		return "Find what changed outside the repository: a dependency that is not pinned, " +
			"a service, the runners or the date."
	case v.Label == evidence.Environment:
		return "Run the job again. If it comes back, tell whoever keeps the runners."
	}
	return "Run the job again."
}

const tryMergeBase = `"flakewarden run --merge-base" tries it without this change.`

// stepToSettle names the cheapest step that would explain the failure.
func stepToSettle(c *evidence.Case) string {
	switch s := c.Summary; {
	case s.PassedNarrowed:
		return `Run the whole command again on this commit, as "flakewarden run" does: a pass shows it to be flaky.`
	case c.Test.Name == "":
		return "Read its error. If that is not about the code, run the job again."
	case !s.OnMain && s.MainStreak > 0:
		return "Run the main branch again, since it fails too. Once that passes, run this job again."
	case !s.OnMain && s.LastMainPass == nil && (s.Streak > 0 || s.FailedAttempts > 1):
		return "Find out whether it fails on the main branch too: " + tryMergeBase
	}
	return `Run it again on this commit, as "flakewarden run" does: a pass shows it to be flaky, ` +
		"and more failures a defect."
}

func stepToFix(c *evidence.Case, v evidence.Verdict) string {
	switch {
	case v.Cause == evidence.AlreadyBroken:
		return "Fix the main branch, or revert what broke it."
	case v.Cause == evidence.DataRace:
		return "Fix the race that the report shows."
	case c.Diagnosis != nil && v.Cause == c.Diagnosis.Cause:
		return c.Diagnosis.Fix
	case v.Cause == evidence.SharedState:
		return `Find the test that leaves state behind for it, as "flakewarden diagnose" does, and have that one clean up.`
	case v.Cause == evidence.Regression && c.Summary.OnMain:
		return "Fix it, or revert the change."
	case c.Summary.OnMain:
		return "Fix it."
	case v.Cause == "" && v.Certainty != evidence.Proved && c.Summary.CommitPasses == 0:
		return "Fix it. It is not known whether this change broke it: " + tryMergeBase
	}
	return "Fix it before merging."
}

// NextWithProposals returns the verdict's next step, with a pointer to its proposals if it has any.
func NextWithProposals(v evidence.Verdict) string {
	what, command := "proposal", "flakewarden review list"
	if v.Label == evidence.RealDefect {
		what = "drafted change"
	}
	switch n := len(v.Proposals); n {
	case 0:
		return v.Next
	case 1:
		command = "flakewarden review show " + v.Proposals[0]
	default:
		what = text.Count(n, what)
	}
	switch {
	case !v.Blocking:
		return fmt.Sprintf("%s To spare later ones, review the %s: %s", v.Next, what, command)
	case v.Label == evidence.RealDefect && !v.Unexplained():
		return fmt.Sprintf("Review the %s: %s", what, command)
	}
	return fmt.Sprintf("%s Or review the %s: %s", v.Next, what, command)
}
