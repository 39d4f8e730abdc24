package insight_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/adapters/owners"
	"github.com/flakewarden/flakewarden/adapters/sqlite"
	"github.com/flakewarden/flakewarden/adapters/upkeep"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/review"
)

// unsummed is a store that has no summaries and cannot be written, so each answer comes from all of its runs.
type unsummed struct{ flakewarden.Store }

func (s unsummed) Get(ctx context.Context, key string) (evidence.Record, error) {
	if strings.HasPrefix(key, record.Key(record.Summary)) {
		return evidence.Record{}, evidence.ErrNotFound
	}
	return s.Store.Get(ctx, key)
}

func (unsummed) Put(context.Context, ...evidence.Record) error { return errors.New("read-only") }

func testNamed(i int) evidence.Test { return evidence.Test{Suite: "cart", Name: fmt.Sprint("Test", i)} }

// answers returns what each kind of question says of the store.
func answers(t *testing.T, store flakewarden.Store, opts insight.Options) string {
	ctx := t.Context()
	var all []any
	add := func(answer any, err error) {
		require.NoError(t, err)
		all = append(all, answer)
	}
	add(insight.Top(ctx, store, opts))
	tests, err := insight.Tests(ctx, store, opts)
	add(tests, err)
	runs, _, err := insight.Runs(ctx, store, opts, insight.RunFilter{})
	add(runs, err)
	add(insight.Pending(ctx, store, opts))
	add(insight.Explain(ctx, store, "", tests[0].Test, opts))
	opts.Days = 2
	add(insight.Top(ctx, store, opts))
	text, err := json.MarshalIndent(all, "", " ")
	require.NoError(t, err)
	return string(text)
}

// randomRun has 24 tests: one that is broken now and then, three that flake, and an outage in one run of 40.
func randomRun(random *rand.Rand, n int) evidence.Run {
	r := evidence.Run{
		ID: fmt.Sprint(n), Time: start.Add(time.Duration(n) * 20 * time.Minute), Commit: fmt.Sprint("c", n),
		Branch: []string{"main", "main", "main", "a", "b"}[random.IntN(5)], Untrusted: random.IntN(20) == 0,
		Author: fmt.Sprint(random.IntN(3), "@example.com"),
	}
	if random.IntN(6) == 0 {
		r.Commit = fmt.Sprint("c", random.IntN(n+1))
	}
	outage := random.IntN(40) == 0
	for i := range 24 {
		failure, passed := fail("cart", testNamed(i).Name), pass("cart", testNamed(i).Name)
		failure.Seconds, failure.Message = 2, failure.Message+[]string{"", " in the vault"}[random.IntN(2)]
		switch {
		case outage, i == 0 && n/7%5 == 4, i < 3 && random.IntN(12) == 0:
			r.Results = append(r.Results, failure)
		case i == 3 && n > 100 && random.IntN(3) == 0:
			r.Results = append(r.Results, failure, passed)
		default:
			r.Results = append(r.Results, passed)
		}
	}
	return r
}

func TestAKeptSummaryAgreesWithOneMadeAfresh(t *testing.T) {
	for seed := range uint64(2) {
		ctx, random, e := t.Context(), rand.New(rand.NewPCG(seed, 0)), recorded(t)
		opts := insight.Options{Owners: owners.New(owners.Options{Dir: t.TempDir()})}
		for n := range 240 {
			r := randomRun(random, n)
			switch {
			case n%97 == 96: // A shard comes very late.
				r = randomRun(random, random.IntN(n))
				r.Commit, r.Results = "", r.Results[:2]
			case n%5 == 4:
				r.Time = r.Time.Add(-time.Duration(random.IntN(200)) * time.Minute)
			case n == 150:
				require.NoError(t, e.Rename(ctx, "", testNamed(1), evidence.Test{Suite: "till", Name: "TestMoved"}))
			}
			if n%3 == 0 {
				require.NoError(t, e.Record(ctx, r))
			} else {
				_, err := e.Triage(ctx, r)
				require.NoError(t, err)
			}
			if failed := r.Failed(); len(failed) > 0 && random.IntN(8) == 0 {
				label := []evidence.Label{evidence.Flaky, evidence.RealDefect}[random.IntN(2)]
				word := flakewarden.Feedback{Run: r.ID, Test: failed[len(failed)-1], Label: label, By: "reviewer"}
				require.NoError(t, e.Confirm(ctx, word))
			}
			if random.IntN(4) == 0 {
				require.NoError(t, insight.Refresh(ctx, e.Store(), opts))
			}
			if n%30 == 29 {
				require.Equal(t, answers(t, unsummed{e.Store()}, opts), answers(t, e.Store(), opts), "seed %d, run %d", seed, n)
			}
		}
	}
}

