package testsource

import (
	"io/fs"
	"sync"
	"time"
)

// Watch is a file system that remembers the state of every path that it was asked about, absent
// ones too, so that what was made from them can be kept until one changes. It is safe for concurrent use.
type Watch struct {
	fsys fs.FS
	now  func() time.Time

	mu     sync.Mutex
	stamps map[string]stamp
	// unsure is set if a path was so new that another write could leave its stamp as it is.
	unsure bool
}

// stamp is zero for a path that is not there.
type stamp struct {
	size              int64
	mode              fs.FileMode
	modified, changed int64 // in nanoseconds
}

// NewWatch returns a Watch that has seen nothing.
func NewWatch(fsys fs.FS) *Watch {
	return &Watch{fsys: fsys, now: time.Now, stamps: map[string]stamp{}}
}

// Open implements [fs.FS].
func (w *Watch) Open(name string) (fs.File, error) {
	w.Note(name)
	return w.fsys.Open(name)
}

// Lstat implements [fs.ReadLinkFS].
func (w *Watch) Lstat(name string) (fs.FileInfo, error) {
	w.Note(name)
	return fs.Lstat(w.fsys, name)
}

// ReadLink implements [fs.ReadLinkFS].
func (w *Watch) ReadLink(name string) (string, error) {
	w.Note(name)
	return fs.ReadLink(w.fsys, name)
}

// Note watches a path that is about to be read by other means.
func (w *Watch) Note(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, seen := w.stamps[name]; !seen {
		s := w.stamp(name)
		w.stamps[name] = s
		w.unsure = w.unsure || s.isRecent(w.now())
	}
}

// Changed reports whether any path may differ from when it was first asked about. It reads none.
func (w *Watch) Changed() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.unsure {
		return true
	}
	for name, was := range w.stamps {
		if w.stamp(name) != was {
			return true
		}
	}
	return false
}

// Len returns how many paths are watched.
func (w *Watch) Len() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.stamps)
}

func (w *Watch) stamp(name string) stamp {
	info, err := fs.Stat(w.fsys, name)
	if err != nil {
		return stamp{}
	}
	return stamp{info.Size(), info.Mode(), info.ModTime().UnixNano(), changeTime(info).UnixNano()}
}

// isRecent reports whether the file system's clock may not have moved on since the stamp was set.
func (s stamp) isRecent(now time.Time) bool {
	tick := 20 * time.Millisecond
	if s.changed%int64(time.Second) == 0 {
		tick = 2 * time.Second // Some file systems keep only whole seconds, and FAT only even ones.
	}
	return now.Sub(time.Unix(0, s.changed)).Abs() < tick
}
