package rerun

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/bmatcuk/doublestar/v4"
)

// listing tells the files that a command wrote from those that an earlier one left.
type listing map[string]fs.FileInfo

// reportsInFolder is what counts of a folder that is named as the place of reports.
const reportsInFolder = "/**/*.{xml,json,jsonl,trx}"

// findFiles lists what the patterns stand for. Those that are relative start at dir.
func findFiles(dir string, patterns []string) listing {
	found := listing{}
	for _, pattern := range patterns {
		base, rest := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(pattern)))
		if !filepath.IsAbs(base) {
			base = filepath.Join(dir, base)
		}
		add := func(name string, _ fs.DirEntry) error {
			path := filepath.Join(base, name)
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				found[path] = info
			} else if err == nil && info.IsDir() {
				maps.Copy(found, findFiles(path, []string{"." + reportsInFolder}))
			}
			return nil
		}
		// A pattern that cannot be followed finds nothing, and a missing report is told of later.
		_ = doublestar.GlobWalk(os.DirFS(base), rest, add, doublestar.WithNoFollow())
	}
	return found
}

// anyFileMatches reports whether a file that the patterns stand for holds such text.
func anyFileMatches(dir string, patterns []string, text *regexp.Regexp) bool {
	return slices.ContainsFunc(findFiles(dir, patterns).paths(), func(path string) bool {
		data, err := os.ReadFile(path)
		return err == nil && text.Match(data)
	})
}

// with adds files by their paths.
func (l listing) with(paths []string) listing {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			l[path] = info
		}
	}
	return l
}

func (l listing) paths() []string { return slices.Sorted(maps.Keys(l)) }

func (l listing) since(before listing) []string {
	return slices.DeleteFunc(l.paths(), func(path string) bool {
		old := before[path]
		return old != nil && old.ModTime().Equal(l[path].ModTime()) && old.Size() == l[path].Size()
	})
}

// keep copies files aside, and returns the function that puts them back.
func keep(before listing, scratch string) (restore func() error, err error) {
	paths := before.paths()
	copies, err := copyAll(paths, filepath.Join(scratch, "kept"))
	if err != nil {
		return nil, fmt.Errorf("set the first run's files aside: %w", err)
	}
	return func() error {
		var errs []error
		for i, path := range paths {
			written := before[path].ModTime()
			errs = append(errs, copyFile(copies[i], path), os.Chtimes(path, written, written))
		}
		return errors.Join(errs...)
	}, nil
}

func copyAll(paths []string, folder string) (copies []string, err error) {
	for i, path := range paths {
		copies = append(copies, filepath.Join(folder, strconv.Itoa(i)+"-"+filepath.Base(path)))
		if err := copyFile(path, copies[i]); err != nil {
			return nil, err
		}
	}
	return copies, nil
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
