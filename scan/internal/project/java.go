package project

import (
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

func (v *view) resolveJava(from *scope, ref string) *function {
	method := strings.TrimPrefix(ref, "super.")
	if !strings.Contains(method, ".") { // An inherited method hides an imported one.
		for _, class := range from.classes {
			if fn := v.resolveImport(from, class+"()."+method, v.javaMethod); fn != nil {
				return fn
			}
		}
	}
	return v.resolveImport(from, ref, v.javaMethod)
}

// javaMethod is a locator. It gives a static method the same name as any other.
func (v *view) javaMethod(from *scope, ref string) (file, rest string) {
	names := strings.Split(strings.ReplaceAll(ref, "()", ""), ".")
	if len(names) < 2 {
		return "", ""
	}
	class, method := names[len(names)-2], names[len(names)-1]
	return v.javaFile(from, names[0]), class + "()." + method
}

// javaFile returns the other file that declares a class, or "". The source root is one of the folders above.
func (v *view) javaFile(from *scope, class string) string {
	if initial, _ := utf8.DecodeRuneInString(class); !unicode.IsUpper(initial) || from.bases[class] != nil {
		return ""
	}
	packages := from.wildcards
	if imported := from.packages[class]; imported != "" {
		packages = []string{imported}
	} else if file := v.firstFile(path.Join(path.Dir(from.name), class+".java")); file != "" {
		return file
	}
	for _, name := range packages {
		for root := range above(from.name) {
			if file := v.firstFile(path.Join(root, strings.ReplaceAll(name, ".", "/"), class+".java")); file != "" {
				return file
			}
		}
	}
	return ""
}

// addInheritedSetup gives tests the set-up of their classes' bases in other files.
func (v *view) addInheritedSetup(own *scope, file *syntax.File) {
	for _, class := range file.Root.All() {
		if class.Kind != syntax.Class {
			continue
		}
		setup := v.inheritedSetup(own, file.Lineage(class))
		for _, t := range file.Tests {
			if !class.Contains(t.Node) {
				continue
			}
			for _, h := range setup {
				t.Borrow(h, class)
			}
		}
	}
}

// inheritedSetup goes on up from the last class of a lineage. It leaves out methods that are overridden.
func (v *view) inheritedSetup(from *scope, lineage []*syntax.Node) []*syntax.Helper {
	overridden := map[string]bool{}
	for _, class := range lineage {
		for _, fn := range class.Only(syntax.Func) {
			overridden[fn.Text] = true
		}
	}
	var setup []*syntax.Helper
	var seen []*digest
	for class := lineage[len(lineage)-1].Text; len(from.bases[class]) > 0; {
		class = from.bases[class][0]
		file := v.javaFile(from, class)
		if file == "" || !isSupport(file, from.name) {
			break
		}
		base := v.digest(file)
		if base == nil || slices.Contains(seen, base) {
			break
		}
		setup = append(setup, &syntax.Helper{Roles: base.top.roles}) // of its fields
		for _, fn := range base.declared {
			if fn.class != class {
				continue
			}
			if fn.setsUp && !overridden[fn.name] {
				setup = append(setup, v.helper(fn))
			}
			overridden[fn.name] = true
		}
		from, seen = base.scope, append(seen, base)
	}
	return setup
}
