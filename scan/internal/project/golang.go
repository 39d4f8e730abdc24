package project

import (
	"bytes"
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
}

type goName struct{ clause, name string }

type goHelper struct {
	file string
	// result is the name of its first result's type, if that is on the line of its name.
	result string
}

// goFunction matches the line that declares a function. Its groups are the receiver's type, the name and the result.
var goFunction = regexp.MustCompile(`^func (?:\((?:\w+ )?\*?(\w+)[^)]*\) )?(\w+)(?:.*?\) \(?\*?(\w+)[,) ])?`)

// isGoSupport reports whether a file is for tests, going by its name. The rest is the code under test.
func isGoSupport(name string) bool {
	return strings.HasSuffix(name, ".go") && (strings.Contains(name, "_test") || supportWords.MatchString(name))
}

func (p *Project) goPackage(dir string) *goPackage {
	return p.packages.get(dir, func() *goPackage {
		pkg := &goPackage{clauses: map[string]string{}, helpers: map[goName]goHelper{}}
		entries, _ := fs.ReadDir(p.fsys, dir) // What cannot be listed has no helpers.
		for _, entry := range entries {
			if name := path.Join(dir, entry.Name()); isGoSupport(entry.Name()) {
				pkg.add(name, p.read(name))
			}
		}
		return pkg
	})
}

func (pkg *goPackage) add(file string, src []byte) {
	for line := range bytes.Lines(src) {
		if rest, ok := bytes.CutPrefix(line, []byte("package ")); ok && pkg.clauses[file] == "" {
			pkg.clauses[file], _, _ = strings.Cut(string(bytes.TrimSpace(rest)), " ")
		}
		if !bytes.HasPrefix(line, []byte("func ")) || bytes.HasPrefix(line, []byte("func Test")) {
			continue
		}
		m := goFunction.FindSubmatch(line)
		if m == nil {
			continue
		}
		key := goName{pkg.clauses[file], string(m[2])}
		if len(m[1]) > 0 {
			key.name = string(m[1]) + "()." + key.name
		}
		if _, taken := pkg.helpers[key]; !taken { // There may be one for each system.
			pkg.helpers[key] = goHelper{file, string(m[3])}
		}
	}
}

func (v *view) resolveGo(from *scope, ref string) *function {
	maker, method, isMethod := strings.Cut(ref, "().")
	if strings.Contains(maker, ".") {
		return nil // of another package
	}
	pkg := v.goPackage(path.Dir(from.name))
	clause := pkg.clauses[from.name]
	if made := pkg.helpers[goName{clause, maker}].result; isMethod && made != "" {
		ref = made + "()." + method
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
