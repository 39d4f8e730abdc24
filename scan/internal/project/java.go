package project

import (
	"cmp"
	"iter"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

func (v *view) resolveJava(from *scope, ref string) *function {
	member := strings.TrimPrefix(ref, "super.")
	for _, class := range from.classes { // A member hides an import.
		if fn := v.resolveMember(from, class, strings.TrimPrefix(member, class+"().")); fn != nil {
			return fn
		}
	}
	return v.resolveImport(from, ref, v.javaMethod)
}

// resolveMember finds a method that a class inherits, or one of its fields or of a class nested in a base.
func (v *view) resolveMember(from *scope, class, ref string) *function {
	field, method, isOfField := strings.Cut(ref, ".")
	if !isOfField {
		return v.resolveImport(from, class+"()."+ref, v.javaMethod)
	}
	if fieldType := from.fields[field]; fieldType != "" {
		return v.resolveImport(from, fieldType+"()."+method, v.javaMethod)
	}
	for _, base := range v.basesOf(from, class) {
		if fn := base.functions[ref]; fn != nil {
			return fn
		}
		if fieldType := base.fields[field]; fieldType != "" {
			return v.resolveImport(base.scope, fieldType+"()."+method, v.javaMethod)
		}
	}
	return nil
}

// javaMethod is a locator. It gives a static method the same name as any other.
func (v *view) javaMethod(from *scope, ref string) (file, rest string) {
	names := strings.Split(strings.ReplaceAll(ref, "()", ""), ".")
	if len(names) < 2 {
		return "", ""
	}
	class, method := names[len(names)-2], names[len(names)-1]
	outer, _, _ := strings.Cut(cmp.Or(from.imports[names[0]], names[0]), ".")
	return v.javaFile(from, outer), class + "()." + method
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
	for class, base := range v.basesOf(from, lineage[len(lineage)-1].Text) {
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
	}
	return setup
}

// basesOf yields the name and the file of each class above one, nearest first, while each is in a file of its own.
func (v *view) basesOf(from *scope, class string) iter.Seq2[string, *digest] {
	return func(yield func(string, *digest) bool) {
		const limit = 16 // Source that does not compile may inherit in a circle.
		for i := 0; i < limit && len(from.bases[class]) > 0; i++ {
			class = from.bases[class][0]
			file := v.javaFile(from, class)
			if file == "" || !isSupport(file, from.name) {
				return
			}
			base := v.digest(file)
			if base == nil || !yield(class, base) {
				return
			}
			from = base.scope
		}
	}
}
