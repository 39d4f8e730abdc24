// Package sqlstore is the store that adapters/sqlite and adapters/postgres
// share. They open the database, make its tables and explain its errors.
//
// The tables, whose names start with "flakewarden_" and whose blobs are those of package codec:
//
//	projects  id, digest of the name, name
//	names     project, block: the tests' names
//	runs      id (the order of recording), project, digests to find it by, time, stamp, summary, details
//	slices    id (of the run and the block): attempts, or the run's order
//	spans     project, number: which tests are in which runs, and the runs' times
//	texts     project, digest: a long text
//	records   key, version, value
//
// Whatever comes from a report is stored as bytes and found by digest, so no
// character or length troubles a database. Nothing is cached between calls.
package sqlstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/sqlstore/codec"
)

// A Dialect is what differs between databases.
type Dialect struct {
	Schema Schema
	// BeginRead starts a transaction that sees one snapshot, and BeginWrite one
	// that sees all that was committed before each statement.
	BeginRead, BeginWrite string
	// NeedsBegin is set if even a lone statement finds the tables only in such a transaction.
	NeedsBegin bool
	// ForUpdate ends a query that keeps other writers from its rows.
	ForUpdate string
	// Reclaim frees the space of deleted rows. It runs outside any transaction.
	Reclaim []string
	// Attempt calls do, again if the database was only busy, and explains its error.
	Attempt func(ctx context.Context, do func() error) error
}

// Store implements flakewarden.Store. Use [New].
type Store struct {
	db      *sql.DB
	dialect Dialect
	packer  codec.Packer
	// upgraded is set once the tables are known to be of this version.
	upgraded atomic.Bool
}

// New returns the store in db, whose tables exist. The caller closes db.
func New(db *sql.DB, dialect Dialect) *Store { return &Store{db: db, dialect: dialect} }

func (s *Store) read(ctx context.Context, do func(*tx) error) error {
	return s.transact(ctx, s.dialect.BeginRead, do)
}

// readOnce is for a single statement, which sees one snapshot without a transaction.
func (s *Store) readOnce(ctx context.Context, do func(*tx) error) error {
	if s.dialect.NeedsBegin {
		return s.read(ctx, do)
	}
	return s.dialect.Attempt(ctx, func() error {
		conn, err := s.db.Conn(ctx)
		if err != nil {
			return err
		}
		defer conn.Close()
		return do(&tx{Store: s, ctx: ctx, conn: conn})
	})
}

func (s *Store) write(ctx context.Context, do func(*tx) error) error {
	if err := s.upgrade(ctx); err != nil {
		return err
	}
	return s.transact(ctx, s.dialect.BeginWrite, do)
}

// transact may call do more than once.
func (s *Store) transact(ctx context.Context, begin string, do func(*tx) error) error {
	var refusal error // An answer to the caller, and no fault of the database's.
	err := s.dialect.Attempt(ctx, func() error {
		err := Transact(ctx, s.db, begin, func(conn *sql.Conn) error { return do(&tx{ctx: ctx, conn: conn, Store: s}) })
		if errors.Is(err, evidence.ErrConflict) {
			refusal, err = err, nil
		}
		return err
	})
	return errors.Join(err, refusal)
}

// Retry calls do until its error is not busy or patience has passed, and waits
// for a random part of pause in between.
func Retry(ctx context.Context, do func() error, busy func(error) bool, patience, pause time.Duration) error {
	for start := time.Now(); ; {
		err := do()
		if err != nil && ctx.Err() != nil {
			return ctx.Err() // Drivers each have their own word for it.
		} else if !busy(err) || time.Since(start) > patience {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(rand.N(pause)):
		}
	}
}

// Transact calls do in a transaction that the statement begin starts. Unlike
// [sql.Tx], which rolls back in the background when its context ends, it has let
// go of the database by the time that it returns.
func Transact(ctx context.Context, db *sql.DB, begin string, do func(*sql.Conn) error) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err = conn.ExecContext(ctx, begin); err == nil {
		err = do(conn)
	}
	if err == nil {
		_, err = conn.ExecContext(ctx, "COMMIT")
	}
	if err != nil {
		if _, err := conn.ExecContext(ctx, "ROLLBACK"); err != nil {
			_ = conn.Raw(func(any) error { return driver.ErrBadConn }) // Closing the connection rolls back too.
		}
	}
	return err
}

