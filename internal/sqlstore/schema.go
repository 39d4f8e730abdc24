package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
)

// SchemaVersion is the version of the tables and of their blobs, in every database.
const SchemaVersion = 2

// A Querier is a database, or one connection to it.
type Querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// A Schema says how one kind of database makes the tables and notes their version.
type Schema struct {
	// Version returns the version of the tables, or 0 if there are none yet.
	Version func(context.Context, Querier) (int64, error)
	// BeginCreate starts a transaction that keeps others from making the tables,
	// and BeginUpgrade one that keeps them from upgrading.
	BeginCreate, BeginUpgrade string
	// Create makes the tables, and notes [SchemaVersion].
	Create string
	// Upgrade notes [SchemaVersion] in the tables of version 1, which have the same columns.
	Upgrade string
}

// Exists reports whether db has the tables. Those of a newer version are an error.
func (s Schema) Exists(ctx context.Context, db Querier) (bool, error) {
	version, err := s.knownVersion(ctx, db)
	return version > 0, err
}

func (s Schema) knownVersion(ctx context.Context, db Querier) (int64, error) {
	version, err := s.Version(ctx, db)
	if err != nil {
		return 0, err
	}
	if version > SchemaVersion {
		return 0, fmt.Errorf("a newer flakewarden wrote it (schema %d; this one knows %d), "+
			"so it was left as it is; upgrade flakewarden", version, SchemaVersion)
	}
	return version, nil
}

// Make makes the tables, unless another process comes first.
func (s Schema) Make(ctx context.Context, db *sql.DB) error {
	return Transact(ctx, db, s.BeginCreate, func(conn *sql.Conn) error {
		exists, err := s.Exists(ctx, conn)
		if exists || err != nil {
			return err
		}
		_, err = conn.ExecContext(ctx, s.Create)
		return err
	})
}

// upgrade brings older tables to this version, wholly or not at all, unless another process comes first.
//
// It waits for the first write, since version 1 can be read as it is. So a store that is
// only read, such as a merge's source, stays usable by the older programs that share it.
func (s *Store) upgrade(ctx context.Context) error {
	if s.upgraded.Load() {
		return nil
	}
	schema := s.dialect.Schema
	err := s.dialect.Attempt(ctx, func() error {
		if version, err := schema.knownVersion(ctx, s.db); err != nil || version == SchemaVersion {
			return err
		}
		return Transact(ctx, s.db, schema.BeginUpgrade, func(conn *sql.Conn) error {
			if version, err := schema.knownVersion(ctx, conn); err != nil || version == SchemaVersion {
				return err
			}
			t := &tx{Store: s, ctx: ctx, conn: conn}
			if err := t.exec(schema.Upgrade); err != nil {
				return err
			}
			return t.resign()
		})
	})
	s.upgraded.Store(err == nil)
	return err
}
