package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/git"
	"github.com/flakewarden/flakewarden/internal/testsource"
	"github.com/flakewarden/flakewarden/scan"
)

// sourceNotes tells verdicts and repair drafts what the scanner finds in a test.
// It loads nothing until a flaky verdict needs it.
type sourceNotes struct {
	root    func() string
	index   func() *testsource.Index
	scanner func() (*scan.Scanner, error)
}

func newSourceNotes(ctx context.Context) *sourceNotes {
	root := sync.OnceValue(func() string { return workTreeRoot(ctx) })
	return &sourceNotes{
		root:    root,
		index:   sync.OnceValue(func() *testsource.Index { return testsource.NewIndex(os.DirFS(root()), checkoutFiles(ctx, root())) }),
		scanner: sync.OnceValues(func() (*scan.Scanner, error) { return scan.New(scan.Options{}) }),
	}
}

// checkoutFiles lists what git knows of or, outside a repository, as much of root as a project is likely to be.
func checkoutFiles(ctx context.Context, root string) (files []string) {
	if repo, err := git.Open(ctx, root); err == nil {
		files, _ = repo.Files(ctx) // Without them, no test is found.
		return files
	}
	budget := 20_000
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch budget--; {
		case budget < 0:
			return fs.SkipAll
		case err != nil, entry.IsDir() && name != "." && (entry.Name()[0] == '.' || entry.Name() == "node_modules"):
			return fs.SkipDir
		case entry.Type().IsRegular():
			files = append(files, name)
		}
		return ctx.Err()
	})
	return files
}

// annotate is a flakewarden.Annotator.
func (s *sourceNotes) annotate(ctx context.Context, c *evidence.Case, v evidence.Verdict) []string {
	if v.Label != evidence.Flaky || c.Test.Name == "" {
		return nil
	}
	place, ok := s.index().Find(c.Failure())
	if !ok {
		return nil
	}
	class := c.Test.Suite[strings.LastIndexAny(c.Test.Suite, ".$")+1:] // tells apart namesakes in one file
	return s.describe(ctx, filepath.Join(s.root(), place.File), class+" "+c.Test.Name)
}

// describe returns a sentence for each of a test's worst findings. Source that cannot be read has none.
func (s *sourceNotes) describe(ctx context.Context, file, test string) []string {
	const most = 3
	scanner, err := s.scanner()
	if err != nil {
		return nil
	}
	findings, _ := scanner.Findings(ctx, file, test)
	if relative, err := filepath.Rel(s.root(), file); err == nil {
		file = relative
	}
	var notes []string
	for _, f := range findings {
		if len(notes) == most || len(notes) > 0 && f.Severity == scan.Low {
			break
		}
		if f.Category != "complexity" {
			notes = append(notes, fmt.Sprintf("Possible cause at %s:%d (%s): %s %s", filepath.ToSlash(file), f.Line, f.Rule, f.Reason, f.Fix))
		}
	}
	return notes
}
