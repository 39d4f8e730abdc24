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

// isGoSupport reports whether a file is for tests, going by its name. The rest is the code under test.
func isGoSupport(name string) bool {
	return strings.HasSuffix(name, ".go") && (strings.Contains(name, "_test") || supportWords.MatchString(name))
}

func (p *Project) goPackage(dir string) *goPackage {
	return p.packages.get(dir, func() *goPackage {
		pkg := &goPackage{clauses: map[string]string{}, helpers: map[goName]goHelper{}, embedded: map[goName][]string{}}
		entries, _ := fs.ReadDir(p.fsys, dir) // What cannot be listed has no helpers.
		for _, entry := range entries {
			if name := path.Join(dir, entry.Name()); isGoSupport(entry.Name()) {
				pkg.add(name, p.read(name))
			}
		}
		return pkg
	})
}

// add goes by lines, as gofmt leaves them.
func (pkg *goPackage) add(file string, src []byte) {
	var inStruct goName
	for line := range bytes.Lines(src) {
		switch {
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
	if bytes.HasPrefix(line, []byte("func Test")) || bytes.HasPrefix(line, []byte("func Benchmark")) {
		return
	}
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

// addSuiteFixtures gives a suite's tests the set-up methods that another file declares.
func (v *view) addSuiteFixtures(own *scope, file *syntax.File) {
	for _, t := range file.Tests {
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
