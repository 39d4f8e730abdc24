// Package scorer holds exact statistics over test history: the flake score, the
// rules that settle clear cases, change points and the impact ranking. It is
// pure, so the same history always gives the same answer.
package scorer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
)

// Rules is the default scorer: a short list of rules, of which the first that
// applies settles the case. If none does, it abstains. Its zero value has the
// default thresholds.
type Rules struct {
	// MaxNewFailures is the most unfamiliar failures that a run may have for a
	// familiar one among them to be called flaky. The default is 5.
	MaxNewFailures int
	// SteadyRuns is how many outright failures in a row, this run's included, make
	// a test broken. The default is 3.
	SteadyRuns int
}

// Score implements flakewarden.Scorer.
func (r Rules) Score(c *evidence.Case) evidence.Score {
	r.MaxNewFailures, r.SteadyRuns = cmp.Or(r.MaxNewFailures, history.MaxNewFailures), cmp.Or(r.SteadyRuns, 3)
	s := history.Of(c)
	score := flakeScore(c, &s)
	// Statistics cannot weigh a word from the runner, or from other branches, about the environment.
	if c.Testimony == nil && !history.Widespread(c.Company) {
		score.Judgement = r.settle(c, &s)
	}
	return score
}

func (r Rules) settle(c *evidence.Case, s *history.Summary) evidence.Judgement {
	if j, ok := history.Recovery(c); ok {
		return j
	}
	judge := func(label evidence.Label, reasons ...string) evidence.Judgement {
		return evidence.Judgement{Label: label, Reasons: reasons}
	}
	streak := len(s.Streak) + 1
	switch {
	case s.CommitPasses > 0 && s.CommitFailures+1 < r.SteadyRuns:
		return judge(evidence.Flaky, s.SameCommit(), s.Recoveries())
	case streak >= r.SteadyRuns:
		return judge(evidence.RealDefect, fmt.Sprintf("It has failed in %d runs in a row on this branch, with no pass in between.", streak), changePoint(c, s))
	case !s.OnMain && len(s.MainStreak) >= r.SteadyRuns && history.FailedAlike(s.MainStreak[len(s.MainStreak)-1], c.Failure().Signature):
		return judge(evidence.RealDefect, "It fails in this way on the main branch too, and steadily.")
	case s.Familiar() && s.Objection(c, r.MaxNewFailures) == "":
		return judge(evidence.Flaky, s.Recoveries(), "It was not failing on this branch before this run, and is not failing steadily elsewhere.")
	}
	return evidence.Judgement{}
}

// changePoint says when a test on the main branch went from sound, or from flaky, to broken.
func changePoint(c *evidence.Case, s *history.Summary) string {
	if !s.OnMain {
		return ""
	}
	main := slices.DeleteFunc(slices.Clone(c.History), func(o evidence.Observation) bool { return !history.IsMain(o.Run.Branch, c.MainBranch) })
	point, found := history.FindChangePoint(append(main, c.Current()))
	if !found {
		return ""
	}
	return fmt.Sprintf("Its failure rate went from %.0f%% to %.0f%% between %s and %s.",
		100*point.RateBefore, 100*point.RateAfter, history.Place(point.Before), history.Place(point.After))
}
