package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
)

// SchemaVersion is the version of the tables and of their blobs, in every database.
const SchemaVersion = 1

// A Querier is a database, or one connection to it.
type Querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// A Schema says how one kind of database makes the tables and notes their version.
type Schema struct {
	// Version returns the version of the tables, or 0 if there are none yet.
	Version func(context.Context, Querier) (int64, error)
	// Begin starts a transaction that keeps others from making the tables.
	Begin string
	// Create makes the tables, and notes [SchemaVersion].
	Create string
}

// Exists reports whether db has the tables. Those of a newer version are an error.
func (s Schema) Exists(ctx context.Context, db Querier) (bool, error) {
	version, err := s.Version(ctx, db)
	if err != nil {
		return false, err
	}
	if version > SchemaVersion {
		return false, fmt.Errorf("a newer flakewarden wrote it (schema %d; this one knows %d), "+
			"so it was left as it is; upgrade flakewarden", version, SchemaVersion)
	}
	return version > 0, nil
}

// Make makes the tables, unless another process comes first.
func (s Schema) Make(ctx context.Context, db *sql.DB) error {
	return Transact(ctx, db, s.Begin, func(conn *sql.Conn) error {
		exists, err := s.Exists(ctx, conn)
		if exists || err != nil {
			return err
		}
		_, err = conn.ExecContext(ctx, s.Create)
		return err
	})
}
