package insight_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
)

func TestRunsHaveAStatusWithOrWithoutVerdicts(t *testing.T) {
	ctx := t.Context()
	e := recorded(t,
		run(pass("cart", "TestPay")),
		run(fail("cart", "TestPay"), pass("cart", "TestPay")),
		run(fail("cart", "TestPay")),
		evidence.Run{Results: []evidence.Result{pass("cart", "TestPay")}, Incomplete: "a shard is missing"},
	)
	judged := run(fail("cart", "TestTax"), fail("cart", "TestTax"))
	judged.Time = start.Add(time.Hour)
	_, err := e.Triage(ctx, judged)
	require.NoError(t, err)

	listing, err := insight.List(ctx, e.Store(), nil)
	require.NoError(t, err)
	var statuses []flakewarden.Status
	for _, r := range listing.Runs {
		statuses = append(statuses, r.Status)
	}
	assert.Equal(t, []flakewarden.Status{
		flakewarden.Green, insight.StatusRecovered, insight.StatusFailed, insight.StatusFailed, flakewarden.Red,
	}, statuses)
	assert.Equal(t, map[evidence.Label]int{evidence.RealDefect: 1}, listing.Runs[4].Labels)
	require.Len(t, listing.Tests, 2)
	assert.Equal(t, "TestPay", listing.Tests[0].Name)
	assert.Equal(t, []int{2, 1}, []int{listing.Tests[0].Failures, listing.Tests[1].Failures},
		"runs count, not attempts")

	// The ranking has the same runs, and knows what the flake did to them.
	ranking, err := insight.Top(ctx, e.Store(), insight.Options{})
	require.NoError(t, err)
	want := listing.Runs
	want[1].Flaked, want[2].Flaked, want[2].Lost = true, true, true
	assert.Equal(t, want, ranking.Runs)
}
