// Package release holds the tests of what a release promises: its exported API,
// the direction of its imports, its use from another module, and that what it
// stored opens in every later one.
package release

import (
	_ "embed"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/sqlite"
	"github.com/flakewarden/flakewarden/internal/record"
)

// version1 is a store in the first format, with a record of every kind. It is never rewritten.
//
//go:embed testdata/version1.db
var version1 []byte

func openVersion1(t *testing.T) *sqlite.Store {
	path := filepath.Join(t.TempDir(), "history.db")
	require.NoError(t, os.WriteFile(path, version1, 0o644))
	store, err := sqlite.Open(t.Context(), path)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	return store
}

// ReadsWhole checks that T holds all that the first release stored under each kind of record.
func ReadsWhole[T any](t *testing.T, kinds ...string) {
	t.Helper()
	store := openVersion1(t)
	for _, kind := range kinds {
		stored, err := record.List[json.RawMessage](t.Context(), store, record.Key(kind))
		require.NoError(t, err)
		require.NotEmpty(t, stored, kind)
		for _, was := range stored {
			var value T
			require.NoError(t, json.Unmarshal(was, &value), kind)
			now, err := json.Marshal(value)
			require.NoError(t, err)
			require.JSONEq(t, string(was), string(now), kind)
		}
	}
}
