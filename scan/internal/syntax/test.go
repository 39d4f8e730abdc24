package syntax

import (
	"iter"
	"slices"
	"strings"
)

// maxHelpers bounds the same-file functions that are followed from one test.
const maxHelpers = 64

// Test is a test and all the code in its file that it runs.
type Test struct {
	Suite []string
	Name  string
	// Node is the test's declaration.
	Node *Node
	// Setup and Teardown hold its fixtures.
	Setup, Teardown []*Node
	// Wanted names the fixtures that it asks for and that its file lacks.
	Wanted []*Node
	// Borrowed holds its fixtures in other files.
	Borrowed []Fixture
	// Roles holds every role played in the test. A front end starts it with those that
	// the surroundings give.
	Roles Role

	File *File
	// Reach holds Node, the fixtures, and the helpers that those mention.
	Reach  []*Node
	marked []*Node
	// cleaners holds the helpers that clean-up names. It is nil until it is needed.
	cleaners []*Node
}

// unit is what a test needs to know of one function, worked out once.
type unit struct {
	marked  []*Node
	helpers []*Node
	// mentions holds each name of a helper.
	mentions []*Node
}

// With yields the nodes in the test's reach that have any of the roles.
func (t *Test) With(roles Role) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		if !t.Has(roles) {
			return
		}
		for _, n := range t.marked {
			if n.Roles&roles != 0 && !yield(n) {
				return
			}
		}
	}
}

// Has reports whether any of the roles is played in the test's reach.
func (t *Test) Has(roles Role) bool { return t.Roles&roles != 0 }

// Any reports whether a node with any of the roles satisfies ok.
func (t *Test) Any(roles Role, ok func(*Node) bool) bool {
	for n := range t.With(roles) {
		if ok(n) {
			return true
		}
	}
	return false
}

// InSetup reports whether n is in a fixture that runs before the test.
func (t *Test) InSetup(n *Node) bool { return anyContains(t.Setup, n) }

// InCleanup reports whether n runs after the test, however that ends.
func (t *Test) InCleanup(n *Node) bool {
	if t.cleaners == nil && !t.Node.Contains(n) {
		t.findCleaners()
	}
	if anyContains(t.Teardown, n) || anyContains(t.cleaners, n) {
		return true
	}
	for p := range n.Ancestors() {
		switch {
		case p.Kind == Deferred, p.Is(Cleanup), p.Kind == Func && p.Parent.Kind == Return:
			return true
		case p.Kind == Func && t.File.yields[p] != nil && t.File.yields[p].Before(n):
			return true
		}
	}
	return false
}

// findCleaners goes round again for the helpers of those that it has found.
func (t *Test) findCleaners() {
	t.cleaners = []*Node{}
	for found := -1; found < len(t.cleaners); {
		found = len(t.cleaners)
		for _, root := range t.Reach {
			for _, n := range t.File.unit(root).mentions {
				fn := t.File.function(n)
				isOutside := !t.Node.Contains(fn) && !fn.Contains(t.Node)
				if isOutside && !slices.Contains(t.cleaners, fn) && t.InCleanup(n) {
					t.cleaners = append(t.cleaners, fn)
				}
			}
		}
	}
}

func anyContains(roots []*Node, n *Node) bool {
	return slices.ContainsFunc(roots, func(root *Node) bool { return root.Contains(n) })
}

func (t *Test) follow(f *File) {
	t.File = f
	t.Roles |= f.Imported
	t.Reach = []*Node{t.Node}
	add := func(roots []*Node) {
		for _, root := range roots {
			if len(t.Reach) < maxHelpers && !anyContains(t.Reach, root) {
				t.Reach = append(t.Reach, root)
			}
		}
	}
	add(t.Setup)
	add(t.Teardown)
	for i := 0; i < len(t.Reach); i++ {
		u := f.unit(t.Reach[i])
		t.marked = append(t.marked, u.marked...)
		add(u.helpers)
	}
	for _, n := range t.marked {
		t.Roles |= n.Roles | n.borrowedRoles()
	}
}

func (f *File) unit(root *Node) *unit {
	if u := f.units[root]; u != nil {
		return u
	}
	u := &unit{}
	for _, n := range root.All() {
		if n.Roles != 0 {
			u.marked = append(u.marked, n)
		}
		fn := f.function(n)
		if fn != nil && len(u.helpers) < maxHelpers && !slices.Contains(u.helpers, fn) {
			u.helpers = append(u.helpers, fn)
		}
		if fn != nil && slices.Contains(u.helpers, fn) {
			u.mentions = append(u.mentions, n)
		}
	}
	f.units[root] = u
	return u
}

