// Package testsource finds and reads the files that a report names: a test's
// source, and its attachments.
package testsource

import (
	"bytes"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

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
}

// NewIndex returns an index of the files, which are paths in fsys.
func NewIndex(fsys fs.FS, files []string) *Index {
	ix := &Index{fsys, map[string][]string{}, map[string][]string{}, map[string]string{}}
	for _, file := range files {
		dir, name := path.Dir(file), path.Base(file)
		if strings.Contains("/"+file, "/node_modules/") || strings.Contains("/"+file, "/vendor/") {
			continue
		}
		ix.byName[name] = append(ix.byName[name], file)
		if strings.HasSuffix(name, "_test.go") {
			ix.goTests[dir] = append(ix.goTests[dir], file)
		} else if name == "go.mod" {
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

// guesses returns the files that the result's test may be in, going by its File, its Suite and its
// stack, in that order. Those after the first named go by a bare file name, which any folder may have.
func (ix *Index) guesses(r evidence.Result) (guesses [][]string, named int) {
	suiteFile, _, _ := strings.Cut(r.Suite, "::")
	nameFile, _, _ := strings.Cut(r.Name, "::")
	guesses = [][]string{
		ix.Files(r.File), ix.goPackage(r.Suite), ix.Files(suiteFile), ix.Files(nameFile), ix.class(r.Suite),
	}
	named = len(guesses)
	for _, frame := range slices.Backward(symptom.Frames(r.Message + "\n" + r.Stack)) {
		if symptom.IsTestFile(frame.File) {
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
	declaration := declarationOf(r.Name)
	guesses, named := ix.guesses(r)
	for i, candidates := range guesses {
		var declared []Place
		for _, file := range candidates {
			place, found := locate(file, ix.read(file), declaration)
			if len(candidates) == 1 && (found || i < named) {
				return place, true
			} else if found {
				declared = append(declared, place)
			}
		}
		// One Go package may declare a test once for each system.
		if len(declared) == 1 || len(declared) > 1 && len(ix.goPackage(r.Suite)) > 0 {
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

var identifier = regexp.MustCompile(`^([\pL_][\pL\d_]*)(?:$|[/\[({])`)

// declarationOf returns what matches the line that declares the named test: as a
// function or method, or by its title. It is nil for no name.
func declarationOf(name string) *regexp.Regexp {
	name = text.Line(name, 1000)
	for _, separator := range []string{"::", " › ", " > "} {
		beforeParameters, _, _ := strings.Cut(name, "[")
		if at := strings.LastIndex(beforeParameters, separator); at >= 0 {
			name = name[at+len(separator):]
		}
	}
	if name == "" {
		return nil
	}
	// Some reporters put the titles of the enclosing groups first, with only a space between.
	words := strings.Fields(name)
	titles := make([]string, 0, len(words))
	for i := range min(len(words), 12) {
		titles = append(titles, regexp.QuoteMeta(strings.Join(words[i:], " ")))
	}
	pattern := `\b(?:(?:it|test|specify)(?:\.\w+)*\s*\(\s*|fun\s+)["'` + "`](?:" +
		strings.Join(titles, "|") + `)["'` + "`]"
	if m := identifier.FindStringSubmatch(name); m != nil {
		pattern += `|\b(?:func|def|fun|void|Task)\s+` + m[1] + `\s*\(`
	}
	declaration, _ := regexp.Compile(pattern) // It is nil for a name too odd to look for.
	return declaration
}

// locate takes a test to end where the text comes back to the indentation of its declaration.
func locate(file, source string, declaration *regexp.Regexp) (place Place, declared bool) {
	lines := strings.Split(strings.TrimSuffix(source, "\n"), "\n")
	var match []int
	if declaration != nil {
		match = declaration.FindStringIndex(source)
	}
	if match == nil {
		return Place{file, 1, len(lines)}, false
	}
	first := strings.Count(source[:match[0]], "\n")
	indentation := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	last := first
	for i := first + 1; i < len(lines); i++ {
		line := strings.TrimSpace(lines[i])
		switch {
		case line == "":
		case indentation(lines[i]) > indentation(lines[first]), line[0] == '{', line[0] == ')':
			last = i
		case line[0] == '}' && indentation(lines[i]) == indentation(lines[first]):
			return Place{file, first + 1, i + 1}, true
		default:
			return Place{file, first + 1, last + 1}, true
		}
	}
	return Place{file, first + 1, last + 1}, true
}
