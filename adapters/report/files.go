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

	"github.com/flakewarden/flakewarden/internal/parse"
)

// maxErrors is how many bad files one error names.
const maxErrors = 10

// AddFiles reads each pattern: a file, a folder with all below it, or a glob in
// which ** stands for any number of folders. A file that is named must be a
// report. Of the files that are found, those that are plainly not reports are
// passed over, but one that is empty or cut off is an error. A pattern that
// yields no report is [ErrNoReport].
//
// A bad file does not stop the rest from being read; the errors are joined.
func (c *Collector) AddFiles(ctx context.Context, patterns ...string) error {
	if len(patterns) == 0 {
		c.losses.Lose("%v", ErrNoReport)
		return ErrNoReport
	}
	var errs []error
	for _, pattern := range patterns {
		errs = append(errs, c.addPattern(ctx, pattern)...)
		if ctx.Err() != nil {
			return c.fail(pattern, ctx.Err())
		}
	}
	if len(errs) > maxErrors {
		errs = append(errs[:maxErrors], moreErrors(errs[maxErrors:]).clone())
	}
	return errors.Join(errs...)
}

// moreErrors counts errors in its message, and keeps them for [errors.Is].
type moreErrors []error

func (m moreErrors) Error() string     { return fmt.Sprintf("and %d more", len(m)) }
func (m moreErrors) Unwrap() []error   { return m }
func (m moreErrors) clone() moreErrors { return append(moreErrors(nil), m...) }

func (c *Collector) addPattern(ctx context.Context, pattern string) (errs []error) {
	if info, err := os.Stat(pattern); err == nil && !info.IsDir() {
		if err := c.addFile(ctx, pattern, false); err != nil {
			return []error{c.fail(pattern, err)}
		}
		return nil
	}
	files, err := expand(ctx, pattern)
	if err != nil {
		errs = append(errs, c.fail(pattern, err))
	}
	reports := 0
	for _, file := range files {
		switch err := c.addFile(ctx, file, true); {
		case ctx.Err() != nil:
			return nil
		case err == nil:
			reports++
		case !errors.Is(err, errPassedOver):
			errs = append(errs, c.fail(file, err))
		}
	}
	if reports+len(errs) == 0 {
		return []error{c.fail(pattern, fmt.Errorf("%w; check the path, and that the tests wrote their report", ErrNoReport))}
	}
	return errs
}

func (c *Collector) addFile(ctx context.Context, name string, found bool) error {
	file, err := os.Open(name)
	if err != nil {
		return errors.Unwrap(err) // The caller names the file.
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil && info.Size() > parse.MaxReportBytes && (!found || !(format{}).passOver(name)) {
		return parse.ErrReportSize
	}
	return c.add(ctx, name, file, found)
}

// expand lists the regular files that a folder or glob stands for, in lexical order.
func expand(ctx context.Context, pattern string) ([]string, error) {
	everything := func(string) bool { return true }
	switch _, err := os.Stat(pattern); {
	case err == nil:
		return walk(ctx, pattern, everything)
	case errors.Is(err, fs.ErrPermission):
		return nil, errors.Unwrap(err)
	}
	pattern = filepath.ToSlash(filepath.Clean(pattern))
	if !doublestar.ValidatePattern(pattern) {
		return nil, fmt.Errorf("%w: there is no such file, and it is not a valid pattern", ErrNoReport)
	}
	if base, _ := doublestar.SplitPattern(pattern); strings.Contains(pattern, "**") {
		return walk(ctx, filepath.FromSlash(base), func(file string) bool {
			file = filepath.ToSlash(file)
			return doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(pattern+"/*/**", file)
		})
	}
	matches, err := doublestar.FilepathGlob(pattern)
	var files []string
	for _, match := range matches {
		more, walkErr := walk(ctx, match, everything)
		files, err = append(files, more...), errors.Join(err, walkErr)
	}
	return files, err
}

// walk follows a link to the root or to a file, but none to a folder, which could loop.
func walk(ctx context.Context, root string, match func(file string) bool) (files []string, err error) {
	switch info, err := os.Stat(root); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err == nil && info.IsDir():
		root = filepath.Clean(root) + string(filepath.Separator)
	}
	var unreadable error
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			unreadable = err
		case entry.IsDir() && path != root && (entry.Name() == "node_modules" || entry.Name() == ".git"):
			return fs.SkipDir
		case !entry.IsDir() && match(path) && isRegular(path):
			files = append(files, path)
		}
		return ctx.Err()
	})
	return files, errors.Join(err, unreadable)
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
