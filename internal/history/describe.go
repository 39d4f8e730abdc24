package history

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

// place names a run by its commit, or else by its ID.
func place(run *evidence.RunInfo) string {
	return cmp.Or(text.ShortCommit(run.Commit), "run "+run.ID)
}

// DescribeRecord sums the history up in a sentence.
func DescribeRecord(s evidence.Summary) string {
	where := "on other branches"
	if s.OnMain {
		where = "of other commits"
	}
	runs := text.Count(s.Runs, "earlier run")
	switch {
	case s.Runs == 0 && s.OwnFailures == 0 && s.OnMain:
		return "The test has no history yet."
	case s.Runs == 0:
		return "The test has no earlier runs " + where + "."
	case s.Failures == 0:
		return fmt.Sprintf("It never failed in %s %s.", runs, where)
	}
	return fmt.Sprintf("In %s %s it failed %s, %d in this way.", runs, where, text.Count(s.Failures, "time"), s.Alike)
}

// DescribePass says what a pass in the case's own run points at, or nothing if there was none.
func DescribePass(c *evidence.Case) (cause evidence.Cause, reason string) {
	if !c.Summary.Passed {
		return "", ""
	}
	pass := c.Attempts[slices.IndexFunc(c.Attempts, func(r evidence.Result) bool {
		return r.Outcome == evidence.Pass && !r.Cached && (r.Repeat == "" || r.Repeat == evidence.Sample)
	})]
	failed := "It failed " + text.Count(c.Summary.FailedAttempts, "attempt")
	switch {
	case c.Summary.PassedOnRetry:
		return evidence.Nondeterminism, failed + ", then passed on a plain retry of the same code."
	case pass.Repeat == evidence.Sample:
		return "", failed + " and also passed, among repeats that were asked for beforehand. Those are samples, not retries."
	case pass.Stage == evidence.StageLater:
		return evidence.Time, failed + ", then passed at a later time, which points at the clock but is no plain retry."
	case pass.Stage == evidence.StageElsewhere:
		return evidence.SharedState, fmt.Sprintf("%s, then passed on another host (%s), "+
			"which points at test order or the host's state but is no plain retry.", failed, cmp.Or(pass.Host, "unnamed"))
	}
	return "", failed + " and also passed in this run, but not on a plain retry: " +
		"the pass came first, or from another report or host."
}

// DescribeRecoveries sums the recoveries up in a sentence, or in nothing if there are none.
func DescribeRecoveries(s evidence.Summary) string {
	if s.LastRecovery == nil {
		return ""
	}
	return fmt.Sprintf("Apart from this change, it failed in this way and recovered %s "+
		"(%d with a pass on the same commit), most recently in run %s on %s.",
		text.Count(s.Recoveries, "time"), s.Proved, s.LastRecovery.ID, s.LastRecovery.Time.Format(time.DateOnly))
}

// DescribeCommit says that the test passed on this commit in another run, or nothing if it did not.
func DescribeCommit(s evidence.Summary) string {
	if s.CommitPasses == 0 {
		return ""
	}
	return fmt.Sprintf("It passed on this very commit in %s.", text.Count(s.CommitPasses, "earlier run"))
}

// DescribeOutsideChange says that the test began to fail while its commit stayed the same.
func DescribeOutsideChange(s evidence.Summary) string {
	return fmt.Sprintf("It passed on this very commit in %s, and has now failed on it %d times in a row. "+
		"The code is the same, so something outside the repository changed.",
		text.Count(s.CommitPasses, "earlier run"), s.CommitFailures+s.FailedAttempts)
}

// DescribeChangePoint says when a test on the main branch went from sound, or
// from flaky, to broken. It says nothing on another branch, or if history does not show when.
func DescribeChangePoint(c *evidence.Case) string {
	if !c.Summary.OnMain {
		return ""
	}
	point, found := FindChangePoint(append(OfMain(c.History, c.MainBranch), c.Current()))
	if !found {
		return ""
	}
	return fmt.Sprintf("Its failure rate went from %.0f%% to %.0f%% between %s and %s.",
		100*point.RateBefore, 100*point.RateAfter, place(point.Before), place(point.After))
}
