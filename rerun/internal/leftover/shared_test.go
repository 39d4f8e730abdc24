package leftover

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/internal/testutil/gittest"
)

func TestInASharedCheckoutOthersFilesStayAndCountIfRead(t *testing.T) {
	r := gittest.New(t)
	r.Commit("a@example.com", "Start", map[string]string{
		".gitignore": "*.db\n", "cart/a_test.go": "", "cart/tax/a_test.go": "", "stock/a_test.go": "",
	})
	w := Start(filepath.Join(r.Dir, "cart"), "", nil)
	w.Shared, w.PackageOnly = true, true
	r.Write(map[string]string{
		"cart/data/own.db": "x", "cart/tax/below.db": "x", "stock/unread.db": "x", "stock/read.db": "x", "stock/new.txt": "x",
	})
	files, err := w.Find(t.Context())
	require.NoError(t, err)
	files = files.where(func(f *File) bool { return f.kind != newFolder })
	if files[0].born.IsZero() || files[0].unread.IsZero() {
		t.Skip("needs a file system that keeps birth and access times")
	}
	stop := files.Observe()
	_, err = os.ReadFile(filepath.Join(r.Dir, "stock/read.db"))
	require.NoError(t, err)
	stop()

	assert.Equal(t, []string{"cart/data/own.db"}, files.where(func(f *File) bool { return f.Movable }).Names())
	assert.Equal(t, []string{"cart/data/own.db", "stock/new.txt", "stock/read.db"}, files.Used("").Names())
}
