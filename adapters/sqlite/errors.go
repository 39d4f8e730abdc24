package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"
	"time"

	driver "modernc.org/sqlite"
	lib "modernc.org/sqlite/lib"

	"github.com/flakewarden/flakewarden/internal/sqlstore"
	"github.com/flakewarden/flakewarden/internal/sqlstore/codec"
)

const (
	busy       = lib.SQLITE_BUSY
	lockRace   = lib.SQLITE_PROTOCOL
	readOnly   = lib.SQLITE_READONLY
	ioError    = lib.SQLITE_IOERR
	corrupt    = lib.SQLITE_CORRUPT
	full       = lib.SQLITE_FULL
	cannotOpen = lib.SQLITE_CANTOPEN
	notADB     = lib.SQLITE_NOTADB
)

var errForeign = errors.New("it belongs to another program")

// code returns SQLite's primary result code, or 0 for an error of another kind.
func code(err error) int {
	if e, ok := errors.AsType[*driver.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}

const (
	patience = 5 * time.Minute // with other writers, each of which takes moments
	pause    = 10 * time.Millisecond
)

// attempt calls do until it finds the file unlocked.
func (s *Store) attempt(ctx context.Context, do func() error) error {
	locked := func(err error) bool { return code(err) == busy || code(err) == lockRace }
	return s.explain(sqlstore.Retry(ctx, do, locked, patience, pause))
}

// explain names the file, and says what to do.
func (s *Store) explain(err error) error {
	if err == nil {
		return nil
	}
	var problem, remedy string
	switch c := code(err); {
	case c == corrupt, errors.Is(err, codec.ErrDamaged):
		problem, remedy = "is damaged or cut short", "restore it from a copy, or delete it to start a new history"
	case c == notADB, errors.Is(err, errForeign):
		problem = "is not a flakewarden store, or is damaged, and was left as it is"
		remedy = "name another file, or delete this one to start a new history"
	case c == full, errors.Is(err, syscall.ENOSPC):
		problem, remedy = "cannot grow because the disk is full", "free some space and try again; earlier runs are safe"
	case c == ioError:
		problem = "cannot be read or written"
		remedy = "see whether the disk is full, over a quota or failing, and try again; earlier runs are safe"
	case c == readOnly, c == cannotOpen,
		errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS), errors.Is(err, syscall.ENOTDIR):
		problem, remedy = "cannot be written", "name a file, not a folder, and make both it and its folder writable"
	case c == busy, c == lockRace:
		problem, remedy = "stayed locked for "+patience.String(), "stop the process that holds it, and try again"
	default:
		return fmt.Errorf("store %s: %w", s.path, err)
	}
	return fmt.Errorf("store %s %s: %s (%w)", s.path, problem, remedy, err)
}
