package evidence

import (
	"context"
	"errors"
	"time"
)

// HistoryQuery asks a store for the histories of some tests.
type HistoryQuery struct {
	Project string
	Tests   []Test
	// Until leaves out runs that are later. Zero leaves out none.
	Until time.Time
	// Since says that earlier runs are not needed. A store may leave any of them out, to save work.
	Since time.Time
	// Limit keeps, for each test, only that many of the latest runs in which it
	// has a result. Zero keeps all.
	Limit int
}

// RunQuery asks a store for runs. A field that is zero does not narrow it.
type RunQuery struct {
	// Projects is nil for every project.
	Projects []string
	ID       string
	Commit   string
	// Since and Until bound the runs' times, and are both inclusive.
	Since, Until time.Time
	// Limit keeps only that many of the latest runs that match.
	Limit int
	// FailedTestsOnly keeps, in each run, only the attempts of tests that have a
	// failed one. Green runs still come, with no results. It is far cheaper.
	FailedTestsOnly bool
}

// Record is a value under a key: a proposal, a precedent, a cursor. Stores need
// not understand either.
type Record struct {
	// Key is printable ASCII, at most 1,000 bytes.
	Key   string
	Value []byte
	// Version is 1 for a new record and grows by one with each change.
	Version int64
}

// Errors of [Records].
var (
	ErrNotFound = errors.New("not found")
	ErrConflict = errors.New("changed by someone else in the meantime")
)

// Records keeps keyed records with compare-and-swap. Its methods are safe for
// concurrent use, also from several processes that share the storage.
type Records interface {
	// Get returns the record under key, or an error that wraps [ErrNotFound].
	Get(ctx context.Context, key string) (Record, error)

	// Put writes all of the records, whose keys are distinct, or none. Each carries
	// the Version that the caller read, or 0 if the key is to be new; if any is out
	// of date, the error wraps [ErrConflict]. A nil Value deletes the record.
	Put(ctx context.Context, records ...Record) error

	// List returns the records whose keys start with prefix, in byte order of key.
	List(ctx context.Context, prefix string) ([]Record, error)
}
