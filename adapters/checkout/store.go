package checkout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/postgres"
	"github.com/flakewarden/flakewarden/adapters/sqlite"
)

// store is a store that was opened here, and must be closed.
type store interface {
	flakewarden.Store
	Close() error
}

// isAddress reports whether the location is meant as a server's. It may then
// hold a password, and must be neither shown nor taken for a file's name.
func isAddress(location string) bool {
	location = strings.ToLower(location)
	return strings.Contains(location, "://") || strings.Contains(location, "password=") ||
		strings.HasPrefix(location, "postgres:") || strings.HasPrefix(location, "postgresql:")
}

// StoreFile returns the path of the checkout's store, or "" if that is on a server.
func (c *Checkout) StoreFile() string {
	if isAddress(c.settings.DB) {
		return ""
	}
	return c.location()
}

// location returns the address or the path of the checkout's own store.
func (c *Checkout) location() string {
	if isAddress(c.settings.DB) {
		return c.settings.DB
	}
	return inDir(c.options.Dir, c.settings.DB)
}

// openStore makes the store if it is not there.
func openStore(ctx context.Context, location string) (store, error) {
	if !isAddress(location) {
		makeOwnFolder(filepath.Dir(location))
		return asStore(sqlite.Open(ctx, location))
	}
	scheme, rest, _ := strings.Cut(strings.TrimSpace(location), ":")
	scheme = strings.ToLower(scheme)
	if scheme != "postgres" && scheme != "postgresql" {
		return nil, errors.New("a store is a file's path, or an address that starts with postgres://")
	}
	return asStore(postgres.Open(ctx, scheme+":"+rest))
}

// openExisting does not take a mistyped path for a new, empty store.
func openExisting(ctx context.Context, location string) (store, error) {
	if isAddress(location) {
		return openStore(ctx, location)
	}
	info, err := os.Stat(location)
	if err != nil {
		return nil, fmt.Errorf("there is no store to read: %w", err)
	}
	if info.Size() == 0 {
		return nil, fmt.Errorf("there is no store to read: %s is empty", location)
	}
	return openStore(ctx, location)
}

// asStore keeps a nil pointer out of the interface.
func asStore[S store](s S, err error) (store, error) {
	if err != nil {
		return nil, err
	}
	return s, nil
}

// makeOwnFolder makes the default store's folder so that git ignores it. A folder
// that is there already, or has another name, is the user's to arrange.
func makeOwnFolder(folder string) {
	// Opening the store reports a place that cannot be written.
	if filepath.Base(folder) == filepath.Dir(DefaultDB) && os.Mkdir(folder, 0o755) == nil {
		_ = os.WriteFile(filepath.Join(folder, ".gitignore"), []byte("# Made by flakewarden.\n*\n"), 0o644)
	}
}

// noteMissingStore reports whether the store is a file that is not there, and if so leaves a note.
func (c *Checkout) noteMissingStore() bool {
	location := c.location()
	if location == "" || isAddress(location) {
		return false
	}
	if _, err := os.Stat(location); !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	if whole, err := filepath.Abs(location); err == nil {
		location = whole
	}
	c.notef("there is no store at %s; 'run', 'triage' or 'import' makes one, and --db names another", location)
	return true
}
