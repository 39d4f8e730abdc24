// Package sqlite keeps history in one SQLite file, which a CI cache can carry.
// It needs no cgo.
package sqlite

import (
	"context"
	"database/sql"
	_ "embed" // for the schema
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/internal/sqlstore"
	"github.com/flakewarden/flakewarden/internal/sqlstore/codec"
)

//go:embed schema.sql
var tables string

const (
	applicationID = 0x464c4b57 // "FLKW", in the file's header
	pageSize      = 4096
	beginWrite    = "BEGIN IMMEDIATE"
)

type shared = sqlstore.Store

// Store is a flakewarden.Store in a file, and an upkeep.Pruner. Any number of
// goroutines, and of processes on one machine, may use the file at once.
type Store struct {
	*shared
	db   *sql.DB
	path string
}

// Open opens the store in the file at path, making the file and its folder if
// need be. It refuses, without changing it, a file that is not a store or that a
// newer version wrote. A store in a read-only place opens, and can only be read.
// A store of an older version is upgraded by the first write.
func Open(ctx context.Context, path string) (*Store, error) {
	if path == "" {
		return nil, errors.New("open store: the path is empty; name a file")
	}
	s := &Store{path: path}
	if err := s.attempt(ctx, func() error { return s.open(ctx) }); err != nil {
		return nil, err
	}
	s.shared = sqlstore.New(s.db, sqlstore.Dialect{
		Schema:     schema(),
		BeginRead:  "BEGIN",
		BeginWrite: beginWrite,
		Reclaim:    []string{"VACUUM", checkpoint},
		Attempt:    s.attempt,
	})
	return s, nil
}

// checkpoint moves the write-ahead log into the file, as far as readers allow.
const checkpoint = "PRAGMA wal_checkpoint(TRUNCATE)"

// Close leaves all that was recorded in the one file. SQLite's side files go
// when the last process that uses the store closes it.
func (s *Store) Close() error {
	// Closing alone would not report a disk with no room for the log's content, and
	// two processes that close at once would each leave the log to the other.
	var blocked bool
	err := sqlstore.Retry(context.Background(), func() error {
		return s.db.QueryRow(checkpoint).Scan(&blocked, new(int), new(int))
	}, func(err error) bool { return err == nil && blocked }, time.Second, pause)
	if code(err) != full && code(err) != ioError {
		err = nil // The store is busy or read-only, or was closed before.
	}
	return s.explain(errors.Join(err, s.db.Close()))
}

// frozen tells SQLite that nobody writes. Without it, even a reader makes side files.
const frozen = "&immutable=1"

func (s *Store) open(ctx context.Context) error {
	path, err := filepath.Abs(s.path)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file := nonEmptyFile(path)
	if file == nil || nonEmptyFile(path+"-wal") != nil {
		return s.connect(ctx, path, "", s.prepare)
	}
	if file.Size()%pageSize != 0 {
		return s.diagnoseOddSize(ctx, path)
	}
	if file.Mode()&0o222 != 0 {
		if err := s.connect(ctx, path, "", s.prepare); code(err) != readOnly && code(err) != cannotOpen {
			return err
		}
	}
	return s.connect(ctx, path, frozen, s.prepare)
}

// nonEmptyFile does not open the file: closing it would release the locks of
// every connection to it in this process.
func nonEmptyFile(path string) fs.FileInfo {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		return info
	}
	return nil
}

// diagnoseOddSize says what a file is that is not a whole number of pages. SQLite
// itself would pad a store that was cut short, and overwrite a file of one byte.
func (s *Store) diagnoseOddSize(ctx context.Context, path string) error {
	return s.connect(ctx, path, frozen, func(ctx context.Context) error {
		exists, err := schema().Exists(ctx, s.db)
		if err != nil {
			return err
		}
		if exists {
			return codec.ErrDamaged
		}
		return errForeign
	})
}

// connect leaves s.db open only if check passes.
func (s *Store) connect(ctx context.Context, path, options string, check func(context.Context) error) (err error) {
	// The wait for a lock is short, since it cannot be cancelled: attempt does the rest.
	address := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "_pragma=busy_timeout(20)&_pragma=synchronous(FULL)" + options,
	}
	if s.db, err = sql.Open("sqlite", address.String()); err != nil {
		return err
	}
	if err = check(ctx); err != nil {
		_ = s.db.Close()
	}
	return err
}

// prepare makes the tables in an empty file.
func (s *Store) prepare(ctx context.Context) error {
	exists, err := schema().Exists(ctx, s.db)
	if exists || err != nil {
		return err
	}
	_, err = s.db.ExecContext(ctx, fmt.Sprintf("PRAGMA page_size = %d; PRAGMA journal_mode = WAL", pageSize))
	if err != nil {
		return err
	}
	return schema().Make(ctx, s.db)
}

func schema() sqlstore.Schema {
	mark := fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, sqlstore.SchemaVersion)
	return sqlstore.Schema{
		Version:      schemaVersion,
		BeginCreate:  beginWrite,
		BeginUpgrade: beginWrite,
		Create:       tables + mark,
		Upgrade:      mark,
	}
}

// schemaVersion refuses a database that is neither empty nor a store.
func schemaVersion(ctx context.Context, db sqlstore.Querier) (int64, error) {
	var application, version, objects int64
	err := db.QueryRowContext(ctx, `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&application, &version, &objects)
	if err != nil {
		return 0, err
	}
	empty := application == 0 && version == 0 && objects == 0
	if !empty && application != applicationID {
		return 0, errForeign
	}
	return version, nil
}
