package similarity

import (
	"hash/fnv"

	"github.com/flakewarden/flakewarden/internal/snapshot/set"
)

// hashes stands for a set of strings, and is quicker to compare.
type hashes = set.Of[uint32]

func hash(members []string) hashes {
	sums := make([]uint32, len(members))
	for i, member := range members {
		h := fnv.New32a()
		_, _ = h.Write([]byte(member)) // A hash cannot fail.
		sums[i] = h.Sum32()
	}
	return set.New(sums)
}

func trigrams(s string) hashes {
	if s == "" {
		return nil
	}
	runes := []rune(" " + s + " ")
	grams := make([]string, len(runes)-2)
	for i := range grams {
		grams[i] = string(runes[i : i+3])
	}
	return hash(grams)
}

// disjoint is 1 if both sets have members, and none in common.
func disjoint(a, b hashes) float64 { return truth(len(a) > 0 && len(b) > 0 && a.Common(b) == 0) }
