package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Groups returns the verdicts in their order, those with one cause together. A
// parent that only follows its subtests is left out.
func Groups(verdicts []evidence.Verdict) [][]evidence.Verdict {
	type cause struct {
		label    evidence.Label
		cause    evidence.Cause
		blocking bool
		said     string
	}
	var groups [][]evidence.Verdict
	at := map[cause]int{}
	statements := map[string]string{} // by signature
	for _, v := range verdicts {
		if v.FollowsSubtests {
			continue
		}
		key := cause{v.Label, v.Cause, v.Blocking, ""}
		switch {
		case v.Label == evidence.Environment && v.Cause != "":
		case v.Signature == "":
			key.said = v.Test().String() // A generic message is no common cause.
		default:
			if _, known := statements[v.Signature]; !known {
				statements[v.Signature] = cmp.Or(statement(v.Message), v.Signature)
			}
			key.said = statements[v.Signature]
		}
		if _, ok := at[key]; !ok {
			at[key], groups = len(groups), append(groups, nil)
		}
		groups[at[key]] = append(groups[at[key]], v)
	}
	return groups
}

// statement returns what the message says apart from its frames, or nothing if that is generic.
func statement(message string) string {
	said, _, _ := strings.Cut(symptom.Describe(message, ""), "\nat ")
	return symptom.Sign(evidence.Result{Message: said}).Exact
}

// Label returns the verdict's label in words, such as "real defect".
func Label(v evidence.Verdict) string { return words(v.Label) }

func words[S ~string](name S) string { return strings.ReplaceAll(string(name), "_", " ") }

// effect says what the verdict does to the build.
func effect(v evidence.Verdict) string {
	if v.Blocking {
		return "Blocking"
	}
	return "Not blocking"
}

// next says what to do about a verdict, and gives the command if there is one.
func next(v evidence.Verdict) (step, command string) {
	if len(v.Proposals) > 0 {
		command = "flakewarden review show " + v.Proposals[0]
	}
	switch {
	case v.Label == evidence.RealDefect && command != "":
		return "Review the drafted change:", command
	case v.Cause == evidence.AlreadyBroken:
		return "Fix the main branch, or revert the commit that broke it.", ""
	case v.Label == evidence.RealDefect:
		return "Fix it before merging.", ""
	case v.Label == evidence.Environment && v.Blocking:
		return "Run the job again. If it comes back, tell whoever keeps the runners.", ""
	case v.Blocking && command != "":
		return "Run the job again, or review the proposal:", command
	case v.Blocking:
		return "Run the job again.", ""
	case command != "":
		return "Nothing for this build. A proposal awaits review:", command
	}
	return "Nothing for this build.", ""
}

// Headline says in a sentence what the assessment means for the build.
func Headline(a *flakewarden.Assessment) string {
	defects, blocking, excused := 0, 0, 0
	for _, v := range a.Verdicts {
		switch {
		case v.FollowsSubtests:
		case !v.Blocking:
			excused++
		case v.Label == evidence.RealDefect:
			defects++
		default:
			blocking++
		}
	}
	switch {
	case defects > 0:
		return "Blocked by " + text.Count(defects, "real defect")
	case a.Status == flakewarden.Red:
		return "Blocked: the run is incomplete"
	case a.Status == flakewarden.Retryable:
		failures := text.Count(blocking, "failure")
		return "Worth retrying: blocked only by " + failures + " of flaky tests or the environment"
	case excused > 0:
		return fmt.Sprintf("Nothing blocks: %s excused", text.Count(excused, "failure"))
	}
	return "Nothing blocks"
}

// Tally returns the counts of attempts in words.
func Tally(c evidence.Counts) string {
	attempts := text.Count(c.Attempts, "attempt")
	return fmt.Sprintf("%s: %d passed, %d failed, %d skipped", attempts, c.Passed, c.Failed, c.Skipped)
}
