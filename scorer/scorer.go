// Package scorer holds the default scorer: the flake score, and the rules that settle
// clear cases. It is pure, so the same history always gives the same answer.
package scorer

import (
	"fmt"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
)

// Rules is the default scorer: a short list of rules, of which the first that
// applies settles the case. If none does, it abstains.
type Rules struct{}

// Score implements flakewarden.Scorer.
func (Rules) Score(c *evidence.Case) evidence.Score {
	score := flakeScore(c)
	// Statistics cannot weigh a word from the runner, or from other branches, about the environment.
	if c.Testimony == nil && !history.Widespread(c.Company) {
		score.Judgement = settle(c)
	}
	return score
}

func settle(c *evidence.Case) evidence.Judgement {
	s := c.Summary
	switch {
	case s.Passed:
		cause, reason := history.DescribePass(c)
		return evidence.Judgement{Label: evidence.Flaky, Cause: cause, Reasons: []string{reason}}
	case s.ProvedOnCommit:
		return judgement(evidence.Flaky, history.DescribeCommit(s), history.DescribeRecoveries(s))
	case s.BrokenOutside:
		j := judgement(evidence.Environment, history.DescribeOutsideChange(s))
		j.Cause = evidence.OutsideChange
		return j
	case s.Steady:
		return judgement(evidence.RealDefect,
			fmt.Sprintf("It has failed in %d runs in a row on this branch, with no pass in between.", s.Streak+1),
			history.DescribeChangePoint(c))
	case s.SteadyOnMain:
		return judgement(evidence.RealDefect, "It fails in this way on the main branch too, and steadily.")
	case s.Familiar && s.Objection == "":
		return judgement(evidence.Flaky, history.DescribeRecoveries(s), "It is not failing steadily, here or elsewhere.")
	}
	return evidence.Judgement{}
}

func judgement(label evidence.Label, reasons ...string) evidence.Judgement {
	return evidence.Judgement{Label: label, Reasons: reasons}
}
