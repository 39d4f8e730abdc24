// Package jestcache reads the notes that Jest keeps of how each test file last ended.
package jestcache

import (
	"context"
	"encoding/json"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/flakewarden/flakewarden/internal/parse"
)

// Cache is the notes on one Jest project.
type Cache struct {
	// Path is where they are kept, and Content is that file's.
	Path    string
	Content []byte

	// entries has, for each test file, 1 if it passed or else 0, and its milliseconds.
	entries map[string][2]float64
}

// Find returns the caches, in Jest's default place, of the projects in or below dir.
func Find(dir string) (caches []Cache) {
	dir, _ = filepath.Abs(dir)
	dir, _ = filepath.EvalSymlinks(dir) // Jest notes real paths.
	folder := "jest"
	if user := os.Getuid(); user >= 0 {
		folder += "_" + strconv.FormatInt(int64(user), 36)
	}
	paths, _ := filepath.Glob(filepath.Join(os.TempDir(), folder, "perf-cache-*"))
	for _, path := range paths {
		c := Cache{Path: path}
		c.Content, _ = os.ReadFile(path) // One that cannot be read is an empty one to Jest too.
		if json.Unmarshal(c.Content, &c.entries) == nil && c.hasFileIn(dir) {
			caches = append(caches, c)
		}
	}
	return caches
}

func (c Cache) hasFileIn(dir string) bool {
	for file := range c.entries {
		if strings.HasPrefix(file, dir+string(filepath.Separator)) {
			return true
		}
	}
	return false
}

// Unloaded returns the test files that failed before they had run for any time, and are still there.
func Unloaded(caches []Cache) (files []string) {
	for _, c := range caches {
		for file, entry := range c.entries {
			if entry != [2]float64{0, 0} {
				continue
			}
			if _, err := os.Stat(file); err == nil {
				files = append(files, file)
			}
		}
	}
	slices.Sort(files)
	return files
}

// Describe reports whether the caches are of the run that wrote a JUnit report. jest-junit
// names no files, but gives each a suite with the time that the cache has, to the millisecond.
func Describe(ctx context.Context, caches []Cache, report io.Reader) bool {
	noted := map[float64]bool{}
	for _, c := range caches {
		for _, entry := range c.entries {
			noted[entry[1]] = true
		}
	}
	suites, matches := 0, 0
	doc := parse.NewXML(ctx, report)
	err := doc.Read("JUnit XML", []string{"testsuites"}, func([]byte) {
		doc.Children(func(name []byte) {
			if string(name) != "testsuite" || doc.Attr("tests") == doc.Attr("skipped") {
				return // Jest does not note a file that it skipped.
			}
			suites++
			if seconds, _ := strconv.ParseFloat(doc.Attr("time"), 64); seconds > 0 && noted[math.Round(seconds*1000)] {
				matches++
			}
		})
	})
	// Of a file that two projects ran, only one time is noted.
	return err == nil && matches > 0 && 2*matches >= suites
}
