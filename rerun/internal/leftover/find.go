// Package leftover tells whether a failed attempt prepared the pass of a later one,
// by writing a generated file, a snapshot or a baseline.
//
// It goes by the times of files, so that a run without failures costs no search.
package leftover

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/internal/git"
)

// Watch finds what has been written in a folder's checkout since some moment.
type Watch struct {
	// Shared says that tests in other folders write in the checkout too, as may whatever started them all.
	Shared bool
	// PackageOnly says that the Go packages below the folder are such others.
	PackageOnly bool

	dir   string
	start time.Time
	// version and edited describe a checkout that held uncommitted work at the start.
	version string
	edited  map[string]bool
	// passedOver are files that get the output of the tests, or ours.
	passedOver []fs.FileInfo
	// named are the base names of what the command's arguments may name.
	named map[string]bool
}

// Start watches the checkout that dir is in, or else dir. The checkout's version and
// changed files may be unknown. They tell the user's uncommitted work from that of the tests.
func Start(dir, version string, changed []string) *Watch {
	w := &Watch{dir: dir, start: time.Now()}
	if git.IsDirty(version) {
		w.version, w.edited = version, setOf(changed)
	}
	awaitFileClock(w.start)
	return w
}

// PassOver leaves out the files that these streams write to.
func (w *Watch) PassOver(streams ...io.Writer) {
	for _, stream := range streams {
		if file, ok := stream.(*os.File); ok {
			if info, err := file.Stat(); err == nil {
				w.passedOver = append(w.passedOver, info)
			}
		}
	}
}

// PassOverPaths leaves out these files, if they are there.
func (w *Watch) PassOverPaths(paths ...string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			w.passedOver = append(w.passedOver, info)
		}
	}
}

