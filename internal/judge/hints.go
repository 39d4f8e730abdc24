package judge

import (
	"fmt"
	"strings"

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
	case c.Summary.Runs == 0 || c.Summary.Alike > 0:
	case failure.Signature == evidence.Signature{}:
		add(evidence.NewSignature, "The failure says too little to be matched with earlier ones.")
	default:
		runs := text.Count(c.Summary.Runs, "earlier run")
		add(evidence.NewSignature, "This way of failing is new: it was not seen in "+runs+" apart from this change.")
	}
	if failure.DOMDiff != "" && (failure.Element == nil || failure.Element.Fate != evidence.Late) {
		add(evidence.PageChanged, fmt.Sprintf("The page changed since the last pass: %q.", text.Line(failure.DOMDiff, 120)))
	}
	if files := symptom.ChangedInStack(failure, c.Run.ChangedFiles); len(files) > 0 {
		add(evidence.StackChanged, "Its stack runs through changed code: "+listFiles(files)+".")
	}
	if hint := announcement(c.Run, failure); hint != "" {
		add(evidence.BehaviourChanged, hint)
	}
	return hints
}

// announcement lets the commit messages stand in for the diff, where that is unknown.
func announcement(run *evidence.Run, failure evidence.Result) string {
	if run.ChangedFiles != nil {
		return ""
	}
	subject, announced := symptom.BehaviourChange(run.CommitMessages)
	if !announced || !symptom.WrongValue(failure) {
		return ""
	}
	return fmt.Sprintf("It met a wrong value under a commit that announces a change of behaviour (%q). "+
		"The changed files are unknown, and the diff would settle it: fetch more of git's history, or name them.",
		text.Line(subject, 100))
}

func listFiles(files []string) string {
	const shown = 3
	if len(files) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(files[:shown], ", "), len(files)-shown)
	}
	return strings.Join(files, ", ")
}
