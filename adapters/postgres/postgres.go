// Package postgres keeps history in a PostgreSQL database, which the runners of
// many repositories can share.
package postgres

import (
	"context"
	"database/sql"
	"time"

	"github.com/jackc/pgx/v5/stdlib"

	"github.com/flakewarden/flakewarden/internal/sqlstore"
)

const maxConnections = 8

type shared = sqlstore.Store

// Store is a flakewarden.Store in a database, and an upkeep.Pruner. Any number of
// goroutines and machines may use the database at once. A call that loses its
// connection fails, and is safe to repeat; the next call connects anew.
type Store struct {
	*shared
	db   *sql.DB
	name string // the address without its secrets
	path searchPath
}

// Open connects to the database at address, which is a URL such as
// "postgres://user:password@host:5432/database?sslmode=require". What it leaves
// out comes from libpq's variables and files, such as PGPASSWORD and ~/.pgpass.
// No error has the password in it. A pooler may be in between, even one that
// gives each transaction another connection.
//
// Open makes the store's tables, in the first schema of the search
// path. It refuses, without changing them, tables that a newer version wrote.
// Those of an older version are upgraded by the first write.
func Open(ctx context.Context, address string) (*Store, error) {
	config, name, err := parseAddress(address)
	if err != nil {
		return nil, err
	}
	path := forPoolers(config, address)
	s := &Store{db: stdlib.OpenDB(*config), name: name, path: path}
	s.db.SetMaxOpenConns(maxConnections)
	s.db.SetMaxIdleConns(maxConnections)
	s.db.SetConnMaxIdleTime(time.Minute)
	var vacuum string
	err = s.attempt(ctx, func() (err error) {
		if err = s.prepare(ctx); err == nil {
			vacuum, err = s.vacuum(ctx)
		}
		return err
	})
	if err != nil {
		_ = s.db.Close()
		return nil, err
	}
	s.shared = sqlstore.New(s.db, sqlstore.Dialect{
		Schema:     s.schema(),
		BeginRead:  path.beginRead(),
		BeginWrite: path.beginWrite(),
		NeedsBegin: path != "",
		ForUpdate:  " FOR UPDATE",
		Reclaim:    []string{vacuum},
		Attempt:    s.attempt,
	})
	return s, nil
}

// Close closes the store's connections.
func (s *Store) Close() error {
	_ = s.db.Close() // All that was acknowledged is committed, so a connection that is gone already is no fault.
	return nil
}
