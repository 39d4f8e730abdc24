package checkout

import (
	"context"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/git"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/testsource"
	"github.com/flakewarden/flakewarden/scan"
)

// source gives the engine the files that a failure names, and tells verdicts and repair
// drafts what the scanner finds in a test. It loads nothing until a failure needs it.
type source struct {
	root    func(context.Context) string
	index   func(context.Context) *testsource.Index
	scanner func() (*scan.Scanner, error)
	// commits are those whose code the work tree has. They are nil outside a repository.
	commits  func(context.Context) []string
	contents sync.Map // of the files that were read, by path
}

func newSource(c *Checkout) *source {
	root := once(c.Root)
	return &source{
		root: root,
		index: once(func(ctx context.Context) *testsource.Index {
			return testsource.NewIndex(testsource.Dir(root(ctx)), listFiles(ctx, root(ctx)))
		}),
		scanner: sync.OnceValues(func() (*scan.Scanner, error) { return scan.New(scan.Options{}) }),
		commits: once(func(ctx context.Context) []string { return checkedOut(ctx, root(ctx)) }),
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

// listFiles lists what git does not ignore or, outside a repository, as much of root as a project is likely to be.
func listFiles(ctx context.Context, root string) (files []string) {
	if repo, err := git.Open(ctx, root); err == nil {
		tracked, _ := repo.Files(ctx) // Without them, no test is found.
		untracked, _ := repo.Untracked(ctx)
		return slices.Concat(slices.Compact(tracked), untracked) // A file in conflict is listed for each side.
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

// checkedOut returns HEAD and, if that is a merge, its parents: CI systems
// test a pull request as a merge, but name the run after the branch's commit.
func checkedOut(ctx context.Context, root string) []string {
	repo, err := git.Open(ctx, root)
	if err != nil {
		return nil
	}
	head, parents, _ := repo.Head(ctx) // Before the first commit, no hash is this tree's.
	if len(parents) < 2 {
		return []string{head}
	}
	return append(parents, head)
}

var fullHash = regexp.MustCompile(`^(?:[0-9a-f]{40}|[0-9a-f]{64})$`)

// holds reports whether the work tree may have the code that the run tested.
func (s *source) holds(ctx context.Context, run *evidence.Run) bool {
	commit := strings.ToLower(git.Committed(run.Commit))
	if !fullHash.MatchString(commit) {
		return true
	}
	here := s.commits(ctx)
	return here == nil || slices.Contains(here, commit)
}

// read is a flakewarden.SourceReader.
func (s *source) read(ctx context.Context, run evidence.Run, test evidence.Test, name string) []byte {
	if !s.holds(ctx, &run) {
		return nil
	}
	index := s.index(ctx)
	file, found := index.Traced(test.Suite, name)
	if !found || !symptom.IsSource(file) {
		return nil
	}
	content, known := s.contents.Load(file)
	if !known {
		content, _ = s.contents.LoadOrStore(file, index.Content(file))
	}
	return content.([]byte)
}
