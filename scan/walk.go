package scan

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/internal/git"
	"github.com/flakewarden/flakewarden/internal/testsource"
	"github.com/flakewarden/flakewarden/scan/internal/project"
)

var (
	testFileName = regexp.MustCompile(`_test\.go$|^test.*\.py$|_tests?\.py$|` +
		`^Test.*\.java$|(Tests?|TestCase|IT|Spec)\.java$|` +
		`(^|[._-])(test|spec|cy|e2e)\.[cm]?[jt]sx?$|^test[_-].*\.[cm]?[jt]sx?$`)
	testFolder = regexp.MustCompile(`(^|/)(tests?|__tests__|specs?|e2e)/`)
	// notOurs names the folders of other people's code, and of fixtures.
	notOurs = regexp.MustCompile(`^(\..+|vendor|_vendor|third_party|node_modules|bower_components|` +
		`site-packages|__pycache__|testdata)$`)
)

// source is a file to scan.
type source struct {
	path string
	surroundings
	// before is its earlier version, if only what is new is wanted and it had one.
	before *version
}

// list returns the files to scan, in order and each once.
func (s *Scanner) list(ctx context.Context, paths []string) ([]source, []Problem, error) {
	var sources []source
	var problems []Problem
	seen, projects := map[string]bool{}, map[string]*project.Project{}
	for _, root := range paths {
		root = filepath.Clean(root)
		info, err := os.Stat(root)
		if err != nil {
			return nil, nil, fmt.Errorf("cannot scan %s: %s", root, skipped(root, err).Message)
		}
		dir, found := filepath.Dir(root), []source{{path: root}}
		if info.IsDir() {
			w := walker{Scanner: s, root: root, ignored: ignored(ctx, root)}
			if err := w.walk(ctx); err != nil {
				return nil, nil, err
			}
			dir, found, problems = root, w.found, append(problems, w.problems...)
		}
		if s.options.Since != "" {
			found, err = changedSince(ctx, dir, s.options.Since, found)
			if err != nil {
				return nil, nil, err
			}
		}
		top := rootOf(dir)
		if projects[top] == nil {
			projects[top] = project.New(testsource.Dir(top))
		}
		for _, src := range found {
			src.surroundings = surroundings{top, projects[top]}
			if absolute, err := filepath.Abs(src.path); err != nil || !seen[absolute] {
				seen[absolute] = true
				sources = append(sources, src)
			}
		}
	}
	slices.SortFunc(sources, func(a, b source) int {
		return cmp.Compare(filepath.ToSlash(a.path), filepath.ToSlash(b.path))
	})
	return sources, problems, nil
}

// ignored returns what git ignores under dir, relative to it; folders end in a slash.
func ignored(ctx context.Context, dir string) map[string]bool {
	names, _ := git.Ignored(ctx, dir) // Outside a repository, or without git, nothing is ignored.
	set := map[string]bool{}
	for _, name := range names {
		set[name] = true
	}
	return set
}

// walker finds the test files under one folder.
type walker struct {
	*Scanner
	root     string
	ignored  map[string]bool
	found    []source
	problems []Problem
}

func (w *walker) walk(ctx context.Context) error {
	// The folder's own name counts, so that scanning "test" finds what scanning its parent would.
	absolute, _ := filepath.Abs(w.root)
	above := filepath.Base(absolute) + "/" + filepath.ToSlash(w.root) + "/"
	return fs.WalkDir(os.DirFS(w.root), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(w.root, name)
		switch {
		case err != nil:
			w.problems = append(w.problems, skipped(path, err))
		case name == ".":
		case entry.IsDir():
			if notOurs.MatchString(entry.Name()) || w.ignored[name+"/"] {
				return fs.SkipDir
			}
		case !w.ignored[name] && w.isTestFile(above+name):
			w.found = append(w.found, source{path: path})
		}
		return ctx.Err()
	})
}

// isTestFile goes by the conventions of each language's runners.
func (s *Scanner) isTestFile(path string) bool {
	language, name := s.language(path), filepath.Base(path)
	switch {
	case language == nil || strings.HasSuffix(name, ".d.ts") || strings.HasSuffix(name, ".min.js"):
		return false
	case language.Name == "go":
		return strings.HasSuffix(name, "_test.go")
	}
	return testFileName.MatchString(name) || language.Name != "python" && testFolder.MatchString(path)
}
