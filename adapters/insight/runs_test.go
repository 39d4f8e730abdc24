package insight_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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

	runs, total, err := insight.Runs(ctx, e.Store(), insight.Options{}, insight.RunFilter{})
	require.NoError(t, err)
	var rows []string
	for _, r := range slices.Backward(runs) {
		rows = append(rows, fmt.Sprintln(r.Status, r.Flaked, r.Lost, r.SavedBy, r.Verdicts.RealDefect))
	}
	assert.Equal(t, []string{
		"green false false  0\n", "recovered true false retry 0\n", "failed true true  0\n",
		"failed false false  0\n", "red false false  1\n",
	}, rows)
	assert.Equal(t, 5, total)

	tests, err := insight.Tests(ctx, e.Store(), insight.Options{})
	require.NoError(t, err)
	require.Len(t, tests, 2)
	assert.Equal(t, "TestPay", tests[0].Name)
	assert.Equal(t, []int{2, 1}, []int{tests[0].Failures, tests[1].Failures}, "runs count, not attempts")

	ranking, err := insight.Top(ctx, e.Store(), insight.Options{})
	require.NoError(t, err)
	assert.Equal(t, insight.Tally{
		Builds: 5, Failing: 4, Flaked: 2, Lost: 1, SavedByRetry: 1, Verdicts: insight.Verdicts{RealDefect: 1},
	}, ranking.Tally)
}

func TestPagesOfSeveralProjectsRunsAreInOneOrder(t *testing.T) {
	ctx, e := t.Context(), recorded(t)
	const runs = 450
	for n := range runs {
		r := run(pass("cart", "TestPay"))
		r.ID, r.Time = fmt.Sprint(n), start.Add(time.Duration(n)*time.Hour)
		r.Project = []string{"busy", "busy", "quiet"}[n%3]
		require.NoError(t, e.Record(ctx, r))
	}
	for offset := 0; offset < runs; offset += 50 {
		page, total, err := insight.Runs(ctx, e.Store(), insight.Options{}, insight.RunFilter{Offset: offset, Limit: 50})
		require.NoError(t, err)
		require.Equal(t, []int{runs, 50}, []int{total, len(page)})
		for i, r := range page {
			require.Equal(t, fmt.Sprint(runs-1-offset-i), r.ID)
		}
	}
}

func TestASearchCountsTheRunsOfEveryPage(t *testing.T) {
	ctx, e := t.Context(), recorded(t)
	for n := range 480 {
		r := run(pass("cart", "TestPay"))
		if n%4 == 0 {
			r = run(fail("cart", "TestPay"))
		}
		r.ID, r.Time = fmt.Sprintf("r%03d.", n), start.Truncate(24*time.Hour).Add(time.Duration(n)*time.Hour)
		r.Branch, r.Author = []string{"main", "Feature/Tax"}[n%2], []string{"Zoë", "release bot", "release bot"}[n%3]
		require.NoError(t, e.Record(ctx, r))
	}
	for name, c := range map[string]struct {
		filter      insight.RunFilter
		days, total int
		first       string
	}{
		"one old run":           {filter: insight.RunFilter{Search: "R007."}, total: 1, first: "r007."},
		"words in two fields":   {filter: insight.RunFilter{Search: " ZOË  tax "}, total: 80, first: "r477."},
		"a later page":          {filter: insight.RunFilter{Search: "tax", Offset: 239}, total: 240, first: "r001."},
		"of one kind":           {filter: insight.RunFilter{Search: "zoë", Only: insight.FailingRuns}, total: 40, first: "r468."},
		"in a window":           {filter: insight.RunFilter{Search: "zoë"}, days: 9, total: 72, first: "r477."},
		"words of two runs":     {filter: insight.RunFilter{Search: "r007. r008."}},
		"found, of other kinds": {filter: insight.RunFilter{Search: "tax", Only: insight.FailingRuns}},
	} {
		c.filter.Limit = 1
		page, total, err := insight.Runs(ctx, e.Store(), insight.Options{Days: c.days}, c.filter)
		require.NoError(t, err)
		var first string
		for _, r := range page {
			first += r.ID
		}
		assert.Equal(t, []any{c.total, c.first}, []any{total, first}, name)
	}
}
