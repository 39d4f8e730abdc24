package checkout

import (
	"cmp"
	"iter"
	"path/filepath"
	"slices"

	"github.com/flakewarden/flakewarden/internal/service"
)

// pathsFromRoot returns what the repository calls a file, by the path as it is given and
// by the one that its folder's links lead to. A file outside the repository has none.
func pathsFromRoot(root, file string) (names []string) {
	file, _ = filepath.Abs(file) // Without a working directory, there is no repository either.
	root = resolved(root)
	add := func(dir, file string) {
		name, err := filepath.Rel(dir, file)
		if name = filepath.ToSlash(name); err == nil && filepath.IsLocal(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	// The way to the root may have links too, which are not the repository's.
	for dir := range parents(filepath.Dir(file)) {
		if resolved(dir) == root {
			add(dir, file)
		}
	}
	slices.Reverse(names)
	add(root, filepath.Join(resolved(filepath.Dir(file)), filepath.Base(file)))
	return names
}

func resolved(dir string) string {
	target, _ := filepath.EvalSymlinks(dir) // A folder that is not there has no links.
	return cmp.Or(target, dir)
}

// parents yields an absolute folder, and each that it is in.
func parents(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(dir) && filepath.Dir(dir) != dir {
			dir = filepath.Dir(dir)
		}
	}
}

func inCheckout(dir string) bool {
	_, found := service.Root(dir)
	return found
}