// NoteCommand tells which files the command is asked to write, such as a profile. These matter only if they are read.
func (w *Watch) NoteCommand(args []string) {
	w.named = map[string]bool{}
	for _, arg := range args {
		w.named[arg[strings.LastIndexAny(arg, `=:/\`)+1:]] = true
	}
}

// awaitFileClock returns once files get times after t. Their clock moves in ticks of a few milliseconds.
func awaitFileClock(t time.Time) {
	const longestTick = 20 * time.Millisecond
	stamp, err := os.CreateTemp("", "flakewarden-stamp-")
	if err != nil {
		time.Sleep(longestTick)
		return
	}
	defer os.Remove(stamp.Name())
	defer stamp.Close()
	for time.Since(t) < longestTick {
		_, _ = stamp.WriteString(".") // If it fails, the whole tick is waited for.
		if info, err := stamp.Stat(); err == nil && info.ModTime().After(t) {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

// isRecent reports whether a file's time is after the start.
func (w *Watch) isRecent(t time.Time) bool {
	if t.Nanosecond() == 0 { // Some file systems keep whole seconds.
		return t.Unix() >= w.start.Unix()
	}
	return t.After(w.start)
}

// wasTouched goes by the change time where there is one, which a copy or a move cannot set back.
func (w *Watch) wasTouched(info fs.FileInfo) bool {
	if _, changed := accessAndChange(info); !changed.IsZero() {
		return w.isRecent(changed)
	}
	return w.isRecent(info.ModTime())
}

// Find returns the files that were written or deleted since the start, and the folders that were made.
func (w *Watch) Find(ctx context.Context) (Files, error) {
	tree, err := w.readTree(ctx)
	if err != nil {
		return nil, err
	}
	files, err := w.walk(ctx, tree)
	if err != nil {
		return nil, err
	}
	for name := range tree.differing {
		if w.wasDeleted(tree.root, name) {
			files = append(files, &File{Name: name, root: tree.root, inCheckout: true, tracked: true, deleted: true})
		}
	}
	if w.Shared {
		w.markShared(files)
	}
	return files.sorted(), nil
}

func (w *Watch) walk(ctx context.Context, tree *tree) (files Files, err error) {
	err = fs.WalkDir(os.DirFS(tree.root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // What we may not read, the tests may not either.
		}
		if entry.IsDir() {
			if belongsToTool(name) {
				return fs.SkipDir
			}
			if folder, isNew := w.describeFolder(tree, name, entry); isNew {
				files = append(files, folder)
			}
			return ctx.Err()
		}
		if info, err := entry.Info(); err == nil && w.isLeftover(tree, name, info) {
			files = append(files, w.describe(tree, name, info))
		}
		return nil
	})
	return files, err
}

func (w *Watch) isLeftover(tree *tree, name string, info fs.FileInfo) bool {
	isFile := info.Mode().IsRegular() || info.Mode()&fs.ModeSymlink != 0
	isSame := func(other fs.FileInfo) bool { return os.SameFile(other, info) }
	switch {
	case !isFile, !w.wasTouched(info), isToolFile(name), slices.ContainsFunc(w.passedOver, isSame):
		return false
	case tree.tracked[name]:
		return tree.differing[name] // Otherwise it was written as it stood.
	}
	// An empty file can be a marker that a step was done. Outside a checkout it may be anybody's.
	return info.Size() > 0 || tree.isCheckout && !isLock(name)
}

func (w *Watch) describe(tree *tree, name string, info fs.FileInfo) *File {
	f := &File{Name: name, root: tree.root, info: info, inCheckout: tree.isCheckout, tracked: tree.tracked[name]}
	f.born = birth(f.Path(), info)
	if !f.tracked && tree.ignores(name) && !f.born.IsZero() {
		f.Movable = w.isRecent(f.born)
		f.provided = !f.Movable
	}
	f.kind = kindOf(name, tree.sourceFolders)
	if f.kind == unknown && !f.tracked && w.named[path.Base(name)] {
		f.kind = artifact
	}
	f.examine()
	return f
}

// wasDeleted reports whether a tracked file is gone, from a folder that has changed since the start.
func (w *Watch) wasDeleted(root, name string) bool {
	if _, err := os.Lstat(filepath.Join(root, name)); !errors.Is(err, fs.ErrNotExist) || w.edited[name] {
		return false
	}
	for _, folder := range append(foldersOf(name), ".") {
		if info, err := os.Stat(filepath.Join(root, folder)); err == nil {
			return w.wasTouched(info)
		}
	}
	return false
}

// tree is what git knows of the watched files. Outside a checkout, that is nothing.
type tree struct {
	root       string
	isCheckout bool

	tracked       map[string]bool
	differing     map[string]bool // tracked files that may not be as they were at the start
	ignored       map[string]bool // folders end in a slash
	sourceFolders map[string]bool // those that hold tracked files
}

func (w *Watch) readTree(ctx context.Context) (*tree, error) {
	repo, err := git.Open(ctx, w.dir)
	if errors.Is(err, git.ErrNoCheckout) {
		return &tree{root: w.dir}, nil
	} else if err != nil {
		return nil, err
	}
	tracked, err := repo.Files(ctx)
	if err != nil {
		return nil, err
	}
	differing, err := w.differing(ctx, repo)
	if err != nil {
		return nil, err
	}
	ignored, err := git.Ignored(ctx, repo.Root())
	if err != nil {
		return nil, err
	}
	t := &tree{
		root: repo.Root(), isCheckout: true, sourceFolders: map[string]bool{},
		tracked: setOf(tracked), differing: differing, ignored: setOf(ignored),
	}
	for _, name := range tracked {
		if strings.HasPrefix(path.Base(name), ".") {
			continue // A .gitkeep makes no folder of sources.
		}
		for _, folder := range foldersOf(name) {
			t.sourceFolders[folder] = true
		}
	}
	return t, nil
}

func (w *Watch) differing(ctx context.Context, repo *git.Repo) (map[string]bool, error) {
	status, err := repo.Status(ctx, false)
	if err != nil || w.version == "" {
		return setOf(status.Uncommitted), err
	}
	withNewSource, err := repo.Status(ctx, true)
	if err != nil || status.Version == w.version || withNewSource.Version == w.version {
		return nil, err
	}
	differing := setOf(status.Uncommitted)
	maps.Copy(differing, w.edited) // An edit may have been undone.
	return differing, nil
}

func (t *tree) ignores(name string) bool {
	for _, folder := range foldersOf(name) {
		if t.ignored[folder+"/"] {
			return true
		}
	}
	return t.ignored[name]
}

// foldersOf returns the folders that hold a file, the nearest first, and without the root.
func foldersOf(name string) (folders []string) {
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		folders = append(folders, folder)
	}
	return folders
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
