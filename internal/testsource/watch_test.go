package testsource

import (
	"io/fs"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
)

func TestWatch(t *testing.T) {
	saved := time.Date(2020, 1, 1, 0, 0, 0, 1, time.UTC)
	for name, c := range map[string]struct {
		age     time.Duration
		edit    func(fstest.MapFS)
		changed bool
	}{
		"untouched":    {time.Second, func(fstest.MapFS) {}, false},
		"another file": {time.Second, func(m fstest.MapFS) { m["other"] = &fstest.MapFile{} }, false},
		"longer":       {time.Second, func(m fstest.MapFS) { m["read"].Data = []byte("ab") }, true},
		"saved again":  {time.Second, func(m fstest.MapFS) { m["read"].ModTime = saved.Add(1) }, true},
		"removed":      {time.Second, func(m fstest.MapFS) { delete(m, "read") }, true},
		"created":      {time.Second, func(m fstest.MapFS) { m["absent"] = &fstest.MapFile{Data: []byte("a")} }, true},
		"just written": {time.Millisecond, func(m fstest.MapFS) { m["read"].Data = []byte("b") }, true},
	} {
		fsys := fstest.MapFS{"read": {Data: []byte("a"), ModTime: saved}}
		w := NewWatch(fsys)
		w.now = func() time.Time { return saved.Add(c.age) }
		_, err := ReadFile(w, "read", 1)
		require.NoError(t, err)
		_, err = ReadFile(w, "absent", 1)
		require.Error(t, err)
		c.edit(fsys)
		assert.Equal(t, c.changed, w.Changed(), name)
	}
}

type countingFS struct {
	fstest.MapFS
	opened int
}

func (c *countingFS) Open(name string) (fs.File, error) {
	c.opened++
	return c.MapFS.Open(name)
}

func TestFindReadsAFileOnceUntilItChanges(t *testing.T) {
	const source = "it('pays', () => {})\nit('doesn\\'t refund', () => {})\n"
	fsys := &countingFS{MapFS: fstest.MapFS{"a.test.js": {Data: []byte(source)}}}
	ix := NewIndex(fsys, []string{"a.test.js"})
	line := func(name string) int {
		place, _ := ix.Find(evidence.Result{Test: evidence.Test{Suite: "a.test.js", Name: name}})
		return place.First
	}
	assert.Equal(t, 1, line("pays"))
	assert.Equal(t, 2, line("doesn't refund"))
	assert.Equal(t, 1, fsys.opened)

	fsys.MapFS["a.test.js"].Data = []byte("\n\n" + source)
	assert.Equal(t, 3, line("pays"))
}
