package leftover

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// markShared keeps other tests' files in their places, since those tests may be using them.
// Such a file, if git ignores it, counts only when it is read or the failure names it. So does
// any untracked one that was there at the start, as one is that collects the output of them all.
func (w *Watch) markShared(files Files) {
	for _, f := range files {
		foreign := !w.isOwn(f.Path())
		wasThere := !f.born.IsZero() && !w.isRecent(f.born)
		f.mayBeOthers = !f.tracked && (wasThere || foreign && f.Movable)
		f.Movable = f.Movable && !foreign
	}
}

// isOwn reports whether the file is in the watched folder, and not in another Go package below it.
func (w *Watch) isOwn(file string) bool {
	own, err := os.Stat(w.dir)
	for folder := filepath.Dir(file); err == nil && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if info, err := os.Stat(folder); err == nil && os.SameFile(info, own) {
			return true
		}
		entries, _ := os.ReadDir(folder) // What cannot be read has no tests.
		isTest := func(e os.DirEntry) bool { return strings.HasSuffix(e.Name(), "_test.go") }
		if w.PackageOnly && slices.ContainsFunc(entries, isTest) {
			return false
		}
	}
	return false
}
