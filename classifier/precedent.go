package classifier

import (
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/grounding"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

// How similar a precedent must be, where its signature is not alike.
const (
	similar       = 0.6
	nearIdentical = 0.9
)

// corroboration is how many other tests must have flaked with a message, if it has no frames to tie it to shared code.
const corroboration = 2

func cite(c *evidence.Case, at int) (evidence.Judgement, bool) {
	if at < 0 {
		return evidence.Judgement{}, false
	}
	p := c.Precedents[at]
	recoveries := history.DescribeRecoveries(c.Summary)
	return judgement(p.Label, grounding.PrecedentID(at), grounding.DescribePrecedent(p), recoveries), true
}

// latestConfirmed returns the place of the latest word of a person on a failure
// like this one, that on this very test first, or -1.
func latestConfirmed(c *evidence.Case) int {
	best := -1
	for i, p := range c.Precedents {
		if p.By == "" || !resembles(c, p) {
			continue
		}
		if best < 0 {
			best = i
		} else if q := c.Precedents[best]; (p.Test == c.Test) == (q.Test == c.Test) && p.Time.After(q.Time) {
			best = i
		}
	}
	return best
}

// resembles reports whether the precedent is this failure over again. Another
// test's must be so to the letter, since "got _, want _" fits any test.
func resembles(c *evidence.Case, p evidence.Precedent) bool {
	signature := c.Failure().Signature
	switch {
	case signature.Same(p.Signature):
		return true
	case p.Test != c.Test:
		return p.Similarity >= nearIdentical && signature.Alike(p.Signature)
	case signature == evidence.Signature{}:
		// Only the runner's log can tie together failures that say nothing themselves.
		return p.Similarity >= nearIdentical && strings.Contains(p.Text, "log: ")
	}
	return signature.Alike(p.Signature) || p.Similarity >= nearIdentical
}

func confirmedDefect(c *evidence.Case) (evidence.Judgement, bool) {
	if at := latestConfirmed(c); at >= 0 && c.Precedents[at].Label == evidence.RealDefect {
		return cite(c, at)
	}
	return evidence.Judgement{}, false
}

// confirmedNoise follows a person, unless the failure has since turned steady or this change touches it.
func confirmedNoise(c *evidence.Case) (evidence.Judgement, bool) {
	if changeImplicated(c) || c.Summary.Steady {
		return evidence.Judgement{}, false
	}
	at := latestConfirmed(c)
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
	said, framed := splitFrames(symptom.Describe(failure.Message, failure.Stack))
	inSharedCode := slices.ContainsFunc(symptom.Frames(failure.Stack), func(f symptom.Frame) bool { return f.Function != "" })
	others := map[string]bool{} // Tests of one suite are one sighting.
	return cite(c, slices.IndexFunc(c.Precedents, func(p evidence.Precedent) bool {
		if p.By != "" || p.Test.Variant != c.Test.Variant || failure.Signature == (evidence.Signature{}) {
			return false
		}
		saidThen, framedThen := splitFrames(p.Text)
		switch {
		case p.Test == c.Test:
			// One of two reports may have left the trace out.
			return resembles(c, p) || said == saidThen && framed != framedThen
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

// splitFrames returns what a described failure says, and whether frames follow.
func splitFrames(described string) (said string, framed bool) {
	described, _, _ = strings.Cut(described, "\npage: ")
	said, _, framed = strings.Cut(described, "\nat ")
	return said, framed
}
