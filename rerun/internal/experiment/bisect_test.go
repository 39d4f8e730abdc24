package experiment

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// flakyFrom returns a test that fails at that rate from one commit on.
func flakyFrom(first int, rate float64, dice *rand.Rand) func(context.Context, int) (bool, error) {
	return func(_ context.Context, commit int) (bool, error) {
		return commit >= first && dice.Float64() < rate, nil
	}
}

func TestBisectIsRightAsOftenAsItClaims(t *testing.T) {
	const commits, tries = 64, 400
	for _, rate := range []float64{0.05, 0.1, 0.25, 0.5} {
		dice := rand.New(rand.NewPCG(uint64(100*rate), 1))
		claimed, right, runs := 0, 0, 0
		for range tries {
			first := 1 + dice.IntN(commits)
			blame, err := Bisect(t.Context(), commits, flakyFrom(first, rate, dice))
			require.NoError(t, err)
			if runs += blame.Runs; blame.Confidence >= 0.95 {
				claimed++
				if blame.Commit == first {
					right++
				}
			}
		}
		t.Logf("at %v: right in %d of %d claims, in %d runs each", rate, right, claimed, runs/tries)
		assert.Equal(t, tries, claimed)
		assert.GreaterOrEqual(t, float64(right), 0.95*float64(claimed))
	}
}

func TestBisectDoubtsWhatItIsTold(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 1))
	blame, err := Bisect(t.Context(), 20, flakyFrom(0, 0.3, dice))
	require.NoError(t, err)
	assert.Zero(t, blame.Commit, "the good commit is flaky too")

	blame, err = Bisect(t.Context(), 20, flakyFrom(21, 0.3, dice))
	require.NoError(t, err)
	assert.Zero(t, blame.Failures, "the bad commit is sound")
}

func TestBisectGoesRoundCommitsThatCannotRunTheTest(t *testing.T) {
	with := func(fault error, faulty func(int) bool) Blame {
		run := flakyFrom(9, 0.5, rand.New(rand.NewPCG(1, 1)))
		blame, err := Bisect(t.Context(), 20, func(ctx context.Context, commit int) (bool, error) {
			if faulty(commit) {
				return false, fault
			}
			return run(ctx, commit)
		})
		require.NoError(t, err)
		return blame
	}
	added := with(ErrAbsent, func(commit int) bool { return commit < 9 })
	assert.Equal(t, 9, added.Commit)
	assert.Greater(t, added.Confidence, 0.95)
	assert.Equal(t, 9, with(ErrUntestable, func(commit int) bool { return commit > 9 && commit < 18 }).Commit)
	assert.Less(t, with(ErrUntestable, func(commit int) bool { return commit == 8 }).Confidence, 0.51, "it could be either")
}
