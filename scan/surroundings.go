package scan

import (
	"os"
	"path/filepath"

	"github.com/flakewarden/flakewarden/internal/service"
	"github.com/flakewarden/flakewarden/scan/internal/project"
)

// surroundings is the tree of files in which a test's helpers are looked for.
type surroundings struct {
	root    string // absolute
	project *project.Project
}

// rootOf returns the folder that helpers are not looked for outside of: the repository that dir is
// in, or else the working directory if dir is in that, or else dir.
func rootOf(dir string) string {
	root, inRepository := service.Root(dir)
	if work, err := os.Getwd(); err == nil && !inRepository {
		if below, err := filepath.Rel(work, root); err == nil && filepath.IsLocal(below) {
			return work
		}
	}
	return root
}

// nameOf returns a file's path from the root.
func (s surroundings) nameOf(path string) string {
	absolute, _ := filepath.Abs(path)         // It fails only if the working directory is gone.
	name, _ := filepath.Rel(s.root, absolute) // The root was found from this path.
	return filepath.ToSlash(name)
}
