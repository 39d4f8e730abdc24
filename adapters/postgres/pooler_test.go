package postgres_test

import (
	"net/url"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/postgres"
	"github.com/flakewarden/flakewarden/adapters/storetest"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/pgtest"
)

func TestConformanceBehindPgBouncer(t *testing.T) {
	through := pgtest.Pooler(t)
	storetest.Run(t, func(t *testing.T) flakewarden.Store { return open(t, through(pgtest.Address(t))) })
}

func TestStoresThatShareAPooledConnection(t *testing.T) {
	through := pgtest.Pooler(t, "default_pool_size=1")
	plain, odd := pgtest.Address(t), parse(t, pgtest.Address(t))
	query := odd.Query()
	name := pgx.Identifier{query.Get("search_path") + `'s\X`}.Sanitize()
	pgtest.Exec(t, plain, "CREATE SCHEMA "+name)
	t.Cleanup(func() { pgtest.Exec(t, plain, "DROP SCHEMA "+name+" CASCADE") })
	query.Set("search_path", "missing,"+name)
	odd.RawQuery = query.Encode()

	for _, address := range []string{plain, odd.String()} {
		require.NoError(t, open(t, through(address)).Put(t.Context(), evidence.Record{Key: "k", Value: []byte(address)}))
	}
	for _, address := range []string{plain, odd.String()} {
		record, err := open(t, through(address)).Get(t.Context(), "k")
		require.NoError(t, err)
		assert.Equal(t, address, string(record.Value))
		pgtest.Exec(t, address, "SELECT FROM flakewarden_records") // It is where a login's search path leads.
	}

	next := parse(t, plain)
	next.RawQuery = "sslmode=disable"
	pgtest.Exec(t, through(next.String()), `DO $$ BEGIN
		ASSERT to_regclass('flakewarden_records') IS NULL, 'a search path was left behind';
		ASSERT NOT EXISTS (SELECT FROM pg_prepared_statements), 'a statement was left behind';
	END $$`)
}

func TestPgBouncersRefusalsSayWhatToDo(t *testing.T) {
	address := pgtest.Pooler(t)(pgtest.Address(t))
	for want, change := range map[string]func(*url.URL){
		"check the user and the password": func(u *url.URL) { u.User = url.UserPassword(u.User.Username(), "s3cret") },
		"create the database":             func(u *url.URL) { u.Path = "/missing" },
		"ALTER ROLE":                      func(u *url.URL) { u.RawQuery += "&work_mem=8MB" },
	} {
		u := parse(t, address)
		change(u)
		_, err := postgres.Open(t.Context(), u.String())
		assert.ErrorContains(t, err, want)
	}
}
