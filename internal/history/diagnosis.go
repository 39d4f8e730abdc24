package history

import (
	"cmp"
	"fmt"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Blame tells a defect that is already on the main branch from one that this
// change brought. The cause is empty when history cannot say.
func (s *Summary) Blame(c *evidence.Case) (cause evidence.Cause, reason string) {
	if n := len(s.MainStreak); n > 0 {
		first, last := s.MainStreak[0].Run, s.MainStreak[n-1]
		failure, _ := last.Failure()
		signature := c.Failure().Signature
		if signature != failure.Signature && !FailedAlike(last, signature) {
			return "", fmt.Sprintf("It also failed in the %s of the main branch, but in another way.", text.Last(n, "run"))
		}
		if !s.OnMain || first.Commit != c.Run.Commit {
			return evidence.AlreadyBroken, fmt.Sprintf("Already broken on main: it failed in the %s there, %s.", text.Last(n, "run"), s.breakingRange(first))
		}
	}
	switch {
	case s.LastMainPass == nil || s.CommitPasses > 0:
		return "", ""
	case s.OnMain:
		return evidence.Regression, fmt.Sprintf("Broken by this change: it passed on main at %s.", Place(s.LastMainPass))
	}
	return evidence.Regression, fmt.Sprintf("Broken by this change: it passed in the latest run of the main branch, at %s.", Place(s.LastMainPass))
}

func (s *Summary) breakingRange(firstFailure *evidence.RunInfo) string {
	if s.LastMainPass == nil || s.LastMainPass.Commit == "" || firstFailure.Commit == "" || s.LastMainPass.Commit == firstFailure.Commit {
		return "starting at " + Place(firstFailure)
	}
	return fmt.Sprintf("and broke in %s..%s", text.ShortCommit(s.LastMainPass.Commit), text.ShortCommit(firstFailure.Commit))
}

// Place names a run by its commit, or else by its ID.
func Place(run *evidence.RunInfo) string {
	return cmp.Or(text.ShortCommit(run.Commit), "run "+run.ID)
}

// Record sums the history up in a sentence.
func (s *Summary) Record() string {
	where := "on other branches"
	if s.OnMain {
		where = "of other commits"
	}
	switch {
	case len(s.Elsewhere) == 0 && s.OwnFailures == 0 && s.OnMain:
		return "The test has no history yet."
	case len(s.Elsewhere) == 0:
		return "The test has no earlier runs " + where + "."
	case s.Failures == 0:
		return fmt.Sprintf("It never failed in %s %s.", text.Count(len(s.Elsewhere), "earlier run"), where)
	}
	return fmt.Sprintf("In %s %s it failed %s, %d in this way.", text.Count(len(s.Elsewhere), "earlier run"), where, text.Count(s.Failures, "time"), s.Alike)
}

// Recovery returns the judgement that a pass within the case's own run supports, if there was one.
func Recovery(c *evidence.Case) (evidence.Judgement, bool) {
	now := c.Current()
	if !now.Passed() {
		return evidence.Judgement{}, false
	}
	flaky := func(cause evidence.Cause, format string, args ...any) (evidence.Judgement, bool) {
		return evidence.Judgement{Label: evidence.Flaky, Cause: cause, Reasons: []string{fmt.Sprintf(format, args...)}}, true
	}
	failures := 0
	var pass evidence.Attempt
	for _, a := range now.Attempts {
		if a.Outcome == evidence.Fail {
			failures++
		} else if a.Outcome == evidence.Pass && !a.Cached && pass.Outcome == "" {
			pass = a
		}
	}
	failed := text.Count(failures, "attempt")
	switch {
	case now.PassedOnRetry():
		return flaky(evidence.Nondeterminism, "It failed %s, then passed on a plain retry of the same code.", failed)
	case pass.Stage == evidence.StageLater:
		return flaky(evidence.Time, "It failed %s, then passed at a later time, which points at the clock but is no plain retry.", failed)
	case pass.Stage == evidence.StageElsewhere:
		return flaky(evidence.SharedState, "It failed %s, then passed on another host (%s), which points at test order or the host's state but is no plain retry.", failed, cmp.Or(pass.Host, "unnamed"))
	}
	return flaky("", "It failed %s and also passed in this run, but not on a plain retry: the pass came first, or from another report or host.", failed)
}

// Recoveries sums the sightings up in a sentence, or in nothing if there are none.
func (s *Summary) Recoveries() string {
	if len(s.Sightings) == 0 {
		return ""
	}
	last := s.Sightings[len(s.Sightings)-1].Run
	return fmt.Sprintf("Apart from this change, it failed in this way and recovered %s in %s (%d with a pass on the same commit), most recently in run %s on %s.",
		text.Count(len(s.Sightings), "time"), text.Count(len(s.Elsewhere), "run"), s.Proven(), last.ID, last.Time.Format(time.DateOnly))
}

// SameCommit says that the test passed on this commit in another run, or nothing if it did not.
func (s *Summary) SameCommit() string {
	if s.CommitPasses == 0 {
		return ""
	}
	return fmt.Sprintf("It passed on this very commit in %s.", text.Count(s.CommitPasses, "earlier run"))
}
