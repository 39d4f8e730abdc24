package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/cause"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Groups returns the verdicts in their order, those with one cause together. A
// parent that only follows its subtests is left out.
func Groups(verdicts []evidence.Verdict) [][]evidence.Verdict { return groups(verdicts, true) }

func groups(verdicts []evidence.Verdict, byFinding bool) [][]evidence.Verdict {
	type tie struct {
		label     evidence.Label
		certainty evidence.Certainty
		cause     evidence.Cause
		blocking  bool
		test      evidence.Test
		said      string
	}
	statements := map[string]evidence.Signature{} // by signature
	verdicts = slices.DeleteFunc(slices.Clone(verdicts), func(v evidence.Verdict) bool { return v.FollowsSubtests })
	return cause.Group(verdicts, func(v evidence.Verdict) []any {
		same := tie{label: v.Label, certainty: v.Certainty, cause: v.Cause, blocking: v.Blocking}
		if !byFinding && v.Label == evidence.RealDefect {
			same.certainty, same.cause = "", ""
		}
		switch {
		case v.Label == evidence.Environment && v.Cause != "" && v.Cause != evidence.OutsideChange:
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

// Breakages is [Groups] for what is filed once: tests that fail alike belong together, however
// sure each verdict is.
func Breakages(verdicts []evidence.Verdict) [][]evidence.Verdict { return groups(verdicts, false) }

// Label returns the verdict's label in words, such as "real defect". An unproven one is "unexplained".
func Label(v evidence.Verdict) string {
	if v.Unexplained() {
		return "unexplained"
	}
	return text.Spaced(v.Label)
}

// Detail returns the verdict's cause and certainty in words, such as "regression, likely".
func Detail(v evidence.Verdict) string {
	return text.Join(", ", text.Spaced(v.Cause), text.Spaced(v.Certainty))
}

// whereabouts returns the test's place and owner in words, or "" if neither is known.
func whereabouts(v evidence.Verdict) string {
	if v.Owner == "" {
		return place(v)
	}
	return text.Join(", ", place(v), "owned by "+v.Owner)
}

func place(v evidence.Verdict) string { return text.Place(v.File, v.Line) }

// effect says what the verdict does to the build.
func effect(v evidence.Verdict) string {
	if v.Blocking {
		return "Blocking"
	}
	return "Not blocking"
}

// steps says what to do about a group of verdicts. The first one's step serves all, but for their proposals.
func steps(group []evidence.Verdict) (all []string) {
	if group[0].Next != "" {
		all = append(all, group[0].Next)
	}
	proposals := 0
	for _, v := range group {
		proposals += len(v.Proposals)
	}
	if proposals > len(group[0].Proposals) {
		all = append(all, fmt.Sprintf("These tests have %s: flakewarden review list", text.Count(proposals, "proposal")))
	}
	return all
}

// Headline says in a sentence what the assessment means for the build.
func Headline(a *flakewarden.Assessment) string {
	var defects, unexplained, outside, noise, excused int
	for _, v := range a.Verdicts {
		switch {
		case v.FollowsSubtests:
		case !v.Blocking:
			excused++
		case v.Unexplained():
			unexplained++
		case v.Label == evidence.RealDefect:
			defects++
		case v.Cause == evidence.OutsideChange:
			outside++
		default:
			noise++
		}
	}
	count := func(n int, noun string) string {
		if n == 0 {
			return ""
		}
		return text.Count(n, noun)
	}
	switch {
	case defects+unexplained > 0:
		return "Blocked by " + text.Join(" and ", count(defects, "real defect"), count(unexplained, "unexplained failure"))
	case a.Status == flakewarden.Red && a.Incomplete == "":
		return "Blocked: this project fails on such flakes"
	case a.Status == flakewarden.Red:
		return "Blocked: the run is incomplete"
	case outside > 0:
		return "Blocked by a change outside the repository, which broke " + text.Count(outside, "test")
	case a.Status == flakewarden.Retryable:
		failures := text.Count(noise, "failure")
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
