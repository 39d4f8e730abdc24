package sqlstore_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/postgres"
	"github.com/flakewarden/flakewarden/adapters/sqlite"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/memstore"
	"github.com/flakewarden/flakewarden/internal/testutil/pgtest"
	"github.com/flakewarden/flakewarden/internal/testutil/synth"
)

// TestMain sets defaults that -rapid.seed=0 -rapid.checks=1000 override for a longer search.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "8", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
	}
	goleak.VerifyTestMain(m)
}

type store interface {
	flakewarden.Store
	DeleteRuns(ctx context.Context, project string, ids ...string) error
	Compact(ctx context.Context) error
	Close() error
}

func eachDatabase(t *testing.T, test func(*testing.T, store)) {
	for name, open := range map[string]func(*testing.T) (store, error){
		"sqlite":   func(t *testing.T) (store, error) { return sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "db")) },
		"postgres": func(t *testing.T) (store, error) { return postgres.Open(t.Context(), pgtest.Address(t)) },
	} {
		t.Run(name, func(t *testing.T) {
			s, err := open(t)
			require.NoError(t, err)
			defer func() { assert.NoError(t, s.Close()) }()
			test(t, s)
		})
	}
}

// eachCase gives every case of a property a project of its own, which is cheaper than a store.
func eachCase(t *testing.T, property func(t *rapid.T, s store, project string)) {
	eachDatabase(t, func(t *testing.T, s store) {
		cases := 0
		rapid.Check(t, func(t *rapid.T) {
			cases++
			property(t, s, fmt.Sprint("case ", cases))
		})
	})
}

func oneOf[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "") }

func minute(t *rapid.T) time.Time {
	return time.Unix(60*rapid.Int64Range(0, 12).Draw(t, "minute"), 0).UTC()
}

func someTest(t *rapid.T) evidence.Test {
	return evidence.Test{Suite: oneOf(t, "", "cart"), Name: oneOf(t, "A", "B", "C", "D", ""), Variant: oneOf(t, "", "linux")}
}

func someResult(t *rapid.T) evidence.Result {
	r := evidence.Result{
		Test: someTest(t), Outcome: oneOf(t, evidence.Pass, evidence.Pass, evidence.Fail, evidence.Skip),
		Seconds: float64(rapid.IntRange(0, 1e9).Draw(t, "ms")) / 1000, Host: oneOf(t, "", "", "runner"),
		Stage: oneOf(t, evidence.StageFirst, evidence.StageFirst, evidence.StageLater), Cached: oneOf(t, false, false, true),
		Repeat: oneOf(t, "", "", evidence.Sample, evidence.Narrowed, evidence.Altered),
	}
	if r.Outcome == evidence.Fail {
		r.Signature.Exact, r.Stack = oneOf(t, "", "00ff", "odd"), strings.Repeat(oneOf(t, "", "at a\n", "at b\n"), 200)
	}
	return r
}

func someShard(t *rapid.T, project, id, report string) evidence.Run {
	run := evidence.Run{ID: id, Project: project, Time: minute(t), Reports: []string{report}}
	run.AllowEmpty = oneOf(t, false, true)
	run.Results = rapid.SliceOfN(rapid.Custom(someResult), 1, 8).Draw(t, "results")
	for i := range run.Results {
		run.Results[i].Report = report
	}
	return run
}

func record(t *rapid.T, s flakewarden.Store, runs ...evidence.Run) {
	for _, run := range runs {
		_, err := s.Record(t.Context(), run)
		require.NoError(t, err)
	}
}

func runs(t *rapid.T, s flakewarden.Store, q evidence.RunQuery) (all []evidence.Run) {
	for run, err := range s.Runs(t.Context(), q) {
		require.NoError(t, err)
		all = append(all, run)
	}
	return all
}

func assertSameAnswers(t *rapid.T, want, got flakewarden.Store, project string) {
	all := evidence.RunQuery{Projects: []string{project}}
	require.Equal(t, runs(t, want, all), runs(t, got, all))
	for range 4 {
		until, limit := oneOf(t, time.Time{}, minute(t)), oneOf(t, 0, 1, 2, 10)
		q := evidence.RunQuery{Projects: all.Projects, Since: minute(t), Until: until, Limit: limit, FailedTestsOnly: true}
		require.Equal(t, runs(t, want, q), runs(t, got, q))

		h := evidence.HistoryQuery{Project: project, Until: until, Limit: limit, Tests: rapid.SliceOfN(rapid.Custom(someTest), 4, 8).Draw(t, "tests")}
		wanted, _ := want.Histories(t.Context(), h)
		found, err := got.Histories(t.Context(), h)
		require.NoError(t, err)
		require.Equal(t, wanted, found)
	}
}

