package precedent

import (
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
)

// nearIdentical is how similar a precedent must be to stand for a failure with another signature.
const nearIdentical = 0.9

// Resembles reports whether the precedent is this failure over again. Another
// test's must be so to the letter, since "got _, want _" fits any test.
func Resembles(failure evidence.Result, p evidence.Precedent) bool {
	signature := failure.Signature
	switch {
	case signature.Same(p.Signature), defectByWording(failure, p):
		return true
	case p.Test != failure.Test:
		return p.Similarity >= nearIdentical && signature.Alike(p.Signature)
	case signature == evidence.Signature{}:
		// Only the runner's log can show failures that say nothing themselves to be the same noise.
		return unsignedDefect(failure.Test, p) || p.Similarity >= nearIdentical && strings.Contains(p.Text, "log: ")
	}
	return signature.Alike(p.Signature) || p.Similarity >= nearIdentical
}

// unsignedDefect reports whether a person called a failure of the test that had no signature a defect.
func unsignedDefect(test evidence.Test, p evidence.Precedent) bool {
	return p.Test == test && p.Signature == evidence.Signature{} && p.Label == evidence.RealDefect
}

// LatestWord returns the place among the precedents of the latest word of a person
// on a failure like this one, or -1. One on this very test outranks any on another.
func LatestWord(failure evidence.Result, precedents []evidence.Precedent) int {
	best := -1
	for i, p := range precedents {
		if p.By != "" && Resembles(failure, p) && (best < 0 || outranks(failure.Test, p, precedents[best])) {
			best = i
		}
	}
	return best
}

// ConfirmedDefect returns the [LatestWord] on the failure, if that calls it a real defect.
func ConfirmedDefect(failure evidence.Result, precedents []evidence.Precedent) (evidence.Precedent, bool) {
	at := LatestWord(failure, precedents)
	if at < 0 || precedents[at].Label != evidence.RealDefect {
		return evidence.Precedent{}, false
	}
	return precedents[at], true
}

func outranks(test evidence.Test, p, q evidence.Precedent) bool {
	if (p.Test == test) != (q.Test == test) {
		return p.Test == test
	}
	return p.Time.After(q.Time)
}
