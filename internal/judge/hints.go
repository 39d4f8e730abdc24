package judge

import (
	"fmt"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Hints returns the case's signs of a regression.
func Hints(c *evidence.Case) []evidence.Hint {
	var hints []evidence.Hint
	add := func(kind evidence.HintKind, sentence string) {
		hints = append(hints, evidence.Hint{Kind: kind, Text: sentence})
	}
	failure := c.Failure()
	switch {
	case c.Summary.Runs == 0 || c.Summary.Alike > 0 || c.Summary.Recoveries > 0:
	case failure.Signature == evidence.Signature{}:
		add(evidence.NewSignature, "The failure says too little to be matched with earlier ones.")
	default:
		runs := text.Count(c.Summary.Runs, "earlier run")
		add(evidence.NewSignature, "This way of failing is new: it was not seen in "+runs+" apart from this change.")
	}
	if pageChanged(failure) {
		add(evidence.PageChanged, fmt.Sprintf("The page changed since the last pass: %q.", text.Line(failure.DOMDiff, 120)))
	}
	if files := symptom.ChangedInStack(failure, c.Run.ChangedFiles); len(files) > 0 {
		add(evidence.StackChanged, "Its stack runs through changed code: "+text.Some(files)+".")
	}
	return hints
}

// pageChanged reports whether the page differs from the last pass's, other than by an element that came late.
func pageChanged(failure evidence.Result) bool {
	return failure.DOMDiff != "" && (failure.Element == nil || failure.Element.Fate != evidence.Late)
}
