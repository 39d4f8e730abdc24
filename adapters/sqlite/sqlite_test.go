package sqlite_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/sqlite"
	"github.com/flakewarden/flakewarden/adapters/storetest"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/synth"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "history.db") }

func open(t testing.TB, path string) *sqlite.Store {
	t.Helper()
	store, err := sqlite.Open(t.Context(), path)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return store
}

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) flakewarden.Store { return open(t, newPath(t)) })
}

// sample is what the tests record as run n.
func sample(n int) evidence.Run { return synth.Run(n, 400, 0.01) }

// fill records the runs in a store that it then closes, and returns the file's size.
func fill(t testing.TB, path string, from, to int, run func(int) evidence.Run) int {
	t.Helper()
	store := open(t, path)
	for n := from; n < to; n++ {
		_, err := store.Record(t.Context(), run(n))
		require.NoError(t, err)
	}
	require.NoError(t, store.Close())
	return len(read(t, path))
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func execute(t *testing.T, path, statements string) {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	require.NoError(t, err)
	_, err = db.Exec(statements)
	require.NoError(t, errors.Join(err, db.Close()))
}

func assertOnlyFile(t *testing.T, path string) {
	t.Helper()
	entries, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	require.Len(t, entries, 1)
	assert.Equal(t, filepath.Base(path), entries[0].Name())
}

// samplesIn returns the numbers of the runs in the file, each of which must be a
// whole sample, and in its tests' histories.
func samplesIn(t *testing.T, path string) (numbers []int, err error) {
	t.Helper()
	store, err := sqlite.Open(t.Context(), path)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	for run, err := range store.Runs(t.Context(), evidence.RunQuery{}) {
		if err != nil {
			return nil, err
		}
		n, _ := strconv.Atoi(run.ID)
		require.True(t, synth.Whole(sample(n), run), "run %q is not whole", run.ID)
		numbers = append(numbers, n)
	}
	histories, err := store.Histories(t.Context(), evidence.HistoryQuery{Tests: []evidence.Test{sample(0).Results[399].Test}})
	if err == nil {
		require.Len(t, histories[0], len(numbers))
	}
	return numbers, err
}

func TestOneFileCarriesAll(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "a b#c%41&d=é", "history.db")
	fill(t, path, 0, 3, sample)
	assertOnlyFile(t, path)

	restored := newPath(t)
	require.NoError(t, os.WriteFile(restored, read(t, path), 0o644))
	numbers, err := samplesIn(t, restored)
	require.NoError(t, err)
	assert.Equal(t, []int{0, 1, 2}, numbers)
	assertOnlyFile(t, restored)
}

func TestFileIsCompleteWhileAnotherProcessHasItOpen(t *testing.T) {
	path, restored := newPath(t), newPath(t)
	open(t, path)
	fill(t, path, 0, 2, sample)
	require.NoError(t, os.WriteFile(restored, read(t, path), 0o644))
	numbers, err := samplesIn(t, restored)
	require.NoError(t, err)
	assert.Equal(t, []int{0, 1}, numbers)
}

func TestRefusesOtherFilesUntouched(t *testing.T) {
	write := func(content string) func(*testing.T, string) {
		return func(t *testing.T, path string) { require.NoError(t, os.WriteFile(path, []byte(content), 0o644)) }
	}
	for name, c := range map[string]struct {
		make func(t *testing.T, path string)
		want string
	}{
		"newer": {func(t *testing.T, path string) {
			fill(t, path, 0, 1, sample)
			execute(t, path, "PRAGMA user_version = 3")
		}, "a newer flakewarden wrote it (schema 3; this one knows 2), so it was left as it is; upgrade"},
		"another program's": {func(t *testing.T, path string) { execute(t, path, "CREATE TABLE orders (id)") }, "not a flakewarden store"},
		"with small pages":  {func(t *testing.T, path string) { execute(t, path, "PRAGMA page_size = 512; CREATE TABLE t (id)") }, "not a flakewarden store"},
		"a report":          {write("<testsuites/>"), "not a flakewarden store"},
		"one byte":          {write("\n"), "not a flakewarden store"},
		"a page of text":    {write(strings.Repeat("x", 4096)), "not a flakewarden store"},
	} {
		t.Run(name, func(t *testing.T) {
			path := newPath(t)
			c.make(t, path)
			before := read(t, path)
			_, err := sqlite.Open(t.Context(), path)
			assert.ErrorContains(t, err, path)
			assert.ErrorContains(t, err, c.want)
			assert.Equal(t, before, read(t, path))
			assertOnlyFile(t, path)
		})
	}
}

func TestRefusesPathsThatAreNoFile(t *testing.T) {
	file := newPath(t)
	require.NoError(t, os.WriteFile(file, nil, 0o644))
	for _, path := range []string{"", t.TempDir(), filepath.Join(file, "history.db")} {
		_, err := sqlite.Open(t.Context(), path)
		assert.ErrorContains(t, err, "name a file")
	}
}

