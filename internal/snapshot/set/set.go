// Package set measures how alike two sets are, such as the words of two elements.
package set

import (
	"cmp"
	"slices"
)

// Of holds distinct members in order, so that two sets are compared in one pass.
type Of[T cmp.Ordered] []T

// New returns the set of the members.
func New[T cmp.Ordered](members []T) Of[T] {
	sorted := slices.Clone(members)
	slices.Sort(sorted)
	return slices.Compact(sorted)
}

// Has reports whether member is in s.
func (s Of[T]) Has(member T) bool {
	_, found := slices.BinarySearch(s, member)
	return found
}

// Without returns the members of s for which drop is false.
func (s Of[T]) Without(drop func(T) bool) Of[T] { return slices.DeleteFunc(slices.Clone(s), drop) }

// Common counts the members that both sets have.
func (s Of[T]) Common(other Of[T]) (n int) {
	for len(s) > 0 && len(other) > 0 {
		switch {
		case s[0] == other[0]:
			n, s, other = n+1, s[1:], other[1:]
		case s[0] < other[0]:
			s = s[1:]
		default:
			other = other[1:]
		}
	}
	return n
}

// ShareIn returns the share of s that other has too. It is 0 if s is empty.
func (s Of[T]) ShareIn(other Of[T]) float64 { return ratio(s.Common(other), len(s)) }

// Overlap returns the share of the smaller set that the larger has too.
func (s Of[T]) Overlap(other Of[T]) float64 { return ratio(s.Common(other), min(len(s), len(other))) }

// Dice returns the share of all members, of either set, that the other set has too.
func (s Of[T]) Dice(other Of[T]) float64 { return ratio(2*s.Common(other), len(s)+len(other)) }

func ratio(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }
