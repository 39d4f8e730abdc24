// Package testsource finds and reads the files that a report names: a test's
// source, and its attachments.
package testsource

import (
	"bytes"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/modfile"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
)

const maxSource = 4 << 20

// Place is where a test is written. First and Last are its lines, or those of
// the whole file if it is not declared there by name, as when it is inherited.
type Place struct {
	File        string
	First, Last int
}

// Index finds tests among a repository's files. It is safe for concurrent use.
type Index struct {
	fsys    fs.FS
	byName  map[string][]string
	goTests map[string][]string // by folder
	modules map[string]string   // folders, by Go module path
	crates  map[string]string   // folders, by the name of a Cargo package

	mu       sync.Mutex
	outlines map[string]watchedOutline // by file
}

type watchedOutline struct {
	*outline
	watch *Watch
}

// NewIndex returns an index of the files, which are paths in fsys.
func NewIndex(fsys fs.FS, files []string) *Index {
	ix := &Index{
		fsys: fsys, byName: map[string][]string{}, goTests: map[string][]string{},
		modules: map[string]string{}, crates: map[string]string{}, outlines: map[string]watchedOutline{},
	}
	for _, file := range files {
		dir, name := path.Dir(file), path.Base(file)
		if strings.Contains("/"+file, "/node_modules/") || strings.Contains("/"+file, "/vendor/") {
			continue
		}
		ix.byName[name] = append(ix.byName[name], file)
		switch {
		case strings.HasSuffix(name, "_test.go"):
			ix.goTests[dir] = append(ix.goTests[dir], file)
		case name == "Cargo.toml":
			ix.addCrate(file)
		case name == "go.mod":
			module := modfile.ModulePath([]byte(ix.read(file)))
			if other, taken := ix.modules[module]; !taken || len(dir) < len(other) {
				ix.modules[module] = dir
			}
		}
	}
	return ix
}

// Content returns a file as it was saved, or nil if it cannot be read or is too large for source.
func (ix *Index) Content(file string) []byte {
	data, _ := ReadFile(ix.fsys, file, maxSource)
	return data
}

// read returns "" for a file that cannot be read.
func (ix *Index) read(file string) string {
	decoded, _ := io.ReadAll(text.NewReader(bytes.NewReader(ix.Content(file))))
	return string(decoded)
}

// outline reads a file when it is first needed, and again only if it has changed.
func (ix *Index) outline(file string) *outline {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	known, ok := ix.outlines[file]
	if !ok || known.watch.Changed() {
		known.watch = NewWatch(ix.fsys)
		known.watch.Note(file)
		known.outline = newOutline(ix.read(file))
		ix.outlines[file] = known
	}
	return known.outline
}

// guesses returns the files that the result's test may be in, going by its File, its Suite and its
// stack, in that order. Those after the first named go by a bare file name, which any folder may have.
func (ix *Index) guesses(r evidence.Result) (guesses [][]string, named int) {
	suiteFile, _, _ := strings.Cut(r.Suite, "::")
	nameFile, _, _ := strings.Cut(r.Name, "::")
	guesses = [][]string{
		ix.Files(r.File), ix.goPackage(r.Suite), ix.rustModule(r.Suite, r.Name),
		ix.Files(suiteFile), ix.Files(nameFile), ix.class(r.Suite),
	}
	named = len(guesses)
	for _, frame := range slices.Backward(symptom.Frames(r.Message + "\n" + r.Stack)) {
		if symptom.IsTestFile(frame.File) || path.Ext(frame.File) == ".rs" { // Rust's unit tests are beside the code.
			guesses = append(guesses, ix.Files(frame.File))
		}
	}
	return guesses, named
}

// FileOf returns the file of the result's test if names alone tell which it is, and reads none.
func (ix *Index) FileOf(r evidence.Result) string {
	guesses, _ := ix.guesses(r)
	if i := slices.IndexFunc(guesses, func(files []string) bool { return len(files) == 1 }); i >= 0 {
		return guesses[i][0]
	}
	return ""
}

// Find returns the place of the result's test. Where several files fit equally, it finds none.
func (ix *Index) Find(r evidence.Result) (Place, bool) {
	keys := keysOf(r.Name)
	guesses, named := ix.guesses(r)
	inGo := len(ix.goPackage(r.Suite)) > 0
	for i, candidates := range guesses {
		var declared []Place
		for _, file := range candidates {
			place, found := ix.outline(file).locate(file, keys)
			// One Go package may declare a test once for each system, so there the first will do.
			if found && inGo || len(candidates) == 1 && i < named {
				return place, true
			} else if found {
				declared = append(declared, place)
			}
		}
		if len(declared) == 1 {
			return declared[0], true
		}
	}
	return Place{}, false
}

// Files returns the files that a path may stand for: from the root, from some
// folder below it, or from the root of another machine.
func (ix *Index) Files(name string) []string {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	for strings.HasPrefix(name, "../") {
		name = name[len("../"):]
	}
	var longer, shorter []string
	for _, file := range ix.byName[path.Base(name)] {
		switch {
		case file == name, strings.HasSuffix(file, "/"+name):
			longer = append(longer, file)
		case strings.HasSuffix(name, "/"+file) && (shorter == nil || len(file) > len(shorter[0])):
			shorter = []string{file}
		}
	}
	if longer != nil {
		return longer
	}
	return shorter
}

// goPackage returns the test files of the package with that import path.
func (ix *Index) goPackage(importPath string) []string {
	dir, _ := ix.goFolder(importPath)
	return ix.goTests[dir]
}

func (ix *Index) goFolder(importPath string) (dir string, known bool) {
	for module := importPath; module != "." && module != "/" && module != ""; module = path.Dir(module) {
		if dir, ok := ix.modules[module]; ok {
			return path.Join(dir, strings.TrimPrefix(importPath, module)), true
		}
	}
	return "", false
}

// class returns the files that may hold a dotted class or module, which may be nested in another.
func (ix *Index) class(dotted string) []string {
	dotted, _, _ = strings.Cut(dotted, "$")
	dotted, _, _ = strings.Cut(dotted, "+")
	parts := strings.Split(dotted, ".")
	for n := len(parts); n > 0; n-- {
		var files []string
		for _, extension := range []string{".java", ".py", ".kt", ".scala", ".groovy", ".cs"} {
			files = append(files, ix.Files(strings.Join(parts[:n], "/")+extension)...)
		}
		if files != nil {
			return files
		}
	}
	class := parts[len(parts)-1] // These languages need no folder for a namespace.
	return slices.Concat(ix.byName[class+".cs"], ix.byName[class+".kt"], ix.byName[class+".scala"])
}
