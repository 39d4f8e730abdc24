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
)

func TestProjectsVerdictsAndCorrections(t *testing.T) {
	ctx, test := t.Context(), evidence.Test{Suite: "cart", Name: "TestPay"}
	e, err := flakewarden.New()
	require.NoError(t, err)
	for project, year := range map[string]int{"old": 2001, "new": 2025} {
		for i := range 2 {
			_, err := e.Triage(ctx, evidence.Run{
				ID: fmt.Sprint(i), Project: project, Time: time.Date(year, 1, 1, 0, 0, i, 0, time.UTC),
				Results: []evidence.Result{{Test: test, Outcome: evidence.Fail, Message: "the ledger is locked"}, {Test: test, Outcome: evidence.Pass}},
			})
			require.NoError(t, err)
		}
	}
	require.NoError(t, e.Confirm(ctx, flakewarden.Feedback{Project: "new", Run: "1", Test: test, Label: evidence.RealDefect, By: "reviewer"}))

	ranking, err := insight.Top(ctx, e.Store(), insight.Options{Limit: 1})
	require.NoError(t, err)
	require.Len(t, ranking.Flakes, 1)
	assert.Equal(t, 2, ranking.Total)
	assert.Equal(t, "old", ranking.Flakes[0].Project, "each project ages from its own newest run")
	assert.InDelta(t, 2.0/3, ranking.Flakes[0].Share, 0.001, "a failure that a person called a defect does not count")

	story, err := insight.Explain(ctx, e.Store(), "new", test, insight.Options{})
	require.NoError(t, err)
	assert.Equal(t, []int{2, 2, 1}, []int{story.Runs, story.Failures, story.Flakes})
	assert.Equal(t, evidence.Flaky, story.Timeline[0].Verdict.Label)

	matches, err := insight.Find(ctx, e.Store(), insight.Options{}, "cart.TestPay")
	require.NoError(t, err)
	assert.Equal(t, []insight.Match{{Project: "new", Test: test}, {Project: "old", Test: test}}, matches)
	_, err = insight.Explain(ctx, e.Store(), "other", test, insight.Options{})
	assert.ErrorIs(t, err, evidence.ErrNotFound)
}

func TestARunDatedInTheFutureAgesNoFlake(t *testing.T) {
	e := recorded(t, run(fail("cart", "TestTotal"), pass("cart", "TestTotal")))
	score := func() float64 {
		ranking, err := insight.Top(t.Context(), e.Store(), insight.Options{Now: func() time.Time { return start }})
		require.NoError(t, err)
		require.Len(t, ranking.Flakes, 1)
		return ranking.Flakes[0].Score
	}
	before, ahead := score(), run(pass("pay", "TestPay"))
	ahead.Time = start.AddDate(1, 0, 0)
	require.NoError(t, e.Record(t.Context(), ahead))
	assert.InDelta(t, before, score(), 1e-9)
}

func TestARaceIsNoFlake(t *testing.T) {
	for stack, flakes := range map[string]int{"": 1, "WARNING: DATA RACE": 0} {
		e, err := flakewarden.New()
		require.NoError(t, err)
		test := evidence.Test{Suite: "cart", Name: "TestPay"}
		require.NoError(t, e.Record(t.Context(), evidence.Run{Results: []evidence.Result{
			{Test: test, Outcome: evidence.Fail, Message: "the ledger is locked", Stack: stack},
			{Test: test, Outcome: evidence.Pass},
		}}))
		ranking, err := insight.Top(t.Context(), e.Store(), insight.Options{})
		require.NoError(t, err)
		assert.Len(t, ranking.Flakes, flakes, stack)
	}
}

func TestALaterWordOnAFailureLeavesTheEarlierOneInItsRun(t *testing.T) {
	flake := run(fail("cart", "TestPay"), pass("cart", "TestPay"))
	ctx, e, test := t.Context(), recorded(t, flake, flake), flake.Results[0].Test
	for _, word := range []flakewarden.Feedback{
		{Run: "0", Label: evidence.RealDefect}, {Run: "1", Label: evidence.Environment},
		{Run: "1", Label: evidence.Flaky}, {Run: "1", Label: evidence.Flaky},
	} {
		word.Test, word.By = test, "reviewer"
		require.NoError(t, e.Confirm(ctx, word))
	}
	all, err := insight.Confirmations(ctx, e.Store(), nil)
	require.NoError(t, err)
	assert.Len(t, all, 3, "a repeat adds nothing")

	story, err := insight.Profile(ctx, e.Store(), "", test, insight.Options{})
	require.NoError(t, err)
	events, err := insight.Events(ctx, e.Store(), story, []string{"0", "1"})
	require.NoError(t, err)
	assert.Equal(t, []any{evidence.RealDefect, false}, []any{events[0].Correction.Label, events[0].Flaked})
	assert.Equal(t, []any{evidence.Flaky, true}, []any{events[1].Correction.Label, events[1].Flaked})
}
