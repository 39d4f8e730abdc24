package checkout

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

// source tells verdicts and repair drafts what the scanner finds in a test.
// It loads nothing until a flaky verdict needs it.
type source struct {
	root    func(context.Context) string
	index   func(context.Context) *testsource.Index
	scanner func() (*scan.Scanner, error)
}

func newSource(c *Checkout) *source {
	root := once(c.Root)
	return &source{
		root: root,
		index: once(func(ctx context.Context) *testsource.Index {
			return testsource.NewIndex(os.DirFS(root(ctx)), listFiles(ctx, root(ctx)))
		}),
		scanner: sync.OnceValues(func() (*scan.Scanner, error) { return scan.New(scan.Options{}) }),
	}
}

// once is [sync.OnceValue] for work that takes a context. What a cancelled call found is not kept.
func once[T any](load func(context.Context) T) func(context.Context) T {
	var mu sync.Mutex
	var value T
	loaded := false
	return func(ctx context.Context) T {
		mu.Lock()
		defer mu.Unlock()
		if !loaded {
			value = load(ctx)
			loaded = ctx.Err() == nil
		}
		return value
	}
}

// listFiles lists what git knows of or, outside a repository, as much of root as a project is likely to be.
func listFiles(ctx context.Context, root string) (files []string) {
	if repo, err := git.Open(ctx, root); err == nil {
		files, _ = repo.Files(ctx) // Without them, no test is found.
		return files
	}
	budget := 20_000
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		budget--
		switch {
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
func (s *source) annotate(ctx context.Context, c *evidence.Case, v evidence.Verdict) []string {
	if v.Label != evidence.Flaky || c.Test.Name == "" {
		return nil
	}
	place, ok := s.index(ctx).Find(c.Failure())
	if !ok {
		return nil
	}
	class := c.Test.Suite[strings.LastIndexAny(c.Test.Suite, ".$")+1:] // tells apart namesakes in one file
	return s.findings(ctx, filepath.Join(s.root(ctx), place.File), class+" "+c.Test.Name)
}

// findings returns a sentence for each of a test's worst findings. Source that cannot be read has none.
func (s *source) findings(ctx context.Context, file, test string) []string {
	const most = 3
	scanner, err := s.scanner()
	if err != nil {
		return nil
	}
	findings, _ := scanner.Findings(ctx, file, test)
	if relative, err := filepath.Rel(s.root(ctx), file); err == nil {
		file = relative
	}
	file = filepath.ToSlash(file)
	var notes []string
	for _, f := range findings {
		if len(notes) == most || len(notes) > 0 && f.Severity == scan.Low {
			break
		}
		if f.Category != "complexity" {
			note := fmt.Sprintf("Possible cause at %s:%d (%s): %s %s", file, f.Line, f.Rule, f.Reason, f.Fix)
			notes = append(notes, note)
		}
	}
	return notes
}
