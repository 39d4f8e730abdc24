package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/postgres"
	"github.com/flakewarden/flakewarden/adapters/sqlite"
)

// store is a store that a command opened, and must close.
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

// openStore opens what --db names.
func (a *app) openStore(ctx context.Context, location string) (store, error) {
	if !isAddress(location) {
		makeOwnFolder(filepath.Dir(location))
		return asStore(sqlite.Open(ctx, location))
	}
	scheme, rest, _ := strings.Cut(strings.TrimSpace(location), ":")
	if scheme = strings.ToLower(scheme); scheme != "postgres" && scheme != "postgresql" {
		return nil, errors.New("a store is a file's path, or an address that starts with postgres://")
	}
	return asStore(postgres.Open(ctx, scheme+":"+rest))
}

// makeOwnFolder makes the default store's folder so that git ignores it. A folder
// that is there already, or has another name, is the user's to arrange.
func makeOwnFolder(folder string) {
	// Opening the store reports a place that cannot be written.
	if filepath.Base(folder) == filepath.Dir(defaultDB) && os.Mkdir(folder, 0o755) == nil {
		_ = os.WriteFile(filepath.Join(folder, ".gitignore"), []byte("# Made by flakewarden.\n*\n"), 0o644)
	}
}

// withHistory is withEngine for a command that records no run. Where there is no
// store it makes none, and the command sees an empty history.
func (a *app) withHistory(cmd *cobra.Command, use func(*flakewarden.Engine) error) error {
	if !a.noteMissingStore(cmd) {
		return a.withEngine(cmd, use)
	}
	engine, err := flakewarden.New()
	if err != nil {
		return err
	}
	return use(engine)
}

// noteMissingStore reports whether --db names a file that is not there, and if so tells the user.
func (a *app) noteMissingStore(cmd *cobra.Command) bool {
	location := flagValue(cmd, "db")
	if _, err := os.Stat(location); location == "" || isAddress(location) || !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	if whole, err := filepath.Abs(location); err == nil {
		location = whole
	}
	a.notef("there is no store at %s; 'run', 'triage' or 'import' makes one, and --db names another", location)
	return true
}

// asStore keeps a nil pointer out of the interface.
func asStore[S store](s S, err error) (store, error) {
	if err != nil {
		return nil, err
	}
	return s, nil
}
