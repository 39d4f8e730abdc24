package classifier

import (
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/grounding"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/precedent"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

// similar is how like a failure another test's precedent must be to count beside one recovery.
const similar = 0.6

// corroboration is how many other tests must have flaked with a message, if it has
// no frames to tie it to shared code.
const corroboration = 2

func cite(c *evidence.Case, at int) (evidence.Judgement, bool) {
	if at < 0 {
		return evidence.Judgement{}, false
	}
	p := c.Precedents[at]
	recoveries := history.DescribeRecoveries(c.Summary)
	return judgement(p.Label, grounding.PrecedentID(at), grounding.DescribePrecedent(p), recoveries), true
}

// personsWord follows a person, unless the failure has since turned steady or this change touches it.
func personsWord(c *evidence.Case) (evidence.Judgement, bool) {
	if changeImplicated(c) || c.Summary.Steady {
		return evidence.Judgement{}, false
	}
	at := precedent.LatestWord(c.Failure(), c.Precedents)
	if at >= 0 && c.Precedents[at].Label == evidence.Flaky && c.Summary.Streak == 0 && c.Summary.Objection != "" {
		return evidence.Judgement{}, false
	}
	return cite(c, at)
}

// provedPrecedent calls a failure flaky because a pass proved one like it so: of
// this test, perhaps longer ago than its history reaches, or of another test in the same shared code.
func provedPrecedent(c *evidence.Case) (evidence.Judgement, bool) {
	if changeImplicated(c) || c.Summary.Objection != "" || len(c.Precedents) == 0 {
		return evidence.Judgement{}, false
	}
	failure := c.Failure()
	namesFunction := func(f symptom.Frame) bool { return f.Function != "" }
	inSharedCode := slices.ContainsFunc(symptom.Frames(failure.Stack), namesFunction)
	others := map[string]bool{} // Tests of one suite are one sighting.
	return cite(c, slices.IndexFunc(c.Precedents, func(p evidence.Precedent) bool {
		if p.By != "" || p.Test.Variant != c.Test.Variant || failure.Signature == (evidence.Signature{}) {
			return false
		}
		switch {
		case p.Test == c.Test:
			return precedent.Resembles(failure, p)
		case c.Summary.Recoveries > 0:
			// The test itself got over this failure once; the precedent makes that two.
			return p.Similarity >= similar && (inSharedCode || !symptom.WrongValue(failure))
		case !failure.Signature.Alike(p.Signature):
			return false
		case inSharedCode:
			return true
		}
		others[p.Test.Suite] = true
		return len(others) >= corroboration && symptom.Crash(failure) && !symptom.Waiting(failure)
	}))
}
