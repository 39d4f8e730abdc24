package main

import (
	"context"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/sqlite"
)

// store is a store that a command opened, and must close.
type store interface {
	flakewarden.Store
	Close() error
}

// openStore opens what --db names.
func (a *app) openStore(ctx context.Context, location string) (store, error) {
	s, err := sqlite.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	return s, nil
}
