package project

import (
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// scope is what it takes to tell where a file's references lead.
type scope struct {
	name string
	// imports holds paths by the name that they are bound to.
	imports map[string]string
	// In Java, packages holds the package of each imported class, and fields the type of each field.
	packages, fields map[string]string
	// wildcards holds the modules whose names it takes over, and effects those that are only run for it,
	// as pytest's plugins are.
	wildcards, effects []string
	// classes holds their names in order.
	classes []string
	// bases holds the paths of each class's bases, and is not nil for one that has none.
	bases map[string][]string
}

func newScope(name string, file *syntax.File) *scope {
	s := &scope{
		name: name, imports: map[string]string{}, bases: map[string][]string{},
		packages: map[string]string{}, fields: map[string]string{},
	}
	for _, n := range file.Root.Kids {
		switch {
		case n.Kind == syntax.Class:
			s.addClass(n)
		case n.Kind == syntax.Import:
			s.addImport(n)
		case n.Kind == syntax.Assign && n.Split > 0 && n.Kids[0].Text == "pytest_plugins":
			s.effects = append(s.effects, literals(n.Values()...)...)
		}
	}
	return s
}

func (s *scope) addClass(n *syntax.Node) {
	class := strings.Clone(n.Text)
	s.classes, s.bases[class] = append(s.classes, class), []string{}
	for _, base := range slices.Concat(n.Only(syntax.Name), n.Only(syntax.Member)) {
		s.bases[class] = append(s.bases[class], strings.Clone(base.Path))
	}
	for _, field := range n.Only(syntax.Declare) {
		if field.Split > 0 {
			s.fields[strings.Clone(field.Kids[0].Text)] = strings.Clone(field.Path)
		}
	}
	for _, nested := range n.Only(syntax.Class) {
		s.addClass(nested)
	}
}

func (s *scope) addImport(n *syntax.Node) {
	path := strings.Clone(n.Path)
	switch n.Text {
	case "*":
		s.wildcards = append(s.wildcards, path)
	case "_":
		s.effects = append(s.effects, path)
	default:
		s.imports[strings.Clone(n.Text)] = path
	}
	for _, name := range literals(n) {
		class, _, _ := strings.Cut(path, ".")
		s.packages[class] = name
	}
}
