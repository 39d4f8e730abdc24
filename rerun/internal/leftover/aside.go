package leftover

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// SetAside moves the files that are [File.Movable] out of the tests' sight, and returns
// the function that puts them back. One that cannot be moved stays, to be found again.
func (all Files) SetAside() (putBack func() error) {
	nothing := func() error { return nil }
	files := all.where(func(f *File) bool { return f.Movable })
	if len(files) == 0 {
		return nothing
	}
	// A rename cannot leave the file system, so the folder is in the checkout.
	folder, err := os.MkdirTemp(files[0].root, ".flakewarden-aside-")
	if err != nil {
		return nothing
	}
	_ = os.WriteFile(filepath.Join(folder, ".gitignore"), []byte("*\n"), 0o600) // For tests that ask git what changed.
	place := func(i int) string { return filepath.Join(folder, strconv.Itoa(i)) }
	var moved Files
	for _, f := range files {
		if os.Rename(f.Path(), place(len(moved))) == nil {
			moved = append(moved, f)
		}
	}
	return func() error {
		var errs []error
		for i, f := range slices.Backward(moved) { // A folder may have followed a file of its own.
			errs = append(errs, f.putBack(place(i)))
		}
		if err := errors.Join(errs...); err != nil {
			return fmt.Errorf("put back the files that were set aside in %s: %w", folder, err)
		}
		return os.RemoveAll(folder)
	}
}

// putBack replaces what the retry wrote in the file's stead. A folder that the retry made again
// keeps its files, beside those that come back.
func (f *File) putBack(from string) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		to := f.Path() + strings.TrimPrefix(path, from)
		if entry.IsDir() {
			return os.MkdirAll(to, 0o755)
		}
		return errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.Rename(path, to))
	})
}
