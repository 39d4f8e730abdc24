package scan

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/flakewarden/flakewarden/internal/testsource"
	"github.com/flakewarden/flakewarden/scan/internal/project"
)

const (
	// maxRecentBytes bounds the source whose analysis is kept. Its trees take about 30 times as much memory.
	maxRecentBytes = 2 * maxFileBytes
	// pathBytes is what a watched path counts for, with the digest that it may have.
	pathBytes = 256
)

// recent keeps the files that [Scanner.Reached] was last asked about, since a run's failures share files.
type recent struct {
	mu      sync.Mutex
	folders map[string]*folder // by absolute path
	bytes   int
}

// folder holds files that stand or fall together, since they draw on the same helpers.
type folder struct {
	surroundings
	watch *testsource.Watch
	files map[string]*indexed // by the path as it was given
	bytes int
}

// recall analyses a file, unless it has done so before and nothing that it read has changed since.
func (s *Scanner) recall(ctx context.Context, path string) (*indexed, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	s.recent.mu.Lock()
	defer s.recent.mu.Unlock()
	dir := filepath.Dir(absolute)
	f := s.recent.folders[dir]
	if f != nil && f.watch.Changed() {
		s.recent.forget(dir)
	} else if f != nil && f.files[path] != nil {
		return f.files[path], ctx.Err()
	}
	f = s.recent.open(dir)
	watched := f.watch.Len()
	f.watch.Note(f.nameOf(path))
	r, err := s.readFile(ctx, source{path: path, surroundings: f.surroundings}, nil)
	if err != nil {
		s.recent.forget(dir)
		return nil, err
	}
	file := newIndexed(r)
	f.files[path] = file
	added := file.bytes + pathBytes*(1+f.watch.Len()-watched)
	f.bytes += added
	s.recent.bytes += added
	return file, nil
}

// open returns a folder to add a file to. When the limit is reached, it starts afresh.
func (r *recent) open(dir string) *folder {
	if r.folders == nil || r.bytes > maxRecentBytes {
		r.folders, r.bytes = map[string]*folder{}, 0
	}
	if r.folders[dir] == nil {
		root := rootOf(dir)
		watch := testsource.NewWatch(testsource.Dir(root))
		r.folders[dir] = &folder{surroundings{root, project.New(watch)}, watch, map[string]*indexed{}, 0}
	}
	return r.folders[dir]
}

func (r *recent) forget(dir string) {
	r.bytes -= r.folders[dir].bytes
	delete(r.folders, dir)
}
