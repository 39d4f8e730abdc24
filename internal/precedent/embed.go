package precedent

import (
	"context"
	"errors"
	"hash/fnv"
	"math"
	"regexp"
	"strings"
)

const dimensions = 512

var token = regexp.MustCompile(`\pL[\pL\pN_]*|\pN+`)

// hashWords is the default embedder. It hashes each distinct word and pair of
// neighbours, which suits failures: they repeat the same identifiers, and are
// seldom paraphrased.
func hashWords(_ context.Context, text string) ([]float32, error) {
	vector := make([]float32, dimensions)
	seen := map[string]bool{}
	add := func(feature string) {
		if seen[feature] {
			return
		}
		seen[feature] = true
		h := fnv.New64a()
		_, _ = h.Write([]byte(feature)) // A hash cannot fail.
		sum := h.Sum64()
		vector[(sum>>8)%dimensions] += float32(math.Copysign(1, float64(int8(sum>>32))))
	}
	add("") // No text has the zero vector, whose direction is undefined.
	previous := ""
	for _, word := range token.FindAllString(strings.ToLower(text), -1) {
		add(word)
		add(previous + " " + word)
		previous = word
	}
	return vector, nil
}

func unit(vector []float32) ([]float32, error) {
	var sum float64
	for _, v := range vector {
		sum += float64(v) * float64(v)
	}
	length := math.Sqrt(sum)
	if length == 0 || math.IsNaN(length) || math.IsInf(length, 0) {
		return nil, errors.New("the embedder returned a vector with no direction")
	}
	scaled := make([]float32, len(vector))
	for i, v := range vector {
		scaled[i] = float32(float64(v) / length)
	}
	return scaled, nil
}