// metered counts the runs and observations that are read.
type metered struct {
	flakewarden.Store
	read int
}

func (m *metered) Histories(ctx context.Context, q evidence.HistoryQuery) ([]evidence.History, error) {
	histories, err := m.Store.Histories(ctx, q)
	for _, h := range histories {
		m.read += len(h)
	}
	return histories, err
}

func (m *metered) Runs(ctx context.Context, q evidence.RunQuery) iter.Seq2[evidence.Run, error] {
	return func(yield func(evidence.Run, error) bool) {
		for run, err := range m.Store.Runs(ctx, q) {
			if m.read++; !yield(run, err) {
				return
			}
		}
	}
}

// hourly returns the nth run of a history in which TestPay flakes in every fifth, and 30 tests fail in the third.
func hourly(n int) evidence.Run {
	r := run(pass("cart", "TestPay"))
	if n%5 == 0 {
		r = run(fail("cart", "TestPay"), pass("cart", "TestPay"))
	}
	for i := range 30 {
		if r.Results = append(r.Results, pass("cart", testNamed(i).Name)); n == 2 {
			r.Results[len(r.Results)-1] = fail("cart", testNamed(i).Name)
		}
	}
	r.ID, r.Commit, r.Time = fmt.Sprint(n), fmt.Sprint("c", n), start.Add(time.Duration(n)*time.Hour)
	return r
}

func recordHourly(t *testing.T, e *flakewarden.Engine, from, to int) {
	for n := from; n < to; n++ {
		require.NoError(t, e.Record(t.Context(), hourly(n)))
	}
}

func TestNeitherAQuestionNorANewRunReadsMoreOfALongerHistory(t *testing.T) {
	read := func(runs int) (question, newRun int) {
		ctx, e, opts := t.Context(), recorded(t), insight.Options{Projects: []string{""}}
		store := &metered{Store: e.Store()}
		recordHourly(t, e, 0, runs)
		require.NoError(t, insight.Refresh(ctx, store, opts))
		recordHourly(t, e, runs, runs+1)
		store.read = 0
		require.NoError(t, insight.Refresh(ctx, store, opts))
		newRun, store.read = store.read, 0

		ranking, err := insight.Top(ctx, store, opts)
		require.NoError(t, err)
		assert.Equal(t, runs/5+1, ranking.Flakes[0].Builds)
		_, total, err := insight.Runs(ctx, store, opts, insight.RunFilter{Limit: 25})
		require.NoError(t, err)
		assert.Equal(t, runs+1, total)
		story, err := insight.Profile(ctx, store, "", ranking.Flakes[0].Test, opts)
		require.NoError(t, err)
		assert.Equal(t, runs+1, story.Runs)
		story, err = insight.Profile(ctx, store, "", testNamed(7), opts)
		require.NoError(t, err)
		assert.Equal(t, []any{true, []string{"2"}}, []any{story.Partial, story.FailedIn})
		return store.read, newRun
	}
	question, newRun := read(210)
	longQuestion, longNewRun := read(1000)
	assert.Equal(t, []int{question, newRun}, []int{longQuestion, longNewRun})
}

func sqliteEngine(t *testing.T) *flakewarden.Engine {
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "history.db"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	e, err := flakewarden.New(flakewarden.WithStore(store))
	require.NoError(t, err)
	return e
}

