package similarity

import (
	"hash/fnv"
	"slices"
)

// set holds the sorted hashes of distinct strings.
type set []uint32

func newSet(members []string) set {
	s := make(set, len(members))
	for i, member := range members {
		h := fnv.New32a()
		_, _ = h.Write([]byte(member)) // A hash cannot fail.
		s[i] = h.Sum32()
	}
	slices.Sort(s)
	return slices.Compact(s)
}

func trigrams(s string) set {
	if s == "" {
		return nil
	}
	runes := []rune(" " + s + " ")
	grams := make([]string, len(runes)-2)
	for i := range grams {
		grams[i] = string(runes[i : i+3])
	}
	return newSet(grams)
}

func common(a, b set) (n float64) {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] < b[0]:
			a = a[1:]
		case a[0] > b[0]:
			b = b[1:]
		default:
			n, a, b = n+1, a[1:], b[1:]
		}
	}
	return n
}

func dice(a, b set) float64 { return 2 * common(a, b) / float64(max(len(a)+len(b), 1)) }

func overlap(a, b set) float64 { return common(a, b) / float64(max(min(len(a), len(b)), 1)) }

// disjoint is 1 if both sets have members, and none in common.
func disjoint(a, b set) float64 { return truth(len(a) > 0 && len(b) > 0 && common(a, b) == 0) }

func (s set) without(other set) set {
	return slices.DeleteFunc(slices.Clone(s), func(member uint32) bool {
		_, found := slices.BinarySearch(other, member)
		return found
	})
}
