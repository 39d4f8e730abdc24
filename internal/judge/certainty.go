package judge

import (
	"cmp"
	"fmt"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/precedent"
)

// weigh returns the cause and the certainty that the evidence gives a ruling.
func weigh(f *Failure, r ruling) history.Finding {
	if r.Label != evidence.RealDefect {
		return history.Finding{Cause: r.Cause, Certainty: cmp.Or(r.certainty, certaintyOfNoise(f, r))}
	}
	// To blame a change takes evidence, and a part's word is none.
	if r.by != evidence.ByGuard && (r.Cause == evidence.Regression || r.Cause == evidence.AlreadyBroken) {
		r.Cause = ""
	}
	found := history.Finding{Certainty: evidence.Unproven}
	if s := f.Case.Summary; !s.Passed && !s.PassedNarrowed {
		found = history.Blame(f.Case)
	}
	if r.Cause != "" {
		found.Cause, found.Certainty = r.Cause, evidence.Likely
	}
	if found.Certainty != evidence.Proved {
		found.Certainty = cmp.Or(r.certainty, found.Certainty)
	}
	return found
}

// certaintyOfNoise is proved if the test passed on this very code, or a person gave this failure that label.
func certaintyOfNoise(f *Failure, r ruling) evidence.Certainty {
	s := f.Case.Summary
	word := precedent.LatestWord(f.Case.Failure(), f.Confirmed)
	switch {
	case s.Passed, s.ProvedOnCommit && r.Label == evidence.Flaky, s.BrokenOutside && r.Label == evidence.Environment:
		return evidence.Proved
	case f.Cover.ID != "" && r.Label == evidence.Flaky, word >= 0 && f.Confirmed[word].Label == r.Label:
		return evidence.Proved
	}
	return evidence.Likely
}

// odds says what an unexplained failure's verdict means, and which way history leans.
func odds(f *Failure) string {
	const doubt = "Nothing shows whether it is a defect or noise, and doubt blocks."
	c, s := f.Case, f.Case.Summary
	// Before a test's first failure, the score says more of the projects that it was fitted on than of this one.
	if s.Failures == 0 && s.Streak == 0 || s.Passed || c.Score.Features == nil {
		return doubt
	}
	tenths := min(max(int(10*c.Score.Value+0.5), 1), 9) // The model is no finer than this, and never sure.
	return fmt.Sprintf("%s Of failures with such a history, about %d in 10 are flakes.", doubt, tenths)
}
