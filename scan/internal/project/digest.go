package project

import (
	"cmp"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/rules"
	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// digest is what other files may need of a file. It holds on to neither its source nor its tree.
type digest struct {
	*scope
	// functions is keyed by name, and by "Class().name" for a method.
	functions map[string]*function
	// declared holds them in order.
	declared []*function
	// top is what running the file does for every test: its statements and its set-up hooks.
	top *function
}

// function is what one function does itself.
type function struct {
	file *digest
	// class is "" unless it is a method.
	name, class string
	// overload is the Java method of the same name that was declared before it.
	overload *function
	// roles leaves out a Halt in a callback, which is not on its caller's goroutine.
	roles             syntax.Role
	async, onlySleeps bool
	steps             []step

	isFixture, autouse, setsUp bool
	params                     []string
}

// taking returns the overload that has so many parameters, or else fn, which may be nil.
func (fn *function) taking(args int) *function {
	for other := fn; other != nil; other = other.overload {
		if len(other.params) == args {
			return other
		}
	}
	return fn
}

// step is a fixed sleep, or a call that may lead to more.
type step struct {
	// A call has a callee in the same file or a reference to another.
	callee *function
	ref    string
	args   int
	// holdsUp is set if a sleep here is a fixed wait for the function's caller.
	holdsUp bool
	line    int
	seconds float64
}

func newDigest(name string, file *syntax.File, lines []string) *digest {
	d := &digest{scope: newScope(name, file), functions: map[string]*function{}}
	d.top = &function{file: d, name: name, roles: file.Imported}
	byNode := map[*syntax.Node]*function{}
	for _, n := range file.Root.All() {
		if n.Kind == syntax.Func && (n.Enclosing(syntax.Func) == nil || isFactoryMethod(n)) {
			byNode[n] = d.declare(n)
		}
	}
	r := recorder{byNode: byNode, holdsUp: rules.HoldsUp(file, lines)}
	r.walk(d.top, file.Root, file.Root)
	return d
}

// isFactoryMethod reports whether fn is in an object that a function returns, as a page object's methods may be.
func isFactoryMethod(fn *syntax.Node) bool {
	object := fn.Parent
	if object.Kind == syntax.Pair {
		object = object.Parent
	}
	isReturned := object.Parent.Kind == syntax.Func || object.Parent.Kind == syntax.Return
	return object.Kind == syntax.Collection && object.Path == "" && isReturned
}

func (d *digest) declare(n *syntax.Node) *function {
	if n.Parent.Kind == syntax.Call && strings.HasPrefix(n.Parent.Text, "before") {
		return d.top
	}
	name := strings.Clone(nameOf(n))
	fn := &function{
		file: d, name: name, onlySleeps: n.Has(syntax.Sleep) && n.OnlySleeps(),
		async:     n.GivesPromise(),
		isFixture: n.Decorated("fixture") != nil, autouse: n.IsAutouse(), setsUp: n.SetsUp(),
	}
	for _, param := range n.Only(syntax.Param) {
		fn.params = append(fn.params, strings.Clone(param.Text))
	}
	if class := n.Enclosing(syntax.Class); class != nil || n.Path != "" {
		fn.class = strings.Clone(cmp.Or(n.Path, cmp.Or(class, n).Text))
		name = fn.class + "()." + name
	}
	if n.File().Language.Name == "java" {
		fn.overload = d.functions[name]
	}
	if d.functions[name] == nil || n.Enclosing(syntax.Func) == nil {
		d.functions[name] = fn
	}
	d.declared = append(d.declared, fn)
	return fn
}

// nameOf returns the name by which other files call a function, or "".
func nameOf(fn *syntax.Node) string {
	if fixture := fn.Decorated("fixture"); fixture != nil {
		for _, arg := range fixture.Args() {
			if arg.Text == "name" {
				return arg.Last().Text
			}
		}
	}
	switch p := fn.Parent; {
	case fn.AssignedTo() != nil:
		return fn.AssignedTo().Text
	case p.Kind == syntax.Pair:
		return p.Text
	case p.Path == "Cypress.Commands.add":
		return "cy." + p.Kids[1].Text
	}
	return fn.Text
}

type recorder struct {
	byNode  map[*syntax.Node]*function
	holdsUp func(n, fn *syntax.Node) bool
}

// walk adds n and what is under it to fn, whose declaration is root, or to the functions that it declares.
func (r recorder) walk(fn *function, root, n *syntax.Node) {
	if declared := r.byNode[n]; declared != nil {
		fn, root = declared, n
	}
	r.record(fn, root, n)
	for _, k := range n.Kids {
		r.walk(fn, root, k)
	}
}

// record adds a node of the code under root to a function.
func (r recorder) record(fn *function, root, n *syntax.Node) {
	roles := n.Roles
	if n.Is(syntax.Halt) && n.Enclosing(syntax.Func) != root {
		roles &^= syntax.Halt
	}
	if n.Kind == syntax.Name && n.Var != nil && n.Var.Decl.Kind == syntax.Import {
		roles |= n.Var.Decl.ImportRoles()
	}
	if n.Is(syntax.Seed) && len(n.Args()) == 0 {
		roles &^= syntax.Seed // It makes a generator, and fixes nothing.
	}
	fn.roles |= roles
	s := step{ref: strings.Clone(reference(n)), args: len(n.Args()), line: int(n.Line)}
	s.callee = r.byNode[n.Callee()].taking(s.args)
	if n.Is(syntax.Sleep) {
		s.callee, s.ref = nil, ""
	} else if s.callee == nil && s.ref == "" {
		return
	}
	seconds, known := n.Duration()
	s.seconds, s.holdsUp = seconds, r.holdsUp(n, root)
	if !n.Is(syntax.Sleep) || !known || seconds > 0 {
		fn.steps = append(fn.steps, s)
	}
}

// reference returns the path of what a call runs, if that may be in another file.
func reference(n *syntax.Node) string {
	if n.Kind != syntax.Call || n.Callee() != nil {
		return ""
	}
	return n.Path
}