// tx is a transaction, which lasts for one call and so holds its context.
type tx struct {
	*Store
	ctx  context.Context
	conn *sql.Conn
}

func (t *tx) exec(query string, args ...any) error {
	_, err := t.conn.ExecContext(t.ctx, query, args...)
	return err
}

// row scans the query's one row into columns, and reports whether there was one.
func (t *tx) row(query string, args []any, columns ...any) (found bool, err error) {
	err = t.each(query, args, columns, func() error {
		found = true
		return nil
	})
	return found, err
}

// each scans each of the query's rows into columns and calls visit, which must
// not use the transaction.
func (t *tx) each(query string, args, columns []any, visit func() error) error {
	rows, err := t.conn.QueryContext(t.ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return errors.Join(rows.Err(), fmt.Errorf("%w: %w", codec.ErrDamaged, err))
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// batchSize is how many rows or keys go into one statement.
const batchSize = 64

// insert adds rows to a table, which is given as "name (columns)".
func (t *tx) insert(table string, rows [][]any) error {
	for len(rows) > 0 {
		var args []any
		values := make([]string, min(len(rows), batchSize))
		for i := range values {
			values[i] = placeholders(len(args), len(rows[i]))
			args = append(args, rows[i]...)
		}
		if err := t.exec("INSERT INTO "+table+" VALUES "+strings.Join(values, ","), args...); err != nil {
			return err
		}
		rows = rows[len(values):]
	}
	return nil
}

// placeholders returns a list of n that follow those already used.
func placeholders(used, n int) string {
	marks := make([]string, n)
	for i := range marks {
		marks[i] = "$" + strconv.Itoa(used+i+1)
	}
	return "(" + strings.Join(marks, ",") + ")"
}

// list returns the numbers as the operand of IN.
func list[T int | int64](numbers []T) string {
	if len(numbers) == 0 {
		return "(NULL)"
	}
	text := []byte{'('}
	for _, n := range numbers {
		text = append(strconv.AppendInt(text, int64(n), 10), ',')
	}
	return string(text[:len(text)-1]) + ")"
}

func digest(s string) []byte {
	d := codec.DigestOf(s)
	return d[:]
}

// project is a row of the projects table. The id of an unknown one is 0.
type project struct {
	id   int64
	name string
}

func (t *tx) findProject(name, suffix string) (project, error) {
	p := project{name: name}
	_, err := t.row("SELECT id FROM flakewarden_projects WHERE digest = $1"+suffix, []any{digest(name)}, &p.id)
	return p, err
}

// lockProject makes this the only transaction that changes the project's runs.
func (t *tx) lockProject(name string) (project, error) {
	if p, err := t.findProject(name, t.dialect.ForUpdate); err != nil || p.id != 0 {
		return p, err
	}
	const insert = "INSERT INTO flakewarden_projects (digest, name) VALUES ($1, $2) ON CONFLICT DO NOTHING"
	err := t.exec(insert, digest(name), codec.Seal([]byte(name)))
	if err != nil {
		return project{}, err
	}
	return t.findProject(name, t.dialect.ForUpdate)
}

// Projects returns the names of those that have had a run, in no order.
func (s *Store) Projects(ctx context.Context) (names []string, err error) {
	err = s.read(ctx, func(t *tx) error {
		projects, err := t.projects(nil)
		names = nil
		for _, p := range projects {
			names = append(names, p.name)
		}
		return err
	})
	return names, err
}

// projects returns the named projects that exist, or all for nil, by id.
func (t *tx) projects(names []string) (map[int64]project, error) {
	found := map[int64]project{}
	if names != nil {
		for _, name := range names {
			if p, err := t.findProject(name, ""); err != nil {
				return nil, err
			} else if p.id != 0 {
				found[p.id] = p
			}
		}
		return found, nil
	}
	var id int64
	var sealed []byte
	return found, t.each("SELECT id, name FROM flakewarden_projects", nil, []any{&id, &sealed}, func() error {
		name, err := codec.Unseal(sealed)
		found[id] = project{id, string(name)}
		return err
	})
}
