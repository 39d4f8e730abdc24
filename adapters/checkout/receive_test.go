package checkout_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/checkout"
)

func TestWhatIsNoStoreIsNotReceived(t *testing.T) {
	dir := t.TempDir()
	c, err := checkout.Load(t.Context(), checkout.Options{Dir: dir, Getenv: func(string) string { return "" }})
	require.NoError(t, err)
	file := filepath.Join(dir, "page.html")
	require.NoError(t, os.WriteFile(file, []byte("<h1>Bad Gateway</h1>"), 0o644))
	require.Error(t, c.Receive(t.Context(), file))
	require.NoFileExists(t, c.StoreFile())
}
