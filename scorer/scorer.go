// Package scorer holds the default scorer: the flake score, and the rules that settle
// clear cases. It is pure, so the same history always gives the same answer.
package scorer

import (
	"cmp"
	"fmt"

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
	score := flakeScore(c)
	// Statistics cannot weigh a word from the runner, or from other branches, about the environment.
	if c.Testimony == nil && !history.Widespread(c.Company) {
		score.Judgement = r.settle(c)
	}
	return score
}

func (r Rules) settle(c *evidence.Case) evidence.Judgement {
	s := c.Summary
	switch {
	case s.Passed:
		cause, reason := history.DescribePass(c)
		return evidence.Judgement{Label: evidence.Flaky, Cause: cause, Reasons: []string{reason}}
	case s.CommitPasses > 0 && s.CommitFailures+1 < r.SteadyRuns:
		return judgement(evidence.Flaky, history.DescribeCommit(s), history.DescribeRecoveries(s))
	case s.Streak+1 >= r.SteadyRuns:
		return judgement(evidence.RealDefect,
			fmt.Sprintf("It has failed in %d runs in a row on this branch, with no pass in between.", s.Streak+1),
			history.DescribeChangePoint(c))
	case !s.OnMain && s.MainStreak >= r.SteadyRuns && s.MainFailsAlike:
		return judgement(evidence.RealDefect, "It fails in this way on the main branch too, and steadily.")
	case history.Familiar(s) && history.Objection(c, r.MaxNewFailures) == "":
		return judgement(evidence.Flaky, history.DescribeRecoveries(s),
			"It was not failing on this branch before this run, and is not failing steadily elsewhere.")
	}
	return evidence.Judgement{}
}

func judgement(label evidence.Label, reasons ...string) evidence.Judgement {
	return evidence.Judgement{Label: label, Reasons: reasons}
}
