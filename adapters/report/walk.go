package report

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/flakewarden/flakewarden/adapters/report/internal/survey"
)

// expand lists the files that a folder or glob stands for, in lexical order and each once.
func expand(ctx context.Context, pattern string) ([]string, error) {
	w := walker{match: func(string) bool { return true }, ways: 1, visits: map[string]int{}}
	roots := []string{pattern}
	switch _, err := os.Stat(pattern); {
	case errors.Is(err, fs.ErrPermission):
		return nil, errors.Unwrap(err)
	case err != nil:
		if roots, err = w.glob(filepath.ToSlash(filepath.Clean(pattern))); err != nil {
			return nil, err
		}
	}
	for _, root := range roots {
		w.follow(ctx, filepath.Clean(root), nil)
	}
	return w.files, errors.Join(ctx.Err(), w.unreadable)
}

// walker goes through folders and the links in them.
type walker struct {
	match func(file string) bool
	// ways is by how many paths a folder is entered. A pattern may match only a later one.
	ways       int
	visits     map[string]int // by the path without links
	files      []string
	unreadable error
}

// glob returns where to start for a pattern, and sets what is to match below.
func (w *walker) glob(pattern string) (roots []string, err error) {
	if !doublestar.ValidatePattern(pattern) {
		return nil, fmt.Errorf("%w: there is no such file, and it is not a valid pattern", ErrNoReport)
	}
	if !strings.Contains(pattern, "**") {
		return doublestar.FilepathGlob(pattern)
	}
	w.ways = 16
	w.match = func(file string) bool {
		file = filepath.ToSlash(file)
		return doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(pattern+"/*/**", file)
	}
	base, _ := doublestar.SplitPattern(pattern)
	return []string{filepath.FromSlash(base)}, nil
}

// follow visits a path that may be a link. inside lists the folders that led to it, without links.
func (w *walker) follow(ctx context.Context, path string, inside []string) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrPermission):
		w.unreadable = err
		return
	case err != nil:
		if _, err := os.Lstat(path); err == nil && survey.NamedLikeReport(path) {
			w.addFile(path, path) // Opening it will tell of the report that is gone.
		}
		return
	}
	target, err := resolve(path)
	if err != nil {
		w.unreadable = err
		return
	}
	for _, folder := range inside {
		if below, err := filepath.Rel(target, folder); err == nil && filepath.IsLocal(below) {
			return // It leads back up.
		}
	}
	if info.IsDir() {
		w.enter(ctx, path, target, inside)
	} else if info.Mode().IsRegular() {
		w.addFile(path, target)
	}
}

func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func (w *walker) enter(ctx context.Context, path, target string, inside []string) {
	if w.visits[target]++; w.visits[target] > w.ways || ctx.Err() != nil {
		return
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		w.unreadable = err
	}
	inside = append(inside, target)
	for _, entry := range entries {
		switch name := entry.Name(); {
		case entry.Type().IsRegular():
			w.addFile(filepath.Join(path, name), filepath.Join(target, name))
		case name == "node_modules", name == ".git":
		case entry.IsDir():
			w.enter(ctx, filepath.Join(path, name), filepath.Join(target, name), inside)
		default:
			w.follow(ctx, filepath.Join(path, name), inside)
		}
	}
}

func (w *walker) addFile(path, target string) {
	if w.visits[target] == 0 && w.match(path) {
		w.visits[target]++
		w.files = append(w.files, path)
	}
}
