package history

import (
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

// recentRuns is how many of the latest runs elsewhere show how the test is doing now.
const recentRuns = 20

func summarize(c *evidence.Case, options Options) evidence.Summary {
	now := Observe(c.Attempts)
	s := evidence.Summary{
		FailedAttempts: failedAttempts(c),
		Passed:         now.Passed(),
		PassedOnRetry:  PassedOnRetry(now),
		PassedNarrowed: passedNarrowed(now),
		PassedAlone:    passedAlone(now),
		OnMain:         IsMain(c.Run.Branch, c.MainBranch),
	}
	others := elsewhere(c)
	here := commitsOf(c.History, c.Run.Commit)[c.Run.Commit]
	s.CommitPasses, s.CommitFailures = here.passes, here.failures
	countMain(&s, c)
	countElsewhere(&s, c, others)
	weighRecoveries(&s, c, recoveriesOf(c, c.History))

	own := failingEnd(keep(c.History, func(o evidence.Observation) bool { return sameBranch(c, o) }))
	s.Streak = len(own)
	if len(own) > 0 && len(others) > 0 {
		latest := others[len(others)-1]
		s.PassingElsewhere = latest.Passed() && latest.Run.Time.After(own[0].Run.Time)
	}
	for _, o := range c.History {
		if isOwn(c, o) && o.Failed() {
			s.OwnFailures++
		}
	}
	weighSteadiness(&s, here, options)
	return s
}

// failedAttempts does not take the tests that one failed set-up lost for so many attempts.
func failedAttempts(c *evidence.Case) (most int) {
	byTest := map[evidence.Test]int{}
	for _, r := range c.Failures() {
		test, _ := symptom.LostTest(&r)
		byTest[test]++
		most = max(most, byTest[test])
	}
	return most
}

func sameCommit(c *evidence.Case, o evidence.Observation) bool {
	return c.Run.Commit != "" && o.Run.Commit == c.Run.Commit
}

func sameBranch(c *evidence.Case, o evidence.Observation) bool {
	bothMain := IsMain(o.Run.Branch, c.MainBranch) && IsMain(c.Run.Branch, c.MainBranch)
	return bothMain || o.Run.Branch == c.Run.Branch
}

// isOwn reports whether the run is of the change under test: of its commit or, off main, of its branch.
func isOwn(c *evidence.Case, o evidence.Observation) bool {
	return sameCommit(c, o) || o.Run.Branch == c.Run.Branch && !IsMain(o.Run.Branch, c.MainBranch)
}

// elsewhere returns the history that is not this change's own.
func elsewhere(c *evidence.Case) evidence.History {
	return keep(c.History, func(o evidence.Observation) bool { return !isOwn(c, o) })
}

// failingEnd returns the outright failures in a row that end h.
func failingEnd(h evidence.History) evidence.History {
	start := len(h)
	for start > 0 && outright(h[start-1]) {
		start--
	}
	return h[start:]
}

func countMain(s *evidence.Summary, c *evidence.Case) {
	main := OfMain(c.History, c.MainBranch)
	for _, o := range main {
		if o.Passed() {
			s.LastMainPass = o.Run
			s.PassedAtBase = s.PassedAtBase || o.Run.ID == BaseRunID(c.Run.ID) && !o.Failed()
		}
	}
	if failing := failingEnd(main); len(failing) > 0 {
		s.MainStreak, s.FirstMainFailure = len(failing), failing[0].Run
		s.MainFailsAlike = failedAlike(failing[len(failing)-1], c.Failure().Signature)
	}
}

func countElsewhere(s *evidence.Summary, c *evidence.Case, others evidence.History) {
	s.Runs, s.RecentRuns = len(others), min(len(others), recentRuns)
	s.ElsewhereStreak = len(failingEnd(others))
	signature := c.Failure().Signature
	for i, o := range others {
		if !o.Failed() {
			continue
		}
		s.Failures++
		if failedAlike(o, signature) {
			s.Alike++
		}
		if !o.Passed() && i >= len(others)-recentRuns {
			s.RecentFailures++
		}
	}
}

// soundRuns counts the runs of h elsewhere with no failure, since the main branch last had one.
// The case's history is the fresh part of h.
func soundRuns(c *evidence.Case, h evidence.History) int {
	sound, fresh := 0, c.History
	isCached := func(a evidence.Attempt) bool {
		return a.Outcome == evidence.Pass && (a.Cached || isDated(a.Report))
	}
	for _, o := range h {
		isFresh := len(fresh) > 0 && fresh[0].Run == o.Run
		if isFresh {
			fresh = fresh[1:]
		}
		counts := isFresh || !o.Failed() && slices.ContainsFunc(o.Attempts, isCached)
		switch {
		case !counts || isOwn(c, o):
		case !o.Failed():
			sound++
		case IsMain(o.Run.Branch, c.MainBranch): // What another branch breaks is its own affair.
			sound = 0
		}
	}
	return sound
}

// SeenBefore reports whether the test has failed in that way apart from this change.
// On main, one other branch that failed so does not count: it may be this very
// change before it was merged.
func SeenBefore(c *evidence.Case, signature evidence.Signature) bool {
	branches := map[string]bool{}
	for _, o := range elsewhere(c) {
		if !failedAlike(o, signature) {
			continue
		}
		branches[o.Run.Branch] = true
		if IsMain(o.Run.Branch, c.MainBranch) || !c.Summary.OnMain || len(branches) > 1 {
			return true
		}
	}
	return false
}
