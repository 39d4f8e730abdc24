package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/cause"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Groups returns the verdicts in their order, those with one cause together. A
// parent that only follows its subtests is left out.
func Groups(verdicts []evidence.Verdict) [][]evidence.Verdict {
	type tie struct {
		label    evidence.Label
		cause    evidence.Cause
		blocking bool
		test     evidence.Test
		said     string
	}
	statements := map[string]evidence.Signature{} // by signature
	verdicts = slices.DeleteFunc(slices.Clone(verdicts), func(v evidence.Verdict) bool { return v.FollowsSubtests })
	return cause.Group(verdicts, func(v evidence.Verdict) []any {
		same := tie{label: v.Label, cause: v.Cause, blocking: v.Blocking}
		switch {
		case v.Label == evidence.Environment && v.Cause != "":
			return []any{same}
		case v.Signature == "":
			same.test = v.Test() // A generic message is no common cause.
			return []any{same}
		}
		said, known := statements[v.Signature]
		if !known {
			said = cause.Statement(v.Message)
			statements[v.Signature] = said
		}
		same.said = cmp.Or(said.Exact, v.Signature)
		// Only one message of a group is shown, and whoever fixes a defect needs the values of each.
		if v.Label != evidence.Flaky || said.Loose == "" {
			return []any{same}
		}
		alike := same
		alike.test, alike.said = cause.Family(v.Test()), said.Loose
		return []any{same, alike}
	})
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

// next says what to do about a group of verdicts, and gives the command if there is one.
func next(group []evidence.Verdict) (step, command string) {
	var proposals []string
	for _, v := range group {
		proposals = append(proposals, v.Proposals...)
	}
	changes, waiting, awaits := "the drafted change", "the proposal", "A proposal awaits"
	if n := len(proposals); n == 1 {
		command = "flakewarden review show " + proposals[0]
	} else if n > 1 {
		command, changes = "flakewarden review list", fmt.Sprintf("the %d drafted changes", n)
		waiting, awaits = fmt.Sprintf("the %d proposals", n), fmt.Sprintf("%d proposals await", n)
	}
	switch v := group[0]; {
	case v.Label == evidence.RealDefect && command != "":
		return "Review " + changes + ":", command
	case v.Cause == evidence.AlreadyBroken:
		return "Fix the main branch, or revert the commit that broke it.", ""
	case v.Label == evidence.RealDefect:
		return "Fix it before merging.", ""
	case v.Label == evidence.Environment && v.Blocking:
		return "Run the job again. If it comes back, tell whoever keeps the runners.", ""
	case v.Blocking && command != "":
		return "Run the job again, or review " + waiting + ":", command
	case v.Blocking:
		return "Run the job again.", ""
	case command != "":
		return "Nothing for this build. " + awaits + " review:", command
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