func TestTruncatedStoreIsRefused(t *testing.T) {
	path := newPath(t)
	size := fill(t, path, 0, 10, sample)
	whole := read(t, path)
	for _, keep := range []int{10, 100, 4096, 5000, size / 2 &^ 4095, size - 4096, size - 1} {
		require.NoError(t, os.WriteFile(path, whole[:keep], 0o644))
		_, err := sqlite.Open(t.Context(), path)
		assert.ErrorContains(t, err, "to start a new history", "cut to %d bytes", keep)
		assert.Equal(t, whole[:keep], read(t, path))
	}
}

func TestOverwrittenPagesAreNeverReadAsData(t *testing.T) {
	path := newPath(t)
	size := fill(t, path, 0, 6, sample)
	whole := read(t, path)
	noticed := 0
	for page := 0; page < size; page += 4096 {
		for _, filler := range []byte{0, 0xa5} {
			data := bytes.Clone(whole)
			copy(data[page:], bytes.Repeat([]byte{filler}, 4096))
			require.NoError(t, os.WriteFile(path, data, 0o644))
			if numbers, err := samplesIn(t, path); err != nil {
				assert.ErrorContains(t, err, "to start a new history")
				noticed++
			} else {
				assert.Len(t, numbers, 6, "damage in the page at %d", page)
			}
		}
	}
	assert.Greater(t, noticed, 10)
}

func TestChangedValuesAreNoticed(t *testing.T) {
	for _, column := range []string{"projects.name", "names.data", "runs.summary", "runs.details", "slices.data", "spans.data", "texts.data"} {
		path := newPath(t)
		fill(t, path, 0, 2, func(n int) evidence.Run {
			run := sample(n)
			run.Log = strings.Repeat("log\n", 500)
			return run
		})
		table, name, _ := strings.Cut(column, ".")
		execute(t, path, fmt.Sprintf("UPDATE flakewarden_%s SET %s = unhex('5A' || substr(hex(%[2]s), 3))", table, name))
		_, err := samplesIn(t, path)
		assert.ErrorContains(t, err, "is damaged or cut short: restore it from a copy", column)
	}
}

func TestPassingResultsTakeUnderFiveBytes(t *testing.T) {
	for _, c := range []struct{ tests, runs int }{{200, 100}, {1600, 20}, {10_000, 4}} {
		path := newPath(t)
		green := func(n int) evidence.Run { return synth.Run(n, c.tests, 0) }
		known := fill(t, path, 0, 1, green)
		grown := fill(t, path, 1, 1+c.runs, green) - known
		assert.LessOrEqual(t, float64(grown)/float64(c.tests*c.runs), 5.0, "with %d tests", c.tests)
	}
}

func TestRepeatedTracesAreStoredOnce(t *testing.T) {
	var trace strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&trace, "\tat frame%x\n", sha256.Sum256([]byte{byte(i), byte(i >> 8)}))
	}
	failing := func(n int) evidence.Run {
		run := synth.Run(n, 3, 1)
		run.Results[n%3].Stack = trace.String()
		return run
	}
	path := newPath(t)
	once := fill(t, path, 0, 1, failing)
	assert.Less(t, fill(t, path, 1, 20, failing)-once, trace.Len()/10)
}

func TestDeletingAndCompactingShrinksTheFile(t *testing.T) {
	testenv.SkipIfShort(t)
	// Each run has test names and a log that no other has.
	unique := func(n int) evidence.Run {
		run := sample(n)
		for i := range run.Results {
			run.Results[i].Name += run.Commit
			run.Log += synth.Run(n*1000+i, 0, 0).Commit[:8]
		}
		return run
	}
	path := newPath(t)
	fill(t, path, 0, 33, unique)
	store := open(t, path)
	for n := range 32 {
		require.NoError(t, store.DeleteRuns(t.Context(), "", strconv.Itoa(n)))
	}
	require.NoError(t, store.Compact(t.Context()))
	assert.InDelta(t, fill(t, newPath(t), 32, 33, unique), len(read(t, path)), 2*4096)
	for run, err := range store.Runs(t.Context(), evidence.RunQuery{}) {
		require.NoError(t, err)
		assert.True(t, synth.Whole(unique(32), run))
		assert.Equal(t, unique(32).Log, run.Log)
	}
}

func TestCancellingEndsTheWaitForALock(t *testing.T) {
	path := newPath(t)
	store := open(t, path)
	holder, err := sql.Open("sqlite", path)
	require.NoError(t, err)
	_, err = holder.Exec("BEGIN IMMEDIATE")
	require.NoError(t, err)

	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err = store.Record(ctx, sample(0))
	assert.ErrorIs(t, err, context.DeadlineExceeded)

	require.NoError(t, holder.Close())
	_, err = store.Record(t.Context(), sample(0))
	assert.NoError(t, err)
}
