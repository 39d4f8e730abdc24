package history

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/evidence"
)

func TestFlakeRate(t *testing.T) {
	h := strip(".r.F.o.F..", at(oneCommit, 7, 8))
	assert.Equal(t, Rate{Runs: 10, Since: start, Flakes: 3, Proofs: []string{"c", "c1"}, Proved: 2}, FlakeRate(h, "", failed.Signature))

	passes := func(n int) string { return strings.Repeat(".", n) }
	for marks, want := range map[string]float64{
		"..........":               0,
		".r.F.o.F..":               0.4,
		"r":                        0.1,  // A short history is padded.
		"r.FFFFFFFF" + passes(10):  0.05, // A breakage is no flake.
		"FFFFFFFFFF":               0.1,  // But a test that has failed has some rate.
		"rrrr" + passes(199) + "r": 0.005,
		"r" + passes(399):          0.0025,
	} {
		assert.InDelta(t, want, FlakeRate(strip(marks), "", evidence.Signature{}).Share(), 1e-9, marks)
	}
}

func TestPassesNeededAreEnoughAtEveryRate(t *testing.T) {
	for rate, want := range map[float64]int{0.001: 2995, 0.01: 299, 0.05: 59, 0.1: 29, 0.2: 14, 0.9: 5, 1: 5, 0: 59} {
		assert.Equal(t, want, PassesNeeded(rate), rate)
	}
	for rate := 0.0001; rate < 1; rate *= 1.1 {
		assert.LessOrEqual(t, math.Pow(1-rate, float64(PassesNeeded(rate))), 0.05, rate)
	}
}
