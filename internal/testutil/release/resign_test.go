package release

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/upkeep"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/memstore"
	"github.com/flakewarden/flakewarden/internal/precedent"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/sqlstore"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

const (
	staleProject = "acme/stale"
	overdrawn    = "the account is overdrawn by 12 units"
	unanswered   = "the ledger gave no answer"
	locked       = "the lock was not released"
)

func day(n int) time.Time { return time.Date(2026, 2, n, 9, 0, 0, 0, time.UTC) }

func named(name string) evidence.Test { return evidence.Test{Suite: "bank", Name: name} }

// staleFailure has a signature that today's signing gives to nothing.
func staleFailure(name, message, signature string) evidence.Result {
	return evidence.Result{
		Test: named(name), Outcome: evidence.Fail, Seconds: 1.25, Message: message, Host: "one", Report: "first",
		Signature: evidence.Signature{Exact: signature, Loose: "like " + signature},
	}
}

func staleRuns() []evidence.Run {
	pass := func(name string) evidence.Result {
		return evidence.Result{Test: named(name), Outcome: evidence.Pass, Seconds: 0.012, Host: "one", Report: "first"}
	}
	// The first run has two blocks of tests, and neighbours whose signatures part or meet.
	large := []evidence.Result{staleFailure("Pay", overdrawn, "a"), staleFailure("Post", unanswered, "a")}
	for i := range 5000 {
		large = append(large, pass(fmt.Sprint("Other", i)))
	}
	long := staleFailure("Sum", "the sum is off", "d")
	long.Stack, long.Stage, long.Host = strings.Repeat("a long trace\n", 100), evidence.StageElsewhere, "two"
	large = append(large, staleFailure("Lock", unanswered, "b"), staleFailure("Lock", locked, "c"), pass("Lock"), long)
	runs := []evidence.Run{
		{Results: large, Reports: []string{"empty", "first"}, Log: strings.Repeat("a long log\n", 100)},
		{Results: []evidence.Result{pass("Pay")}},
		{Results: []evidence.Result{staleFailure("Post", unanswered, "e"), staleFailure("Exit", "exit status 1", "f"), pass("Pay")}},
	}
	for i := range runs {
		runs[i].Project, runs[i].ID, runs[i].Commit, runs[i].Time = staleProject, fmt.Sprint(i+1), fmt.Sprint("c", i+1), day(i+1)
	}
	return runs
}

// addStale adds a project as a release with other signatures would have stored it.
func addStale(t *testing.T, store flakewarden.Store) {
	for i, run := range staleRuns() {
		ctx := t.Context()
		if i < 2 {
			ctx = sqlstore.WithoutOrder(ctx)
		}
		_, err := store.Record(ctx, run)
		require.NoError(t, err)
	}
	for i, p := range []struct {
		run     string
		failure evidence.Result
		label   evidence.Label
		by      string
	}{
		{"1", staleFailure("Pay", overdrawn, "a"), evidence.RealDefect, "reviewer"},
		{"1", staleFailure("Post", unanswered, "a"), evidence.Flaky, "reviewer"},
		{"3", staleFailure("Post", unanswered, "e"), evidence.Environment, "reviewer"},
		{"pruned", staleFailure("Refund", overdrawn, "g"), evidence.RealDefect, "reviewer"},
		{"1", staleFailure("Lock", locked, "c"), evidence.Flaky, ""},
		{"3", staleFailure("Exit", "exit status 1", "f"), evidence.Flaky, ""},
	} {
		kind := record.Confirmed
		if p.by == "" {
			kind = record.Proved
		}
		r, err := record.Encode(record.Key(kind, staleProject, fmt.Sprint("stale", 9-i)), 0, evidence.Precedent{
			Test: p.failure.Test, Signature: p.failure.Signature, Text: p.failure.Message + "\nat as it was",
			Run: p.run, Label: p.label, By: p.by, Time: day(10 + i),
		})
		require.NoError(t, err)
		require.NoError(t, store.Put(t.Context(), r))
	}
}

func eachStaleStore(t *testing.T, test func(*testing.T, oldStore)) {
	eachOldStore(t, func(t *testing.T, old oldStore) {
		addStale(t, old.mustOpen(t))
		old.exec(t, old.makeFirst)
		test(t, old)
	})
}

func (s oldStore) exec(t *testing.T, statement string, args ...any) {
	_, err := s.db.ExecContext(t.Context(), statement, args...)
	require.NoError(t, err)
}

// write makes a change that leaves nothing behind.
func write(t *testing.T, store flakewarden.Store) error {
	return store.Put(t.Context(), evidence.Record{Key: "absent"})
}

