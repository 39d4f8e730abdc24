package insight_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/review"
)

var start = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)

func fail(suite, name string) evidence.Result {
	test := evidence.Test{Suite: suite, Name: name}
	return evidence.Result{Test: test, Outcome: evidence.Fail, Message: "LockTimeout: " + name + " found no lock"}
}

func pass(suite, name string) evidence.Result {
	return evidence.Result{Test: evidence.Test{Suite: suite, Name: name}, Outcome: evidence.Pass}
}

func run(results ...evidence.Result) evidence.Run { return evidence.Run{Results: results} }

// recorded returns an engine that has the runs, a minute apart and numbered from 0. Its clock is a day on.
func recorded(t *testing.T, runs ...evidence.Run) *flakewarden.Engine {
	e, err := flakewarden.New(flakewarden.WithClock(func() time.Time { return start.AddDate(0, 0, 1) }))
	require.NoError(t, err)
	for i, r := range runs {
		r.ID, r.Time = fmt.Sprint(i), start.Add(time.Duration(i)*time.Minute)
		require.NoError(t, e.Record(review.Copying(t.Context()), r)) // It proposes nothing.
	}
	return e
}

func TestOnlyASearchTakesAPartOfAName(t *testing.T) {
	ctx := t.Context()
	store := recorded(t, run(fail("cart", "TestPay"), pass("cart", "TestTax"), pass("shop", "TestTax"))).Store()
	pay := insight.Match{Test: evidence.Test{Suite: "cart", Name: "TestPay"}}

	m, err := insight.FindOne(ctx, store, insight.Options{}, "pay")
	require.NoError(t, err)
	assert.Equal(t, pay, m)
	_, err = insight.FindOne(ctx, store, insight.Options{}, "TestTax")
	assert.EqualError(t, err, "\"TestTax\" fits 2 tests; give one of them:\n  cart TestTax\n  shop TestTax")

	_, err = insight.FindNamed(ctx, store, insight.Options{}, "pay")
	assert.ErrorContains(t, err, `no test like "pay"`)
	m, err = insight.FindNamed(ctx, store, insight.Options{}, "TestPay")
	require.NoError(t, err)
	assert.Equal(t, pay, m)
	m, err = insight.FindSuite(ctx, store, insight.Options{}, "cart")
	require.NoError(t, err)
	assert.Equal(t, evidence.Test{Suite: "cart"}, m.Test)
}

func TestFindFailure(t *testing.T) {
	elsewhere := run(fail("cart", "TestTax"))
	elsewhere.Project = "other"
	store := recorded(t,
		run(fail("cart", "TestPay"), fail("cart", "TestTax")),
		run(fail("cart", "TestPay"), fail("shop", "TestPay")),
		run(pass("cart", "TestPay")),
		elsewhere,
	).Store()
	for _, c := range []struct{ name, runID, wantRun, wantErr string }{
		{name: "cart TestPay", wantRun: "1"},
		{name: "TestPay", runID: "0", wantRun: "0"},
		{name: "TestPay", wantErr: `fits both "cart TestPay" and "shop TestPay"`},
		{name: "TestTax", wantErr: `failed in the projects "" and "other"`},
		{name: "cart TestPay", runID: "2", wantErr: "no failure"},
	} {
		m, inRun, err := insight.FindFailure(t.Context(), store, nil, c.name, c.runID)
		if c.wantErr != "" {
			assert.ErrorContains(t, err, c.wantErr)
			continue
		}
		require.NoError(t, err)
		assert.Equal(t, []string{"cart TestPay", c.wantRun}, []string{m.String(), inRun})
	}
}

func TestTheLastFailureHasTheNameThatTheRunnerKnowsToday(t *testing.T) {
	onLinux := run(fail("cart", "TestPay"))
	onLinux.Variant = "linux"
	e := recorded(t, onLinux)
	renamed := evidence.Test{Suite: "cart", Name: "TestCheckout"}
	require.NoError(t, e.Rename(t.Context(), "", evidence.Test{Suite: "cart", Name: "TestPay"}, renamed))

	last, err := insight.FindLastFailure(t.Context(), e.Store(), "", "linux", "", "TestCheckout")
	require.NoError(t, err)
	require.NotNil(t, last)
	assert.Equal(t, renamed, last.Test)
	last, err = insight.FindLastFailure(t.Context(), e.Store(), "", "windows", "", "TestCheckout")
	require.NoError(t, err)
	assert.Nil(t, last)
}
