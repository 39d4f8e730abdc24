package sqlite_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/sqlite"
	"github.com/flakewarden/flakewarden/adapters/storetest"
)

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "history.db") }

func open(t testing.TB, path string) *sqlite.Store {
	t.Helper()
	store, err := sqlite.Open(t.Context(), path)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return store
}

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) flakewarden.Store { return open(t, newPath(t)) })
}
