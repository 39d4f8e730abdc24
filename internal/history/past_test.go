package history_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/memstore"
	"github.com/flakewarden/flakewarden/internal/record"
)

// randomHistory has branches, forks, commits that run again, retries, and perhaps a rise in failures.
func randomHistory(random *rand.Rand) (h evidence.History) {
	rate, rise := random.Float64()/4, random.IntN(200)
	for i := range 100 {
		run := &evidence.RunInfo{
			ID: fmt.Sprint(i), Commit: fmt.Sprint("c", i-random.IntN(4)), Untrusted: random.IntN(10) == 0,
			Branch: []string{"main", "main", "a", "b"}[random.IntN(4)],
		}
		way := fmt.Sprint(random.IntN(3))
		fail := evidence.Attempt{Outcome: evidence.Fail, Signature: evidence.Signature{Exact: way, Loose: way}}
		attempts := []evidence.Attempt{fail, {Outcome: evidence.Pass}}
		if i == rise {
			rate = 0.7
		}
		if random.Float64() > rate {
			attempts = attempts[1:]
		} else if random.IntN(4) > 0 {
			attempts = attempts[:1]
		}
		h = append(h, evidence.Observation{Run: run, Attempts: attempts})
	}
	return h
}

func TestAPastSaysWhatTheWholeHistoryDoes(t *testing.T) {
	random, kept, rises := rand.New(rand.NewPCG(1, 2)), 0, 0
	for range 300 {
		h := randomHistory(random)
		past := history.Past{}.Extend(h, "")
		assert.Equal(t, history.Track{History: h}.Flaked(""), history.Track{History: past.History()}.Flaked(""))

		want, got := history.OnsetOf(h, ""), past.Onset("")
		want.Point.Before = nil
		assert.Equal(t, []any{want.First, want.Point}, []any{got.First, got.Point})
		kept += len(past.Kept)
		if got.Point.After != nil {
			rises++
		}
	}
	assert.Less(t, kept, 300*100*2/3, "passes are left out")
	assert.Greater(t, rises, 30)
}

func TestChangesNeverUnderstateTheirReach(t *testing.T) {
	ctx, store, random := t.Context(), memstore.New(), rand.New(rand.NewPCG(3, 4))
	minute := func(n int) time.Time { return time.Unix(int64(60*n), 0) }
	var times []int
	for i := range 300 {
		times = append(times, i-random.IntN(3))
		require.NoError(t, history.NoteChange(ctx, store, record.Key("shop"), minute(times[i])))
		changes, err := history.LoadChanges(ctx, store, "shop")
		require.NoError(t, err)
		for seen, at := range times {
			require.True(t, changes.Reach(int64(seen), minute(at)), "change %d of %d", seen, i)
		}
		require.False(t, changes.Reach(changes.Count, minute(i)), "all were seen")
		require.False(t, changes.Reach(changes.Count-1, minute(i-48)), "the latest is of a recent run")
	}
}
