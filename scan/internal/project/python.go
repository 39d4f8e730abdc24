package project

import (
	"path"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// pythonModule is a locator. An absolute import may start at any folder above the file, as under pytest.
func (v *view) pythonModule(from *scope, ref string) (file, rest string) {
	dotted := strings.TrimLeft(ref, ".")
	dirs := slices.Collect(above(from.name))
	if dots := len(ref) - len(dotted); dots > len(dirs) {
		return "", ""
	} else if dots > 0 {
		dirs = dirs[dots-1 : dots]
	}
	head, _, _ := strings.Cut(dotted, "(")
	parts := strings.Split(head, ".")
	for n := len(parts) - 1; n > 0; n-- {
		for _, dir := range dirs {
			module := path.Join(dir, path.Join(parts[:n]...))
			if file := v.firstFile(module+".py", module+"/__init__.py"); file != "" {
				return file, dotted[len(strings.Join(parts[:n], "."))+1:]
			}
		}
	}
	if dotted != ref {
		return v.firstFile(path.Join(dirs[0], "__init__.py")), dotted
	}
	return "", ""
}

// addPythonFixtures gives tests the fixtures of each conftest.py above them, and the set-up of imported base classes.
func (v *view) addPythonFixtures(own *scope, file *syntax.File) {
	fixtures, autouse := v.conftestFixtures(own.name)
	for _, fn := range file.Root.Only(syntax.Func) { // One of the file's own overrides them.
		autouse = slices.DeleteFunc(autouse, func(name string) bool { return name == fn.Text })
	}
	for _, t := range file.Tests {
		seen := map[string]bool{}
		var borrow func(name string, at *syntax.Node)
		borrow = func(name string, at *syntax.Node) {
			if fn := fixtures[name]; fn != nil && !seen[name] {
				seen[name] = true
				t.Borrow(v.helper(fn), at)
				for _, param := range fn.params {
					borrow(param, at)
				}
			}
		}
		for _, name := range autouse {
			borrow(name, file.Root)
		}
		for _, wanted := range t.Wanted {
			borrow(wanted.Text, wanted)
		}
		if class := t.Node.Enclosing(syntax.Class); class != nil {
			v.addBaseSetup(own, t, class)
		}
	}
}

// conftestFixtures returns the nearest fixture of each name, and the names of those that every test gets.
func (v *view) conftestFixtures(name string) (fixtures map[string]*function, autouse []string) {
	fixtures = map[string]*function{}
	for dir := range above(name) {
		conftest := v.digest(path.Join(dir, "conftest.py"))
		if conftest == nil {
			continue
		}
		for _, fn := range slices.Concat(conftest.declared, v.importedFixtures(conftest)) {
			if fn.isFixture && fixtures[fn.name] == nil {
				fixtures[fn.name] = fn
			}
			if fn.autouse {
				autouse = append(autouse, fn.name)
			}
		}
	}
	return fixtures, autouse
}

// importedFixtures returns the functions that a conftest.py takes from other modules, in a fixed order.
func (v *view) importedFixtures(conftest *digest) []*function {
	var found []*function
	for _, ref := range conftest.imports {
		if fn := v.resolve(conftest.scope, ref); fn != nil {
			found = append(found, fn)
		}
	}
	slices.SortFunc(found, func(a, b *function) int { return strings.Compare(a.name, b.name) })
	for _, module := range conftest.wildcards {
		if file, _ := v.pythonModule(conftest.scope, module+".*"); file != "" && v.digest(file) != nil {
			found = append(found, v.digest(file).declared...)
		}
	}
	return found
}

func (v *view) addBaseSetup(own *scope, t *syntax.Test, class *syntax.Node) {
	for _, method := range []string{"setUpClass", "setUp", "asyncSetUp", "setup_class", "setup_method"} {
		if fn := v.resolve(own, class.Text+"()."+method); fn != nil {
			t.Borrow(v.helper(fn), class)
		}
	}
}
