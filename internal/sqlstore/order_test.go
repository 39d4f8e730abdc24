package sqlstore_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/synth"
)

func shuffle[T any](items []T) []T {
	rand.New(rand.NewPCG(1, 0)).Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

func TestOrderIsKeptUnlessALargeRunIsScattered(t *testing.T) {
	type results = []evidence.Result
	cases := []struct {
		name    string
		arrange func(results) results
		ordered bool
	}{
		{"as at first", slices.Clone[results], true},
		{"suites out of turn", func(all results) results {
			return slices.Concat(shuffle(slices.Collect(slices.Chunk(all, synth.PerSuite)))...)
		}, true},
		{"all twice", func(all results) results { return slices.Concat(all, all) }, true},
		{"each twice", func(all results) (twice results) {
			for _, r := range all {
				twice = append(twice, r, r)
			}
			return twice
		}, true},
		{"a few at random", func(all results) results { return shuffle(all)[:1500] }, true},
		{"none", func(results) results { return results{} }, true},
		{"all at random", shuffle[evidence.Result], false},
	}
	eachDatabase(t, func(t *testing.T, s store) {
		stored := func(id string) (found evidence.Run) {
			for run, err := range s.Runs(t.Context(), evidence.RunQuery{ID: id}) {
				require.NoError(t, err)
				found = run
			}
			return found
		}
		for n, c := range cases {
			run := synth.Run(n, 9000, 0.01)
			run.Results = c.arrange(run.Results)
			returned, err := s.Record(t.Context(), run)
			require.NoError(t, err)
			got := stored(run.ID)
			assert.Equal(t, c.ordered, returned.Ordered, c.name)
			assert.Equal(t, c.ordered, got.Ordered, c.name)
			assert.True(t, synth.Whole(run, got), c.name)
			sameTest := func(a, b evidence.Result) bool { return a.Test == b.Test }
			assert.Equal(t, c.ordered, slices.EqualFunc(run.Results, got.Results, sameTest), c.name)

			shard := evidence.Run{ID: run.ID, Results: results{{Test: evidence.Test{Name: "late"}, Outcome: evidence.Pass}}}
			_, err = s.Record(t.Context(), shard)
			require.NoError(t, err)
			assert.Equal(t, c.ordered, stored(run.ID).Ordered, "%s, with a later shard", c.name)
		}
	})
}