func signedToday(runs []evidence.Run) []evidence.Run {
	for _, run := range runs {
		for i := range run.Results {
			if r := &run.Results[i]; r.Outcome == evidence.Fail {
				r.Signature = symptom.Sign(*r)
			}
		}
	}
	return runs
}

func withoutPrecedents(records map[string]string) map[string]string {
	maps.DeleteFunc(records, func(key, _ string) bool {
		return strings.HasPrefix(key, record.Key(record.Confirmed)) || strings.HasPrefix(key, record.Key(record.Proved))
	})
	return records
}

func allPrecedents(t *testing.T, store flakewarden.Store, project ...string) (all []evidence.Precedent) {
	for _, kind := range []string{record.Confirmed, record.Proved} {
		some, err := record.List[evidence.Precedent](t.Context(), store, record.Key(append([]string{kind}, project...)...))
		require.NoError(t, err)
		all = append(all, some...)
	}
	require.NotEmpty(t, all)
	slices.SortFunc(all, func(p, q evidence.Precedent) int { return p.Time.Compare(q.Time) })
	return all
}

func newEngine(t *testing.T, store flakewarden.Store) *flakewarden.Engine {
	engine, err := flakewarden.New(flakewarden.WithStore(store), flakewarden.WithClock(func() time.Time { return day(25) }))
	require.NoError(t, err)
	return engine
}

func TestTheUpgradeSignsEveryFailureAgain(t *testing.T) {
	eachStaleStore(t, func(t *testing.T, old oldStore) {
		store := old.mustOpen(t)
		want := signedToday(allRuns(t, store))
		require.NotEqual(t, want, allRuns(t, store))
		stamps, err := sqlstore.StampsOf(t.Context(), store)
		require.NoError(t, err)

		require.NoError(t, write(t, store))
		assert.Equal(t, 2, old.version(t))
		assert.Equal(t, want, allRuns(t, store))
		after, err := sqlstore.StampsOf(t.Context(), store)
		require.NoError(t, err)
		assert.Equal(t, stamps, after)

		// Histories are read from other rows than runs are.
		reference := memstore.New()
		q := evidence.HistoryQuery{Project: staleProject, Tests: []evidence.Test{named("Other0"), named("Other4999")}}
		for _, run := range signedToday(staleRuns()) {
			_, err := reference.Record(t.Context(), run)
			require.NoError(t, err)
			q.Tests = append(q.Tests, run.Failed()...)
		}
		wantHistories, err := reference.Histories(t.Context(), q)
		require.NoError(t, err)
		histories, err := store.Histories(t.Context(), q)
		require.NoError(t, err)
		assert.Equal(t, wantHistories, histories)
	})
}

func TestTheUpgradeMakesPrecedentsAnew(t *testing.T) {
	eachStaleStore(t, func(t *testing.T, old oldStore) {
		store := old.mustOpen(t)
		before := allPrecedents(t, store, staleProject)
		anew := func(p evidence.Precedent, message string) evidence.Precedent {
			failure := evidence.Result{Message: message}
			failure.Signature = symptom.Sign(failure)
			p.Signature, p.SignedFrom, p.Text = failure.Signature, "output", precedent.Text(failure, &evidence.Run{})
			return p
		}
		// Gone are the earlier of two words on one failure, and the proof of one that now has no signature.
		want := []evidence.Precedent{anew(before[0], overdrawn), anew(before[2], unanswered), before[3], anew(before[4], locked)}
		require.NoError(t, write(t, store))
		assert.Equal(t, want, allPrecedents(t, store, staleProject))

		// Their keys are those of today: a new word or proof takes the place of the old one.
		engine := newEngine(t, store)
		require.NoError(t, engine.Confirm(t.Context(), flakewarden.Feedback{
			Project: staleProject, Run: "1", Test: named("Pay"), Label: evidence.Flaky, By: "reviewer",
		}))
		require.NoError(t, engine.Record(t.Context(), evidence.Run{Project: staleProject, Results: []evidence.Result{
			{Test: named("Lock"), Outcome: evidence.Fail, Message: locked}, {Test: named("Lock"), Outcome: evidence.Pass},
		}}))
		assert.Len(t, allPrecedents(t, store, staleProject), len(want))
	})
}

