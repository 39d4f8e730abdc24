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
	crates  map[string]string   // folders, by the name of a Cargo package
}

// NewIndex returns an index of the files, which are paths in fsys.
func NewIndex(fsys fs.FS, files []string) *Index {
	ix := &Index{fsys, map[string][]string{}, map[string][]string{}, map[string]string{}, map[string]string{}}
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

var (
	identifier   = regexp.MustCompile(`^([\pL_][\pL\d_]*)(?:$|[/\[({])`)
	ginkgoLabels = regexp.MustCompile(` \[[^\]]*\]$`)
)

// rustTest leads up to the name of a function that an attribute makes a test. Its group starts the declaration.
const rustTest = `#\[[\w:]*test[^\n]*?\]\s*(?:(?:#\[|//).*\s*)*((?:pub\s+)?(?:async\s+)?fn)\s+`

// declarationOf returns what matches the line that declares the named test: as a
// function or method, or by its title. It is nil for no name.
func declarationOf(name string) *regexp.Regexp {
	name = text.Line(name, 1000)
	if spec, isGinkgo := strings.CutPrefix(name, "[It] "); isGinkgo {
		// The brackets at the end are its labels, or a part of its title.
		return compile(`\b[FPX]?(?:It|Specify|Entry)\(\s*` + quotedTitle(spec, ginkgoLabels.ReplaceAllString(spec, "")))
	}
	for _, separator := range []string{"::", " › ", " > "} {
		beforeParameters, _, _ := strings.Cut(name, "[")
		if at := strings.LastIndex(beforeParameters, separator); at >= 0 {
			name = name[at+len(separator):]
		}
	}
	if name == "" {
		return nil
	}
	pattern := `\b(?:(?:it|test|specify)(?:\.\w+)*\s*\(\s*|fun\s+)` + quotedTitle(name)
	if m := identifier.FindStringSubmatch(name); m != nil {
		pattern += `|(?:\b(?:func|def|fun|void|Task)\s+|` + rustTest + `)` + m[1] + `\s*\(`
	}
	return compile(pattern)
}

// quotedTitle returns the pattern of a string that ends one of the names. Some reporters
// put the titles of the enclosing groups first, with only a space between.
func quotedTitle(names ...string) string {
	const quote = `["'` + "`]"
	const mostSkipped = 30
	var titles []string
	for _, name := range names {
		words := strings.Fields(name)
		for i := range min(len(words), mostSkipped) {
			titles = append(titles, regexp.QuoteMeta(strings.Join(words[i:], " ")))
		}
	}
	return quote + "(?:" + strings.Join(titles, "|") + ")" + quote
}

// compile returns nil for a name too odd to look for.
func compile(pattern string) *regexp.Regexp {
	declaration, _ := regexp.Compile(pattern)
	return declaration
}

// declaredAt returns where the declaration starts, or -1. Of several titles that end a name, the longest is its own.
func declaredAt(source string, declaration *regexp.Regexp) int {
	if declaration == nil {
		return -1
	}
	start, longest := -1, -1
	for _, m := range declaration.FindAllStringSubmatchIndex(source, -1) {
		found, title := source[m[0]:m[1]], 0
		if i := strings.IndexAny(found, "\"'`"); i >= 0 && !strings.HasSuffix(found, "(") {
			title = len(found) - i
		}
		if title > longest {
			start, longest = max(m[0], m[len(m)-2]), title // The last group, where there is one, is rustTest's.
		}
	}
	return start
}

// locate takes a test to end where the text comes back to the indentation of its declaration.
func locate(file, source string, declaration *regexp.Regexp) (place Place, declared bool) {
	lines := strings.Split(strings.TrimSuffix(source, "\n"), "\n")
	start := declaredAt(source, declaration)
	if start < 0 {
		return Place{file, 1, len(lines)}, false
	}
	first := strings.Count(source[:start], "\n")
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
