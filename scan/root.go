package scan

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/flakewarden/flakewarden/internal/git"
)

// FromRoot returns a copy whose paths start at the root of the working directory's repository, as those
// of code scanning and of annotations must. The path of a file that is not in it stays as it is.
func (r *Result) FromRoot(ctx context.Context) *Result {
	repo, err := git.Open(ctx, "")
	if err != nil {
		return r
	}
	moved := *r
	moved.Tests, moved.Findings, moved.Problems = slices.Clone(r.Tests), slices.Clone(r.Findings), slices.Clone(r.Problems)
	known := map[string]string{}
	move := func(file *string) {
		if known[*file] == "" {
			known[*file] = fromRoot(repo.Root(), *file)
		}
		*file = known[*file]
	}
	for i := range moved.Tests {
		move(&moved.Tests[i].File)
	}
	for i := range moved.Findings {
		move(&moved.Findings[i].File)
	}
	for i := range moved.Problems {
		move(&moved.Problems[i].File)
	}
	return &moved
}

// fromRoot follows the links on the way to the file, as git has on the way to the root.
func fromRoot(root, file string) string {
	path, err := filepath.Abs(filepath.FromSlash(file))
	if err != nil {
		return file
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(dir, filepath.Base(path))
	}
	if name, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(name) {
		return filepath.ToSlash(name)
	}
	return file
}
