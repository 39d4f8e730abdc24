package leftover

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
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
	moved := map[string]string{}
	for i, f := range files {
		place := filepath.Join(folder, strconv.Itoa(i))
		if os.Rename(f.Path(), place) == nil {
			moved[f.Path()] = place
		}
	}
	return func() error {
		var errs []error
		for path, place := range moved {
			errs = append(errs, os.MkdirAll(filepath.Dir(path), 0o755), os.Rename(place, path))
		}
		if err := errors.Join(errs...); err != nil {
			return fmt.Errorf("put back the files that were set aside in %s: %w", folder, err)
		}
		return os.RemoveAll(folder)
	}
}
