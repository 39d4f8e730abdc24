package codec

import (
	"cmp"
	"slices"
)

// SpanSize is how many runs a span takes before the next is begun.
const SpanSize = 32

// A Span is some runs that were recorded one after another.
type Span struct {
	// Runs are the runs' numbers, ascending.
	Runs []int64
	// Tests has every test that is in one of the runs. It may have more.
	Tests Set
}

// Pack returns the span as it is stored.
func (s Span) Pack() []byte {
	var w writer
	w.uint(len(s.Runs))
	var last int64
	for _, run := range s.Runs {
		w.int(run - last)
		last = run
	}
	end := 0
	for _, r := range s.Tests {
		w.uint(r.from - end)
		w.uint(r.to - r.from)
		end = r.to
	}
	return Seal(w.data)
}

// UnpackSpan undoes [Span.Pack].
func UnpackSpan(sealed []byte) (Span, error) {
	r := unseal(sealed)
	s := Span{Runs: make([]int64, r.count())}
	var last int64
	for i := range s.Runs {
		last += r.int()
		s.Runs[i] = last
	}
	for end := 0; r.more(); {
		from := end + r.uint()
		end = from + r.uint()
		s.Tests = append(s.Tests, interval{from, end})
	}
	return s, r.err
}

// A Set is test numbers, as ascending intervals that do not touch.
type Set []interval

// interval leaves out its end.
type interval struct{ from, to int }

// add takes an interval that starts no earlier than any that the set has.
func (s *Set) add(next interval) {
	if n := len(*s); n > 0 && next.from <= (*s)[n-1].to {
		(*s)[n-1].to = max((*s)[n-1].to, next.to)
	} else {
		*s = append(*s, next)
	}
}

// Union returns the numbers that are in either set.
func (s Set) Union(other Set) (union Set) {
	both := slices.Concat(s, other)
	slices.SortFunc(both, func(a, b interval) int { return cmp.Compare(a.from, b.from) })
	for _, r := range both {
		union.add(r)
	}
	return union
}

// Has reports whether the number is in the set.
func (s Set) Has(number int) bool {
	i, _ := slices.BinarySearchFunc(s, number+1, func(r interval, end int) int { return cmp.Compare(r.to, end) })
	return i < len(s) && s[i].from <= number
}
