package project

import (
	"path"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// pythonModule is a locator. An absolute import may start at any folder above the file, as under pytest, or in its src.
func (v *view) pythonModule(from *scope, ref string) (file, rest string) {
	dotted := strings.TrimLeft(ref, ".")
	dirs := slices.Collect(above(from.name))
	if dots := len(ref) - len(dotted); dots > len(dirs) {
		return "", ""
	} else if dots > 0 {
		dirs = dirs[dots-1 : dots]
	} else {
		for dir := range above(from.name) {
			dirs = append(dirs, path.Join(dir, "src"))
		}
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

// addPythonFixtures gives tests the fixtures of other files, and the set-up of imported base classes.
func (v *view) addPythonFixtures(own *scope, file *syntax.File) {
	fixtures, autouse := v.sharedFixtures(own)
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

// sharedFixtures returns the nearest fixture of each name, and the names of those that every test gets.
func (v *view) sharedFixtures(own *scope) (fixtures map[string]*function, autouse []string) {
	offered := v.importedFixtures(own)
	for _, d := range v.pytestPlugins(own) {
		offered = slices.Concat(offered, d.declared, v.importedFixtures(d.scope))
	}
	fixtures = map[string]*function{}
	for _, fn := range offered {
		if fn.isFixture && fixtures[fn.name] == nil {
			fixtures[fn.name] = fn
		}
		if fn.autouse {
			autouse = append(autouse, fn.name)
		}
	}
	return fixtures, autouse
}

// pytestPlugins returns each conftest.py above a file, and then the plugins that any of these or the file names.
func (v *view) pytestPlugins(own *scope) []*digest {
	var plugins []*digest
	add := func(d *digest) {
		if d != nil && len(plugins) < maxFollowed && !slices.Contains(plugins, d) {
			plugins = append(plugins, d)
		}
	}
	addNamedBy := func(s *scope) {
		for _, module := range s.effects {
			add(v.wholeModule(s, module))
		}
	}
	for dir := range above(own.name) {
		add(v.digest(path.Join(dir, "conftest.py")))
	}
	addNamedBy(own)
	for i := 0; i < len(plugins); i++ {
		addNamedBy(plugins[i].scope)
	}
	return plugins
}

// importedFixtures returns the functions that a file takes from other modules, in a fixed order.
func (v *view) importedFixtures(s *scope) []*function {
	var found []*function
	for _, ref := range s.imports {
		if fn := v.resolve(s, ref); fn != nil {
			found = append(found, fn)
		}
	}
	slices.SortFunc(found, func(a, b *function) int { return strings.Compare(a.name, b.name) })
	for _, module := range s.wildcards {
		if d := v.wholeModule(s, module); d != nil {
			found = append(found, d.declared...)
		}
	}
	return found
}

// wholeModule returns nil unless the project has that very module, and not only a package around it.
func (v *view) wholeModule(from *scope, module string) *digest {
	if file, rest := v.pythonModule(from, strings.TrimSuffix(module, ".")+".*"); file != "" && rest == "*" {
		return v.digest(file)
	}
	return nil
}

func (v *view) addBaseSetup(own *scope, t *syntax.Test, class *syntax.Node) {
	for _, method := range []string{"setUpClass", "setUp", "asyncSetUp", "setup_class", "setup_method"} {
		if fn := v.resolve(own, class.Text+"()."+method); fn != nil {
			t.Borrow(v.helper(fn), class)
		}
	}
}
