package leftover

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Git keeps no empty folder, so a test that writes to one fails on every clean checkout until another test has made it.

var (
	// notFound is how operating systems and runtimes say that a path is not there.
	notFound = regexp.MustCompile(`(?i)no such file|ENOENT|(file|directory)NotFound|NoSuchFile|` +
		`(cannot|could not) find|(not|non-?)\s?exist`)
	pathInText = regexp.MustCompile(`[^\s'"():,]+`)
)

// describeFolder reports whether a folder was made since the start.
func (w *Watch) describeFolder(tree *tree, name string, entry fs.DirEntry) (f *File, isNew bool) {
	info, err := entry.Info()
	if err != nil || name == "." || tree.sourceFolders[name] || !w.wasTouched(info) {
		return nil, false
	}
	f = &File{Name: name, root: tree.root, kind: newFolder, info: info}
	if f.born = birth(f.Path(), info); f.born.IsZero() {
		return f, true
	}
	if !w.isRecent(f.born) {
		return nil, false
	}
	f.Movable = tree.isCheckout && (tree.ignores(name+"/") || isEmpty(f.Path()))
	return f, true
}

func isEmpty(folder string) bool {
	entries, err := os.ReadDir(folder)
	return err == nil && len(entries) == 0
}

// wasMissed reports whether a failure says that this folder, or a path in it, was not there.
func (f *File) wasMissed(failure string) bool {
	if !strings.Contains(failure, path.Base(f.Name)) {
		return false
	}
	for line := range strings.Lines(failure) {
		if notFound.MatchString(line) && slices.ContainsFunc(pathInText.FindAllString(line, -1), f.holds) {
			return true
		}
	}
	return false
}

// holds reports whether a path leads to or through this folder. A relative one may start anywhere in the checkout.
func (f *File) holds(name string) bool {
	name = path.Clean(filepath.ToSlash(name))
	own := strings.TrimPrefix(filepath.ToSlash(f.Path()), filepath.VolumeName(f.root))
	for strings.HasPrefix(name, "../") {
		name = name[len("../"):]
	}
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if name == own || strings.HasSuffix("/"+f.Name, "/"+name) {
			return true
		}
	}
	return false
}
