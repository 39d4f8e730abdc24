package project

import (
	"bytes"
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// goPackage says which file of a folder declares each helper, so that only the files that are needed are parsed.
type goPackage struct {
	// clauses holds the package's name by file, since a folder also has its external tests.
	clauses map[string]string
	helpers map[goName]goHelper
	// embedded holds the types that each struct embeds.
	embedded map[goName][]string
}

type goName struct{ clause, name string }

type goHelper struct {
	file string
	// result is the name of its first result's type, if that is on the line of its name.
	result string
}

// goFunction matches the line that declares a function. Its groups are the receiver's type, the name and the result.
var goFunction = regexp.MustCompile(`^func (?:\((?:\w+ )?\*?(\w+)[^)]*\) )?(\w+)(?:.*?\) \(?\*?(\w+)[,) ])?`)

// goStruct matches the line that opens a struct, or that has all of one with only an embedded type.
var goStruct = regexp.MustCompile(`^type (\w+) struct ?\{(?:\s*$| ?\*?(\w+) ?\})`)

func (p *Project) goPackage(dir string) *goPackage {
	return p.packages.get(dir, func() *goPackage {
		pkg := &goPackage{clauses: map[string]string{}, helpers: map[goName]goHelper{}, embedded: map[goName][]string{}}
		entries, _ := fs.ReadDir(p.fsys, dir) // What cannot be listed has no helpers.
		for _, entry := range entries {
			name := path.Join(dir, entry.Name())
			pkg.add(name, p.goSupport(name))
		}
		return pkg
	})
}

// add goes by lines, as gofmt leaves them.
func (pkg *goPackage) add(file string, src []byte) {
	var inStruct goName
	for line := range bytes.Lines(src) {
		switch {
		case opensTest(line):
		case bytes.HasPrefix(line, []byte("func ")):
			pkg.addFunction(file, line)
		case bytes.HasPrefix(line, []byte("package ")) && pkg.clauses[file] == "":
			pkg.clauses[file], _, _ = strings.Cut(string(bytes.TrimSpace(line[len("package "):])), " ")
		case bytes.HasPrefix(line, []byte("type ")):
			inStruct = goName{}
			if m := goStruct.FindSubmatch(line); m != nil && len(m[2]) == 0 {
				inStruct = goName{pkg.clauses[file], string(m[1])}
			} else if m != nil {
				pkg.embedded[goName{pkg.clauses[file], string(m[1])}] = []string{string(m[2])}
			}
		case inStruct.name == "":
		case line[0] == '}':
			inStruct = goName{}
		case len(bytes.Fields(line)) == 1:
			pkg.embedded[inStruct] = append(pkg.embedded[inStruct], string(bytes.Trim(line, "* \t\r\n")))
		}
	}
}

func (pkg *goPackage) addFunction(file string, line []byte) {
	m := goFunction.FindSubmatch(line)
	if m == nil {
		return
	}
	key := goName{pkg.clauses[file], string(m[2])}
	if len(m[1]) > 0 {
		key.name = string(m[1]) + "()." + key.name
	}
	if _, taken := pkg.helpers[key]; !taken { // There may be one for each system.
		pkg.helpers[key] = goHelper{file, string(m[3])}
	}
}

// opensTest reports whether a line is the first of several of a function that only go test calls.
func opensTest(line []byte) bool {
	name, ok := bytes.CutPrefix(line, []byte("func "))
	isTest := bytes.HasPrefix(name, []byte("Test")) || bytes.HasPrefix(name, []byte("Benchmark"))
	line = bytes.TrimSpace(line)
	return ok && isTest && (bytes.HasSuffix(line, []byte(".T) {")) || bytes.HasSuffix(line, []byte(".B) {")))
}

// withoutTests blanks the lines of a file's tests, which are most of it and which no other file calls.
// A raw string can mislead it, and what is left then fails to parse.
func withoutTests(src []byte) []byte {
	var kept []byte
	inTest := false
	for line := range bytes.Lines(src) {
		if inTest || opensTest(line) {
			inTest = line[0] != '}'
			line = []byte("\n")
		}
		kept = append(kept, line...)
	}
	return kept
}

// method returns the name of the method of a type, or of a function's result. An embedded type may have it.
func (pkg *goPackage) method(owner goName, name string) string {
	const maxTypes = 16
	types := []string{cmp.Or(pkg.helpers[owner].result, owner.name)}
	for i := 0; i < len(types) && i < maxTypes; i++ {
		if method := types[i] + "()." + name; pkg.helpers[goName{owner.clause, method}].file != "" {
			return method
		}
		types = append(types, pkg.embedded[goName{owner.clause, types[i]}]...)
	}
	return ""
}

func (v *view) resolveGo(from *scope, ref string) *function {
	owner, method, isMethod := strings.Cut(ref, "().")
	if strings.Contains(owner, ".") {
		return nil // of another package
	}
	pkg := v.goPackage(path.Dir(from.name))
	clause := pkg.clauses[from.name]
	if isMethod {
		ref = pkg.method(goName{clause, owner}, method)
	}
	helper, ok := pkg.helpers[goName{clause, ref}]
	if !ok {
		return nil
	}
	if d := v.digest(helper.file); d != nil {
		return d.functions[ref]
	}
	return nil
}

// addGoFixtures gives tests their package's TestMain, and a suite's the set-up methods that another file declares.
func (v *view) addGoFixtures(own *scope, file *syntax.File) {
	main := v.resolveGo(own, "TestMain")
	for _, t := range file.Tests {
		if main != nil {
			t.Borrow(v.helper(main), file.Root)
		}
		if t.Node.Kind != syntax.Func || t.Node.Path == "" || len(t.Setup) > 0 {
			continue
		}
		for _, method := range []string{"SetupSuite", "SetupTest"} {
			if fn := v.resolveGo(own, t.Node.Path+"()."+method); fn != nil {
				t.Borrow(v.helper(fn), file.Root)
			}
		}
	}
}