func TestAnUpgradeThatFailsHalfWayLeavesVersion1Whole(t *testing.T) {
	eachStaleStore(t, func(t *testing.T, old oldStore) {
		store := old.mustOpen(t)
		runs, records := allRuns(t, store), allRecords(t, store)
		const last = " WHERE id = (SELECT max(id) FROM flakewarden_slices WHERE id % 1048576 = 0)"
		var data []byte
		require.NoError(t, old.db.QueryRowContext(t.Context(), "SELECT data FROM flakewarden_slices"+last).Scan(&data))
		old.exec(t, "UPDATE flakewarden_slices SET data = $1"+last, []byte("damaged"))
		require.Error(t, write(t, store))

		old.exec(t, "UPDATE flakewarden_slices SET data = $1"+last, data)
		assert.Equal(t, 1, old.version(t))
		assert.Equal(t, runs, allRuns(t, store))
		assert.Equal(t, records, allRecords(t, store))
		require.NoError(t, write(t, store))
		assert.Equal(t, signedToday(runs), allRuns(t, store))
	})
}

func TestAMergeUpgradesWhatItTakesAndNotItsSource(t *testing.T) {
	eachStaleStore(t, func(t *testing.T, old oldStore) {
		source, into := old.mustOpen(t), memstore.New()
		merge := func() upkeep.Merged {
			merged, err := upkeep.Merge(t.Context(), newEngine(t, into), []flakewarden.Store{source}, upkeep.MergeOptions{})
			require.NoError(t, err)
			return merged
		}
		merge()
		assert.Zero(t, merge(), "merging again")
		assert.Equal(t, 1, old.version(t))

		require.NoError(t, write(t, source))
		assert.Subset(t, allRecords(t, into), allRecords(t, source))
		assert.Zero(t, merge(), "merging the upgraded source")
	})
}

func TestAMergeOfCopiesOfVersion1ChangesNothing(t *testing.T) {
	eachOldStore(t, func(t *testing.T, old oldStore) {
		merged, err := upkeep.Merge(t.Context(), newEngine(t, old.mustOpen(t)), []flakewarden.Store{openVersion1(t)}, upkeep.MergeOptions{})
		require.NoError(t, err)
		assert.Zero(t, merged)
	})
}

func TestAPruneThatUpgradesDropsOldProofs(t *testing.T) {
	eachStaleStore(t, func(t *testing.T, old oldStore) {
		store := old.mustOpen(t)
		_, err := upkeep.Prune(t.Context(), newEngine(t, store), day(20), upkeep.PruneOptions{Projects: []string{staleProject}})
		require.NoError(t, err)
		for _, p := range allPrecedents(t, store, staleProject) {
			assert.NotEmpty(t, p.By, p.Test)
		}
	})
}

// blocksDespiteRetry judges a failure that passed when it was retried.
func blocksDespiteRetry(t *testing.T, store flakewarden.Store, name, message string) bool {
	a, err := newEngine(t, store).Judge(t.Context(), evidence.Run{Project: staleProject, Results: []evidence.Result{
		{Test: named(name), Outcome: evidence.Fail, Message: message}, {Test: named(name), Outcome: evidence.Pass},
	}})
	require.NoError(t, err)
	return a.Status != flakewarden.Green
}

func TestAConfirmedDefectKeepsBlocking(t *testing.T) {
	check := func(t *testing.T, store flakewarden.Store, when string) {
		for _, name := range []string{"Pay", "Refund"} {
			assert.True(t, blocksDespiteRetry(t, store, name, "the account is overdrawn by 7 units"), "%s %s", name, when)
			assert.False(t, blocksDespiteRetry(t, store, name, locked), "another failure of %s %s", name, when)
		}
	}
	eachStaleStore(t, func(t *testing.T, old oldStore) {
		store := old.mustOpen(t)
		check(t, store, "before the upgrade")
		require.Equal(t, 1, old.version(t))
		require.NoError(t, write(t, store))
		check(t, store, "after the upgrade")
	})
	t.Run("a store that is never upgraded", func(t *testing.T) {
		store := memstore.New()
		addStale(t, store)
		check(t, store, "")
		require.NoError(t, newEngine(t, store).Confirm(t.Context(), flakewarden.Feedback{
			Project: staleProject, Run: "1", Test: named("Pay"), Label: evidence.Flaky, By: "reviewer",
		}))
		assert.False(t, blocksDespiteRetry(t, store, "Pay", overdrawn), "a later word")
	})
}

func TestAConfirmationThatUpgradesHasTodaysSignature(t *testing.T) {
	eachStaleStore(t, func(t *testing.T, old oldStore) {
		store := old.mustOpen(t)
		require.NoError(t, newEngine(t, store).Confirm(t.Context(), flakewarden.Feedback{
			Project: staleProject, Run: "3", Test: named("Post"), Label: evidence.RealDefect, By: "reviewer",
		}))
		assert.True(t, blocksDespiteRetry(t, store, "Post", unanswered))
	})
}
