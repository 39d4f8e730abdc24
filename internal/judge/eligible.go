package judge

import (
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

const neverAllowed = "never_quarantine names this test's suite"

// Unquarantinable says why no quarantine of a failed attempt in that run may be put to a
// person, or nothing if one may. Never is set if the project allows its test none.
func Unquarantinable(run *evidence.Run, attempt evidence.Result, never bool) string {
	switch {
	case never:
		return neverAllowed
	case attempt.Name == "":
		return "the suite failed as a whole, and its tests were lost with it"
	case run.Incomplete != "" && history.IsHook(attempt.Name):
		return "a hook failed, and tests were lost with it"
	case run.Untrusted:
		return "anyone could have written this run's reports"
	case symptom.Race(attempt):
		return "a race detector's report is a bug"
	case attempt.Element != nil && attempt.Element.Fate != evidence.Late:
		return "the element that it selects has changed or gone, which is no flake"
	case mayBeCut(attempt) && slices.ContainsFunc(symptom.Faults(attempt), func(f symptom.Fault) bool { return f.Cut }):
		return "the test's output was too long to keep whole, and another failure may be in the part that was cut"
	case attempt.Signature.Exact == "":
		return "the failure says too little to be told from another. Give the assertion a message, " +
			"or triage in the checkout, where its line can be read"
	}
	return ""
}

// NoQuarantine makes a verdict's reason of what [Unquarantinable] says.
func NoQuarantine(why string) string { return "No quarantine can be proposed: " + why + "." }

// mayBeCut spares most attempts a second reading.
func mayBeCut(attempt evidence.Result) bool {
	return strings.Contains(attempt.Message, "…") || strings.Contains(attempt.Stack, "…")
}

// Unquarantinable says why no quarantine of the failure may be proposed, or nothing if one may.
// It would be of no use unless every failed attempt could have one.
func (f *Failure) Unquarantinable() string {
	for _, attempt := range f.Case.Failures() {
		if why := Unquarantinable(f.Case.Run, attempt, f.Cover.never); why != "" {
			return why
		}
	}
	return ""
}
