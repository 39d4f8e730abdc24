// Package scorer holds exact statistics over test history: the flake score, the
// rules that settle clear cases, change points and the impact ranking. It is
// pure, so the same history always gives the same answer.
package scorer

import (
	"cmp"
	"fmt"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/past"
	"github.com/flakewarden/flakewarden/internal/text"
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

const recent = 90 * 24 * time.Hour

// Score implements flakewarden.Scorer.
func (r Rules) Score(c *evidence.Case) evidence.Score {
	r.MaxNewFailures, r.SteadyRuns = cmp.Or(r.MaxNewFailures, 5), cmp.Or(r.SteadyRuns, 3)
	s := past.Of(c)
	score := flakeScore(c, &s)
	if c.Testimony == nil {
		score.Judgement = r.settle(c, &s)
	}
	return score
}

func (r Rules) settle(c *evidence.Case, s *past.Summary) evidence.Judgement {
	if j, ok := past.Recovery(c); ok {
		return j
	}
	judge := func(label evidence.Label, format string, args ...any) evidence.Judgement {
		return evidence.Judgement{Label: label, Reasons: []string{fmt.Sprintf(format, args...)}}
	}
	sightings := s.Count(c.Run.Time.Add(-recent), func(past.Sighting) bool { return true })
	switch {
	case len(s.Streak)+1 >= r.SteadyRuns:
		return judge(evidence.RealDefect, "It has failed in %s in a row on this branch.", text.Count(len(s.Streak)+1, "run"))
	case s.CommitPasses > 0:
		return judge(evidence.Flaky, "It passed on this very commit in %s.", text.Count(s.CommitPasses, "earlier run"))
	case sightings >= 2 && len(s.Streak) == 0 && len(s.ElsewhereStreak) < 4 && c.Company.New <= r.MaxNewFailures:
		return judge(evidence.Flaky, "It failed in this way and recovered %s before.", text.Count(sightings, "time"))
	}
	return evidence.Judgement{}
}
