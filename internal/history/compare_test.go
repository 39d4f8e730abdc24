package history

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/evidence"
)

func TestFailsMoreIsFishersTest(t *testing.T) {
	of := func(failures, runs int) evidence.Tally { return evidence.Tally{Runs: runs, Failures: failures} }
	assert.False(t, FailsMore(of(4, 4), of(0, 4)), "1 in 70")
	assert.True(t, FailsMore(of(4, 4), of(0, 5)), "1 in 126")
	assert.False(t, FailsMore(of(5, 12), of(0, 12)), "1 in 54")
	assert.True(t, FailsMore(of(6, 12), of(0, 12)), "1 in 146")
	assert.False(t, FailsMore(of(0, 12), of(6, 12)), "the other way round")
	assert.False(t, FailsMore(of(9, 9), of(0, 0)), "no control")
}

func TestAFixIs95PercentSureAtEveryRate(t *testing.T) {
	for rate := 0.0001; rate <= 1; rate *= 1.1 {
		passes := PassesNeeded(rate)
		assert.GreaterOrEqual(t, ChanceToFail(rate, passes), 0.95, rate)
		assert.Less(t, SureOfFix(rate, passes-1), 0.95, rate)
	}
	assert.Equal(t, 2995, PassesNeeded(0.001))
	assert.InDelta(t, 0.51, LeastRate(evidence.Tally{Runs: 4, Failures: 4}), 0.005)
}
