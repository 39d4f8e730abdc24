package storetest_test

import (
	"path/filepath"
	"testing"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/sqlite"
	"github.com/flakewarden/flakewarden/adapters/storetest"
)

// A store of your own is checked from one of its tests. The example is not run, as it has no test to run in.
func ExampleRun() {
	var t *testing.T // The parameter of your test function.
	storetest.Run(t, func(t *testing.T) flakewarden.Store {
		store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "history.db"))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = store.Close() })
		return store
	})
}
