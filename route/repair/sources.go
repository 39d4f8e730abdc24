package repair

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/snapshot/locator"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/testsource"
)

const (
	maxSource = 1 << 20
	// maxFiles bounds how many of a stack's frames, and of a file's imports, are looked at.
	maxFiles = 20
)

// repository finds the files that a report names, during one draft.
type repository struct {
	root *os.Root
	// files is made on first use.
	files *testsource.Index
}

// source is a file of the repository, with the line at which the failure passed through it, or 0.
type source struct {
	path, text string
	line       int
	// holdsTest is set if the report places the test in this file.
	holdsTest bool
}

func (r *repository) osPath(name string) string {
	return filepath.Join(r.root.Name(), filepath.FromSlash(name))
}

// sources returns the files in the failure's stack, innermost first, and the test's own.
func (r *repository) sources(ctx context.Context, failure evidence.Result) (sources []source) {
	add := func(name string, line int, holdsTest bool) {
		name = r.locate(ctx, name)
		if i := slices.IndexFunc(sources, func(s source) bool { return s.path == name }); i >= 0 {
			sources[i].holdsTest = sources[i].holdsTest || holdsTest
		} else if data, err := testsource.ReadFile(r.root.FS(), name, maxSource); err == nil {
			sources = append(sources, source{name, string(data), line, holdsTest})
		}
	}
	frames := symptom.Frames(failure.Message + "\n" + failure.Stack)
	for _, frame := range frames[:min(len(frames), maxFiles)] {
		add(frame.File, frame.Line, false)
	}
	add(failure.File, 0, true)
	add(failure.Suite, 0, true)
	return sources
}

// testFile returns the source that holds the test, with holdsTest unset if that is only a guess.
func testFile(sources []source) source {
	if i := slices.IndexFunc(sources, func(s source) bool { return s.holdsTest }); i >= 0 {
		return sources[i]
	}
	for _, s := range slices.Backward(sources) {
		if s.holdsTest = symptom.IsTestFile(s.path); s.holdsTest {
			return s
		}
	}
	return sources[len(sources)-1]
}

// locate returns the path in the repository of a source file as a report names
// it: from the root, from some folder below it, or from the root of another
// machine. It returns "" unless one file fits best.
func (r *repository) locate(ctx context.Context, name string) string {
	if !locator.IsSource(name) {
		return ""
	}
	if inside, ok := r.relative(name); ok && !slices.ContainsFunc(strings.Split(inside, "/"), isForeign) {
		if _, err := r.root.Lstat(inside); err == nil {
			return inside
		}
	}
	if slices.ContainsFunc(strings.Split(strings.ReplaceAll(name, `\`, "/"), "/"), isForeign) {
		return ""
	}
	if files := r.index(ctx).Files(name); len(files) == 1 {
		return files[0]
	}
	return ""
}

// relative returns the path as seen from the root, if it is inside.
func (r *repository) relative(name string) (string, bool) {
	if filepath.IsAbs(name) {
		// Either may be reached through a link, as the temporary folder is on macOS.
		root, _ := filepath.Abs(r.root.Name())
		root, _ = filepath.EvalSymlinks(root)
		dir, _ := filepath.EvalSymlinks(filepath.Dir(name))
		name, _ = filepath.Rel(root, filepath.Join(dir, filepath.Base(name)))
	}
	return filepath.ToSlash(filepath.Clean(name)), filepath.IsLocal(name)
}

// isForeign reports whether a folder holds other people's code.
func isForeign(folder string) bool {
	return slices.Contains([]string{".git", "node_modules", "vendor", "site-packages", "dist-packages"}, folder)
}

func (r *repository) index(ctx context.Context) *testsource.Index {
	if r.files != nil {
		return r.files
	}
	var names []string
	// What cannot be listed is not found.
	_ = fs.WalkDir(r.root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, entry.IsDir() && name != "." && (isForeign(entry.Name()) || entry.Name()[0] == '.'):
			return fs.SkipDir
		case locator.IsSource(name):
			names = append(names, name)
		}
		return ctx.Err()
	})
	r.files = testsource.NewIndex(r.root.FS(), names)
	return r.files
}

var (
	relativeImport = regexp.MustCompile(`(?:from|require\()\s*['"](\.\.?/[^'"]+?)(?:\.js)?['"]`)
	drivesBrowser  = regexp.MustCompile(`playwright|puppeteer|selenium|\bcy\.|\.locator\(|\.getBy`)
)

// pageObjects returns the browser-driving files that the sources import. A
// page object whose locator the test uses directly is in no stack.
func (r *repository) pageObjects(sources []source) (objects []source) {
	for _, s := range sources {
		for _, m := range relativeImport.FindAllStringSubmatch(s.text, maxFiles) {
			for _, extension := range []string{".ts", ".js", ""} {
				name := path.Join(path.Dir(s.path), m[1]) + extension
				if data, err := testsource.ReadFile(r.root.FS(), name, maxSource); err == nil && drivesBrowser.Match(data) {
					objects = append(objects, source{path: name, text: string(data)})
					break
				}
			}
		}
	}
	return objects
}
