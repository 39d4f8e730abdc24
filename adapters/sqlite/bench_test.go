package sqlite_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/synth"
)

// BenchmarkTriageCalls times what the engine asks of a store that has 200 runs of 100,000 tests.
func BenchmarkTriageCalls(b *testing.B) {
	large := func(n int) evidence.Run { return synth.Run(n, 100_000, 0.005) }
	path := newPath(b)
	fill(b, path, 0, 200, large)
	store, run := open(b, path), large(200)

	b.Run("Histories", func(b *testing.B) {
		q := evidence.HistoryQuery{Tests: run.Failed(), Limit: 200}
		for b.Loop() {
			_, err := store.Histories(b.Context(), q)
			require.NoError(b, err)
		}
	})
	b.Run("Runs", func(b *testing.B) {
		for b.Loop() {
			for _, err := range store.Runs(b.Context(), evidence.RunQuery{FailedTestsOnly: true, Limit: 50}) {
				require.NoError(b, err)
			}
		}
	})
	b.Run("Record", func(b *testing.B) {
		for b.Loop() {
			run.ID += "+"
			_, err := store.Record(b.Context(), run)
			require.NoError(b, err)
		}
	})
}
