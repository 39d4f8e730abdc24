package main

import (
	"context"
	"errors"
	"strings"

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
		return asStore(sqlite.Open(ctx, location))
	}
	scheme, rest, _ := strings.Cut(strings.TrimSpace(location), ":")
	if scheme = strings.ToLower(scheme); scheme != "postgres" && scheme != "postgresql" {
		return nil, errors.New("a store is a file's path, or an address that starts with postgres://")
	}
	return asStore(postgres.Open(ctx, scheme+":"+rest))
}

// asStore keeps a nil pointer out of the interface.
func asStore[S store](s S, err error) (store, error) {
	if err != nil {
		return nil, err
	}
	return s, nil
}
