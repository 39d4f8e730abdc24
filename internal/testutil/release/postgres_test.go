package release

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/postgres"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/pgtest"
)

func TestVersion1OpensWholeInPostgreSQL(t *testing.T) {
	address := pgtest.Address(t)
	dump, err := os.ReadFile("testdata/version1.sql")
	require.NoError(t, err)
	pgtest.Exec(t, address, string(dump))

	store, err := postgres.Open(t.Context(), address)
	require.NoError(t, err)
	defer store.Close()

	file := openVersion1(t)
	assert.Equal(t, allRuns(t, file), allRuns(t, store))
	assert.Equal(t, allRecords(t, file), allRecords(t, store))

	result := evidence.Result{Test: evidence.Test{Suite: "cart", Name: "TestNew"}, Outcome: evidence.Pass}
	later := time.Date(2026, 4, 1, 9, 0, 0, 0, time.UTC)
	run := evidence.Run{Project: "shop", ID: "5", Time: later, Results: []evidence.Result{result}}
	_, err = store.Record(t.Context(), run)
	require.NoError(t, err)
	assert.Len(t, allRuns(t, store), len(allRuns(t, file))+1)
}

func allRuns(t *testing.T, store flakewarden.Store) []evidence.Run {
	var runs []evidence.Run
	for run, err := range store.Runs(t.Context(), evidence.RunQuery{}) {
		require.NoError(t, err)
		runs = append(runs, run)
	}
	require.NotEmpty(t, runs)
	return runs
}

// allRecords leaves out the versions, which count the changes in one store.
func allRecords(t *testing.T, store flakewarden.Store) map[string]string {
	records, err := store.List(t.Context(), "")
	require.NoError(t, err)
	require.NotEmpty(t, records)
	values := map[string]string{}
	for _, r := range records {
		values[r.Key] = string(r.Value)
	}
	return values
}
