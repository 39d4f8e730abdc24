package release

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/adapters/postgres"
	"github.com/flakewarden/flakewarden/adapters/sqlite"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/pgtest"
)

type closingStore interface {
	flakewarden.Store
	Close() error
}

// oldStore is a copy of the store in the first format.
type oldStore struct {
	open func() (closingStore, error)
	db   *sql.DB
	// The query for the version, and statements that note a newer one and the first.
	versionQuery, makeNewer, makeFirst string
}

func (s oldStore) version(t *testing.T) (version int) {
	require.NoError(t, s.db.QueryRowContext(t.Context(), s.versionQuery).Scan(&version))
	return version
}

func (s oldStore) mustOpen(t *testing.T) flakewarden.Store {
	store, err := s.open()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return store
}

func eachOldStore(t *testing.T, test func(*testing.T, oldStore)) {
	connect := func(t *testing.T, driver, address string) *sql.DB {
		db, err := sql.Open(driver, address)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, db.Close()) })
		return db
	}
	t.Run("sqlite", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "history.db")
		require.NoError(t, os.WriteFile(path, version1, 0o644))
		test(t, oldStore{
			open: func() (closingStore, error) { return sqlite.Open(t.Context(), path) },
			db:   connect(t, "sqlite", path), versionQuery: "PRAGMA user_version", makeNewer: "PRAGMA user_version = 99",
			makeFirst: "PRAGMA user_version = 1",
		})
	})
	t.Run("postgres", func(t *testing.T) {
		address := pgtest.Address(t)
		dump, err := os.ReadFile("testdata/version1.sql")
		require.NoError(t, err)
		pgtest.Exec(t, address, string(dump))
		test(t, oldStore{
			open: func() (closingStore, error) { return postgres.Open(t.Context(), address) },
			db:   connect(t, "pgx", address), versionQuery: "SELECT max(version_id) FROM flakewarden_schema",
			makeNewer: "INSERT INTO flakewarden_schema (version_id, is_applied) VALUES (99, true)",
			makeFirst: "DELETE FROM flakewarden_schema WHERE version_id > 1",
		})
	})
}

func laterRun(n int) evidence.Run {
	test := evidence.Test{Suite: "cart", Name: "TestNew"}
	return evidence.Run{
		Project: "shop", ID: fmt.Sprint("later-", n), Time: time.Date(2026, 4, 1, 9, n, 0, 0, time.UTC), RetryNote: "No time.",
		Results: []evidence.Result{{Test: test, Outcome: evidence.Fail}, {Test: test, Outcome: evidence.Pass, Repeat: evidence.Sample}},
	}
}

func TestVersion1IsUpgradedByWritersThatComeAtOnce(t *testing.T) {
	eachOldStore(t, func(t *testing.T, old oldStore) {
		reader := old.mustOpen(t)
		want, records := signedToday(allRuns(t, reader)), allRecords(t, reader)
		require.Equal(t, 1, old.version(t), "reading upgrades nothing")

		var writers errgroup.Group
		for n := range 6 {
			run := laterRun(n)
			writers.Go(func() error {
				store, err := old.open()
				if err != nil {
					return err
				}
				defer store.Close()
				_, err = store.Record(t.Context(), run)
				return err
			})
			ordered := run
			ordered.Ordered = true
			want = append(want, ordered)
		}
		require.NoError(t, writers.Wait())
		assert.Equal(t, 2, old.version(t))
		assert.Equal(t, want, allRuns(t, reader))
		after := allRecords(t, reader)
		assert.Len(t, after, len(records))
		assert.Equal(t, withoutPrecedents(records), withoutPrecedents(after))
		for _, p := range allPrecedents(t, reader) {
			assert.Equal(t, "output", p.SignedFrom, p.Test)
		}
	})
}

func TestARunOfVersion1NeverClaimsAnOrder(t *testing.T) {
	eachOldStore(t, func(t *testing.T, old oldStore) {
		store := old.mustOpen(t)
		first, shard := allRuns(t, store)[0], laterRun(0)
		shard.Project, shard.ID = first.Project, first.ID
		whole, err := store.Record(t.Context(), shard)
		require.NoError(t, err)
		assert.Len(t, whole.Results, len(first.Results)+len(shard.Results))
		for _, run := range append(allRuns(t, store), whole) {
			assert.False(t, run.Ordered, run.ID)
		}
	})
}

func TestAnUpgradeNeverUndoesANewerOne(t *testing.T) {
	eachOldStore(t, func(t *testing.T, old oldStore) {
		store := old.mustOpen(t)
		_, err := old.db.ExecContext(t.Context(), old.makeNewer)
		require.NoError(t, err)
		_, err = store.Record(t.Context(), laterRun(0))
		assert.ErrorContains(t, err, "a newer flakewarden wrote it (schema 99")
		assert.Equal(t, 99, old.version(t))
	})
}

func TestRankingLeavesVersion1AsItIs(t *testing.T) {
	eachOldStore(t, func(t *testing.T, old oldStore) {
		store := old.mustOpen(t)
		ranking, err := insight.Top(t.Context(), store, insight.Options{})
		require.NoError(t, err)
		assert.Equal(t, len(allRuns(t, store)), ranking.Tally.Builds)
		assert.Equal(t, 1, old.version(t))
	})
}
