package scan

import (
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/internal/testsource"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

func TestRecallKeepsFilesUpToALimit(t *testing.T) {
	const source = "package a\nimport \"time\"\nfunc TestA(t *testing.T) { time.Sleep(time.Second) }\n"
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, map[string]string{"a/a_test.go": source, "b/b_test.go": strings.ReplaceAll(source, "TestA", "TestB")})
	s, err := New(Options{})
	require.NoError(t, err)
	recall := func(name string) *indexed {
		path := filepath.Join(dir, name)
		file, err := s.recall(t.Context(), path)
		require.NoError(t, err)
		// A file this new is not trusted to be unchanged, so nothing is watched.
		s.recent.folders[filepath.Dir(path)].watch = testsource.NewWatch(fstest.MapFS{})
		return file
	}
	first := recall("a/a_test.go")
	assert.Same(t, first, recall("a/a_test.go"))
	assert.Greater(t, s.recent.bytes, len(source))

	s.recent.bytes += maxRecentBytes
	recall("b/b_test.go")
	assert.Len(t, s.recent.folders, 1)
	assert.Less(t, s.recent.bytes, maxRecentBytes)
}