func TestSummariesFollowMergingAndPruning(t *testing.T) {
	ctx, e, opts := t.Context(), sqliteEngine(t), insight.Options{}
	agree := func() string {
		kept := answers(t, e.Store(), opts)
		require.Equal(t, answers(t, unsummed{e.Store()}, opts), kept)
		return kept
	}
	recordHourly(t, e, 0, 90)
	before := agree()
	for _, change := range []func(*flakewarden.Engine) error{
		func(other *flakewarden.Engine) error {
			word := flakewarden.Feedback{Run: "5", Test: hourly(5).Results[0].Test, Label: evidence.RealDefect, By: "reviewer"}
			return other.Confirm(ctx, word)
		},
		func(other *flakewarden.Engine) error { return other.Rename(ctx, "", testNamed(1), testNamed(99)) },
	} {
		other := recorded(t)
		recordHourly(t, other, 5, 6)
		require.NoError(t, change(other))
		_, err := upkeep.Merge(ctx, e, []flakewarden.Store{other.Store()}, upkeep.MergeOptions{})
		require.NoError(t, err)
		after := agree()
		assert.NotEqual(t, before, after)
		before = after
	}

	_, err := upkeep.Prune(ctx, e, hourly(10).Time, upkeep.PruneOptions{})
	require.NoError(t, err)
	left, err := e.Store().List(ctx, record.Key(record.Summary))
	require.NoError(t, err)
	assert.Empty(t, left, "they held the pruned runs' messages")
	assert.NotContains(t, agree(), "Test7 found no lock")
}

func TestQuestionsAndRunsAtOnceLoseNothing(t *testing.T) {
	ctx, e := t.Context(), recorded(t)
	var group sync.WaitGroup
	for worker := range 4 {
		group.Go(func() {
			for n := worker; n < 160; n += 4 {
				assert.NoError(t, e.Record(ctx, hourly(n)))
				runs, _, err := insight.Runs(ctx, e.Store(), insight.Options{}, insight.RunFilter{Search: fmt.Sprint(n)})
				assert.NoError(t, err)
				assert.Len(t, slices.DeleteFunc(runs, func(r insight.Run) bool { return r.ID != fmt.Sprint(n) }), 1)
			}
		})
	}
	group.Wait()
	assert.Equal(t, answers(t, unsummed{e.Store()}, insight.Options{}), answers(t, e.Store(), insight.Options{}))
}

func TestDaysNarrowTheRankingAndTheRunsAlike(t *testing.T) {
	ctx, e := t.Context(), recorded(t)
	recordHourly(t, e, 0, 100) // From 09:00, so the last two days have runs 63 to 99.
	opts := insight.Options{Days: 2}
	ranking, err := insight.Top(ctx, e.Store(), opts)
	require.NoError(t, err)
	assert.Equal(t, []int{37, 7, 7, 2}, []int{ranking.Tally.Builds, ranking.Tally.Flaked, ranking.Flakes[0].Builds, len(ranking.Days)})
	assert.Equal(t, start, ranking.Flakes[0].FirstSeen)

	runs, total, err := insight.Runs(ctx, e.Store(), opts, insight.RunFilter{Only: insight.FlakedRuns, Offset: 2, Limit: 2})
	require.NoError(t, err)
	assert.Equal(t, []any{7, "85", "80"}, []any{total, runs[0].ID, runs[1].ID})
}

func TestAProfileChartsTheRate(t *testing.T) {
	e := recorded(t)
	recordHourly(t, e, 0, 200)
	story, err := insight.Profile(t.Context(), e.Store(), "", hourly(0).Results[0].Test, insight.Options{})
	require.NoError(t, err)
	require.Len(t, story.Rates, 10)
	for _, rate := range story.Rates {
		assert.Equal(t, []int{20, 4, 0}, []int{rate.Runs, rate.Recovered, rate.Failed})
	}
}

func TestABuildKeepsASummaryUpOnlyIfThatIsQuick(t *testing.T) {
	ctx, e := t.Context(), recorded(t)
	keepsUp := func() bool {
		store := &metered{Store: e.Store()}
		require.NoError(t, insight.KeepUp(ctx, store, "", insight.Options{}))
		return store.read > 0
	}
	refresh := func() { require.NoError(t, insight.Refresh(ctx, e.Store(), insight.Options{})) }
	recordHourly(t, e, 0, 3)
	assert.True(t, keepsUp(), "a new project")
	assert.False(t, keepsUp(), "nothing has changed")
	recordHourly(t, e, 3, 100)
	assert.False(t, keepsUp(), "far behind")
	refresh()
	recordHourly(t, e, 100, 101)
	assert.True(t, keepsUp(), "one run behind")
	recordHourly(t, e, 0, 1)
	assert.False(t, keepsUp(), "a settled run may have changed")

	many := hourly(101)
	for i := range 500 {
		many.Results = append(many.Results, fail("till", testNamed(i).Name), pass("till", testNamed(i).Name))
	}
	require.NoError(t, e.Record(review.Copying(ctx), many))
	refresh()
	recordHourly(t, e, 102, 103)
	assert.False(t, keepsUp(), "very many flakes")
}