// Callee returns the function of this file that a Call runs, or nil.
func (n *Node) Callee() *Node {
	if n.Kind != Call {
		return nil
	}
	return n.file.function(n.Kids[0])
}

// function returns the function of this file that n names, or nil.
func (f *File) function(n *Node) *Node {
	switch {
	case n.Kind == Func && n.Parent.Kind == Call && n.Parent.Kids[0] == n:
		return n
	case n.Kind == Name && n.Var != nil:
		if v := n.Var.Value; v != nil && v.Kind == Func {
			return v
		}
	case n.Kind == Member && len(f.methods) > 0:
		if fn := f.methods[n.Path]; fn != nil {
			return fn
		}
		name, _, _ := strings.Cut(n.Path, ".")
		if class := f.classes[strings.TrimSuffix(name, "()")]; class != nil && len(name)+1+len(n.Text) == len(n.Path) {
			return f.inherited(class, n.Text)
		}
	case n.Kind == Name && len(f.classes) > 1 && n.Parent.Kind == Call && !f.Language.AssignDeclares:
		if class := n.Enclosing(Class); class != nil {
			return f.inherited(class, n.Text)
		}
	}
	return nil
}

func (f *File) inherited(class *Node, name string) *Node {
	for _, c := range f.Lineage(class) {
		if fn := f.methods[c.Text+"()."+name]; fn != nil {
			return fn
		}
	}
	return nil
}

// liftSleeps moves the role of Sleep from a helper that does nothing else to its
// callers, since only they show what the sleep is for.
func (f *File) liftSleeps() {
	wrapped := map[*Node]*Node{}
	for _, n := range f.nodes {
		if !n.Is(Sleep) {
			continue
		}
		for fn := range n.Ancestors() {
			if fn.Kind == Func && fn.Parent.Kind != Call && fn.OnlySleeps() {
				wrapped[fn] = n
			}
		}
	}
	if len(wrapped) == 0 {
		return
	}
	for _, n := range f.nodes {
		if sleep := wrapped[n.Callee()]; sleep != nil {
			sleep.Roles &^= Sleep
			n.Roles = Sleep | n.Roles&Promise | sleep.Roles&Remote
		}
	}
}

// OnlySleeps reports whether a function that has a sleep does nothing else.
func (n *Node) OnlySleeps() bool {
	const small = 40
	return len(n.All()) < small && !slices.ContainsFunc(n.All(), func(k *Node) bool {
		busy := k.Kind == Call && !k.Has(Sleep) && !k.Within(Sleep) && k.Enclosing(Catch) == nil
		return busy || k.Kind == Loop || k.Kind == Each || k.Is(Write|Signal|Spawn)
	})
}

// Specs describes frameworks in which tests, groups and hooks are calls that take functions.
type Specs struct {
	// Tests, Groups, Setup and Teardown hold the names of those calls.
	Tests, Groups, Setup, Teardown []string
	// Name returns the name by which a call is looked up in those lists, and the roles that its modifiers give.
	Name func(call *Node) (string, Role)
}

// Find returns the tests under root.
func (s Specs) Find(root *Node) []*Test { return s.find(root, Test{}) }

func (s Specs) find(group *Node, around Test) []*Test {
	var tests, groups []*Node
	around.Setup, around.Teardown = slices.Clip(around.Setup), slices.Clip(around.Teardown)
	for i, all := 1, group.All(); i < len(all); i++ {
		n := all[i]
		if n.Kind != Call || len(n.Kids) < 2 {
			continue
		}
		switch name, _ := s.Name(n); {
		case slices.Contains(s.Tests, name) && len(n.Kids) > 2:
			tests = append(tests, n)
		case slices.Contains(s.Groups, name):
			n.Roles |= Group
			groups = append(groups, n)
		case slices.Contains(s.Setup, name):
			n.Roles |= Hook
			around.Setup = append(around.Setup, n)
		case slices.Contains(s.Teardown, name):
			n.Roles |= Hook
			around.Teardown = append(around.Teardown, n)
		default:
			if fn := n.Enclosing(Func); fn == nil || fn.Parent == group {
				around.Roles |= n.Roles&(Ambient|RealClock) | n.borrowedRoles()
			}
			continue
		}
		i += len(n.All()) - 1
	}
	var found []*Test
	for i, n := range slices.Concat(tests, groups) {
		_, roles := s.Name(n)
		t := around
		t.Name, t.Node, t.Roles = n.Kids[1].Dotted(), n, around.Roles|roles
		if i < len(tests) {
			found = append(found, new(t))
		}
		t.Suite = append(slices.Clip(t.Suite), t.Name)
		found = append(found, s.find(n, t)...)
	}
	return found
}
