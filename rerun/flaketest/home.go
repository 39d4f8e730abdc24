package flaketest

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/flakewarden/flakewarden/adapters/checkout"
)

// home returns the folder in which the command is run: the module's, or the
// nearest one above it in the repository that has settings or a store.
func home(dir string) string {
	module, found := nearest(dir, "go.mod")
	if !found {
		return dir
	}
	root, inRepository := nearest(module, ".git")
	kept, found := nearest(module, checkout.DefaultSettingsFile, checkout.DefaultDB)
	if found && inRepository && len(kept) >= len(root) {
		return kept
	}
	return module
}

// nearest returns the first folder, from dir upward, that has one of the files.
func nearest(dir string, names ...string) (folder string, found bool) {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	for !slices.ContainsFunc(names, has) {
		if dir == filepath.Dir(dir) {
			return "", false
		}
		dir = filepath.Dir(dir)
	}
	return dir, true
}