func TestAnswersAsTheMemoryStoreDoes(t *testing.T) {
	eachCase(t, func(t *rapid.T, s store, project string) {
		reference := memstore.New()
		var recorded []evidence.Run
		for n := range oneOf(t, 3, 45, 80) {
			run := someShard(t, project, fmt.Sprint(oneOf(t, n, n, n, n/2)), oneOf(t, "a.xml", "sha256:0a0b"))
			record(t, reference, run)
			record(t, s, run)
			recorded = append(recorded, run)
		}
		assertSameAnswers(t, reference, s, project)

		record(t, s, oneOf(t, recorded...), oneOf(t, recorded...))
		assertSameAnswers(t, reference, s, project)

		// Deleted runs are as if they had never been, also for what is recorded next.
		reference = memstore.New()
		var doomed []string
		limit := minute(t)
		for _, run := range runs(t, s, evidence.RunQuery{Projects: []string{project}}) {
			if run.Time.Before(limit) {
				doomed = append(doomed, run.ID)
			} else {
				record(t, reference, run)
			}
		}
		require.NoError(t, s.DeleteRuns(t.Context(), project, doomed...))
		require.NoError(t, s.Compact(t.Context()))
		next := someShard(t, project, "next", "a.xml")
		record(t, reference, next)
		record(t, s, next)
		assertSameAnswers(t, reference, s, project)
	})
}

func TestShardsCommuteAndRecordingIsIdempotent(t *testing.T) {
	eachCase(t, func(t *rapid.T, s store, project string) {
		var shards []evidence.Run
		for n := range rapid.IntRange(2, 5).Draw(t, "shards") {
			shards = append(shards, someShard(t, project, "1", fmt.Sprint(n, ".xml")))
		}
		outcome := func(project string, order []evidence.Run) evidence.Run {
			for _, shard := range order {
				shard.Project = project
				record(t, s, shard)
			}
			run := runs(t, s, evidence.RunQuery{Projects: []string{project}})[0]
			// Attempts in different reports are not retries of each other, and have no order.
			slices.SortStableFunc(run.Results, func(a, b evidence.Result) int { return strings.Compare(a.Report, b.Report) })
			slices.Sort(run.Reports)
			run.Project = ""
			return run
		}
		shuffled := rapid.Permutation(slices.Concat(shards, shards)).Draw(t, "order")
		require.Equal(t, outcome(project, shards), outcome(project+" shuffled", shuffled))
	})
}

// TestCancellingAtAnyMomentLeavesRunsWholeOrAbsent relies on TestMain to find leaks.
func TestCancellingAtAnyMomentLeavesRunsWholeOrAbsent(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s store) {
		for n, finished := 0, false; !finished; n++ {
			run := synth.Run(n, 300, 0.05)
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(n*n)*20*time.Microsecond)
			_, recordErr := s.Record(ctx, run)
			_, readErr := s.Histories(ctx, evidence.HistoryQuery{Tests: run.Failed()})
			cancel()
			for _, err := range []error{recordErr, readErr} {
				if err != nil {
					require.ErrorIs(t, err, context.DeadlineExceeded)
				}
			}

			found := false
			for got, err := range s.Runs(t.Context(), evidence.RunQuery{ID: run.ID}) {
				require.NoError(t, err)
				require.True(t, synth.Whole(run, got))
				found = true
			}
			require.True(t, found || recordErr != nil, "an acknowledged run is lost")
			finished = n > 20 && readErr == nil
		}
	})
}

func TestUnknownOutcomeIsRefused(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s store) {
		_, err := s.Record(t.Context(), evidence.Run{ID: "1", Results: []evidence.Result{{Outcome: "error"}}})
		assert.ErrorContains(t, err, `the outcome "error"; use pass, fail or skip`)
		assert.ErrorContains(t, s.Put(t.Context(), evidence.Record{Key: "a\x00", Value: []byte("x")}), "printable ASCII")
	})
}
