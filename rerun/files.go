package rerun

import (
	"context"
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

	"github.com/flakewarden/flakewarden/adapters/report"
)

// listing tells the files that a command wrote from those that an earlier one left.
type listing map[string]fs.FileInfo

// findFiles lists what the patterns stand for, as triage would. Those that are relative start at dir.
func findFiles(dir string, patterns []string) listing {
	found := listing{}
	for _, pattern := range patterns {
		// A listing that is cut short would pass old files off as new. What cannot be followed is missed later.
		paths, _ := report.Find(context.Background(), patternIn(dir, pattern))
		found.with(paths)
	}
	return found
}

var globCharacter = regexp.MustCompile(`[*?\[\]{}\\]`)

// patternIn makes a pattern absolute. The folder's own name is no pattern.
func patternIn(dir, pattern string) string {
	if filepath.IsAbs(pattern) {
		return pattern
	}
	path := filepath.Join(dir, pattern)
	if _, err := os.Stat(path); err == nil || filepath.Separator != '/' { // Windows has no way to escape.
		return path
	}
	return filepath.Join(globCharacter.ReplaceAllString(dir, `\$0`), pattern)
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

// alsoIn returns the files that another listing has with the same time and size.
func (l listing) alsoIn(other listing) listing {
	same := listing{}
	for path, info := range l {
		if twin := other[path]; twin != nil && twin.ModTime().Equal(info.ModTime()) && twin.Size() == info.Size() {
			same[path] = info
		}
	}
	return same
}

func (l listing) since(before listing) []string {
	old := l.alsoIn(before)
	return slices.DeleteFunc(l.paths(), func(path string) bool { return old[path] != nil })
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
		untouched := before.alsoIn(listing{}.with(paths))
		for i, path := range paths {
			if untouched[path] != nil {
				continue
			}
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
