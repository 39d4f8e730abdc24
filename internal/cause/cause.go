// Package cause tells which failures belong together. The ranking, a triage's
// output and the review queue all group with it.
package cause

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

// Group puts together the items that have a tie in common, directly or through others.
// Ties must be comparable. It keeps the order of the items, within a group and of the groups' first.
func Group[T any](items []T, ties func(T) []any) [][]T {
	leader := make([]int, len(items))
	find := func(i int) int {
		for leader[i] != i {
			i = leader[i]
		}
		return i
	}
	firstWith := map[any]int{}
	for i, item := range items {
		leader[i] = i
		for _, tie := range ties(item) {
			if other, ok := firstWith[tie]; ok {
				a, b := find(i), find(other)
				leader[max(a, b)] = min(a, b)
			} else {
				firstWith[tie] = i
			}
		}
	}
	groups := make([][]T, len(items))
	for i, item := range items {
		groups[find(i)] = append(groups[find(i)], item)
	}
	return slices.DeleteFunc(groups, func(g []T) bool { return g == nil })
}

// caseOfTest matches a Go subtest, or one case of a parameterised test.
var caseOfTest = regexp.MustCompile(`(?s)^((?:Test|Fuzz)[\pL\d_]*)/|^([\pL\d_]+)(?:\([^)]*\))?\[.*\]$`)

// Family is equal for the variants of a test, its subtests and its parameterised cases.
func Family(t evidence.Test) evidence.Test {
	family := evidence.Test{Suite: t.Suite, Name: t.Name}
	if m := caseOfTest.FindStringSubmatch(t.Name); m != nil {
		family.Name = m[1] + m[2]
	}
	return family
}

// Statement signs what a message says apart from its frames, so that one error is the
// same in every test that meets it. It is zero for a generic message, which is no common cause.
func Statement(message string) evidence.Signature {
	said, _, _ := strings.Cut(symptom.Describe(message, ""), "\nat ")
	return symptom.Sign(evidence.Result{Message: said})
}
