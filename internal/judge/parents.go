package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
)

// subtestsOf returns, for each parent with no failure of its own, its nearest failed subtests.
// A suite that has only bystanders is the parent of the tests that may have taken them down.
func subtestsOf(cases []*evidence.Case) map[evidence.Test][]evidence.Test {
	failed := make(map[evidence.Test]*evidence.Case, len(cases))
	for _, c := range cases {
		failed[c.Test] = c
	}
	subtests := map[evidence.Test][]evidence.Test{}
	for _, c := range cases {
		parent, ok := c.Test.Parent()
		for ok && failed[parent] == nil {
			parent, ok = parent.Parent()
		}
		if ok && silent(failed[parent]) {
			subtests[parent] = append(subtests[parent], c.Test)
		}
	}
	for _, c := range cases {
		if onlyBystanders(c) {
			if culprits := culpritsOf(c.Test, cases); len(culprits) > 0 {
				subtests[c.Test] = culprits
			}
		}
	}
	return subtests
}

func onlyBystanders(c *evidence.Case) bool {
	ownFault := func(r evidence.Result) bool { return !symptom.IsBystander(&r) }
	return c.Test.Name == "" && !slices.ContainsFunc(c.Failures(), ownFault)
}

// culpritsOf returns the suite's failed tests or, if it has none, those of the whole run.
func culpritsOf(suite evidence.Test, cases []*evidence.Case) []evidence.Test {
	var own, all []evidence.Test
	for _, c := range cases {
		if c.Test.Name == "" {
			continue
		}
		all = append(all, c.Test)
		if c.Test.Suite == suite.Suite && c.Test.Variant == suite.Variant {
			own = append(own, c.Test)
		}
	}
	if own != nil {
		return own
	}
	return all
}

func silent(c *evidence.Case) bool {
	return !slices.ContainsFunc(c.Attempts, func(r evidence.Result) bool {
		return strings.TrimSpace(r.Message+r.Stack) != ""
	})
}

// WithParents returns the verdicts on the run's failures, worst first, and with
// them one for each silent parent, which follows its worst subtest.
func (r *Run) WithParents(verdicts []evidence.Verdict) []evidence.Verdict {
	all := append(make([]evidence.Verdict, 0, len(verdicts)+len(r.subtests)), verdicts...)
	byTest := make(map[evidence.Test]evidence.Verdict, cap(all))
	for _, v := range verdicts {
		byTest[v.Test()] = v
	}
	// A subtest's name is longer than its parent's, so the deepest come first.
	deepestFirst := func(a, b evidence.Test) int { return cmp.Compare(len(b.Name), len(a.Name)) }
	for _, parent := range slices.SortedFunc(maps.Keys(r.subtests), deepestFirst) {
		subtests := r.subtests[parent]
		worst := byTest[slices.MinFunc(subtests, func(a, b evidence.Test) int { return worstFirst(byTest[a], byTest[b]) })]
		v := evidence.Verdict{
			Suite: parent.Suite, Name: parent.Name, Variant: parent.Variant, FollowsSubtests: true,
			Label: worst.Label, Cause: worst.Cause, DecidedBy: worst.DecidedBy,
			Certainty: worst.Certainty, Blocking: worst.Blocking, Action: worst.Action,
			Next: worst.Next, FlakeScore: worst.FlakeScore,
		}
		if parent.Name == "" {
			AddReasons(&v, fmt.Sprintf("Some of its tests were lost to another's failure, above all that of %s.", worst.Name))
		} else {
			v.Ownership = worst.Ownership
			AddReasons(&v, fmt.Sprintf("It has no failure of its own and follows its %s, above all %s.",
				text.Count(len(subtests), "failed subtest"), worst.Name))
		}
		all, byTest[parent] = append(all, v), v
	}
	slices.SortFunc(all, worstFirst)
	return all
}

// worstFirst orders verdicts: those that block first, and defects first among them. The
// unexplained come after the other defects, and the least like a flake first.
func worstFirst(a, b evidence.Verdict) int {
	labels := []evidence.Label{evidence.RealDefect, evidence.Environment, evidence.Flaky}
	rank := func(v evidence.Verdict) int {
		if v.Blocking {
			return slices.Index(labels, v.Label)
		}
		return slices.Index(labels, v.Label) + len(labels)
	}
	doubt := func(v evidence.Verdict) float64 {
		if v.Unexplained() {
			return v.FlakeScore
		}
		return -1
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(doubt(a), doubt(b)), a.Test().Compare(b.Test()))
}
