package scenario

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/sqlite"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

// BenchmarkGreenRunWithQuarantines shows what the checks for a release add to a
// green run of 10,000 tests, with 500 proposals in the queue.
func BenchmarkGreenRunWithQuarantines(b *testing.B) {
	for _, live := range []int{0, 50} {
		b.Run(fmt.Sprint(live, " live"), func(b *testing.B) {
			store, err := sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "history.db"))
			require.NoError(b, err)
			defer store.Close()
			g := newGated(b, flakewarden.WithStore(store))
			results := make([]evidence.Result, 10000)
			var proposals []route.Proposal
			for i := range results {
				results[i] = evidence.Result{Test: evidence.Test{Suite: "cart", Name: fmt.Sprint("Test", i)}, Outcome: evidence.Pass}
				if i%20 == 0 {
					proposals = append(proposals, route.Proposal{Kind: route.KindQuarantine, Test: results[i].Test, Signature: "sig"})
				}
			}
			green := func() {
				run := g.next("main")
				run.Results = results
				g.triage(run)
			}
			for range 120 {
				green()
			}
			proposals, err = g.Queue().Submit(b.Context(), proposals...)
			require.NoError(b, err)
			for _, p := range proposals[:live] {
				g.decide(p, route.Approved)
			}
			for b.Loop() {
				green()
			}
		})
	}
}
