package syntax

import "strings"

// maxPath keeps a long chain of calls from making ever longer paths.
const maxPath = 120

// Link resolves a parsed file's names, and gives nodes their roles.
func (f *File) Link(language *Language) {
	f.Language = language
	f.classes, f.methods, f.units = map[string]*Node{}, map[string]*Node{}, map[*Node]*unit{}
	f.yields, f.helpers = map[*Node]*Node{}, map[*Node]*Helper{}
	f.index(f.Root, nil)
	l := linker{file: f, vars: map[string]*Var{}}
	l.members(f.Root)
	for _, n := range f.nodes {
		language.Refine(n)
	}
	if language.Frameworks != nil {
		language.Frameworks(f)
	}
}

// FindTests fills in the Tests of a linked file.
func (f *File) FindTests() {
	f.liftSleeps()
	f.Tests = f.Language.Tests(f)
	for _, t := range f.Tests {
		t.Node.IsTest = true
		t.follow(f)
	}
}

func (f *File) index(n, parent *Node) {
	n.Parent, n.file, n.start = parent, f, int32(len(f.nodes))
	f.nodes = append(f.nodes, n)
	switch {
	case n.Kind == Yield:
		if fn := n.Enclosing(Func); fn != nil && f.yields[fn] == nil {
			f.yields[fn] = n
		}
	case n.Kind == Class:
		f.classes[n.Text] = n
	case n.Kind == Func && n.Path != "":
		f.methods[n.Path+"()."+n.Text] = n
	case n.Kind == Func && parent.Kind == Class:
		f.methods[parent.Text+"()."+n.Text] = n
	}
	for _, k := range n.Kids {
		f.index(k, n)
	}
	n.end = int32(len(f.nodes))
}

// linker binds names to declarations in one pass over the tree.
type linker struct {
	file      *File
	vars      map[string]*Var
	shadowed  []binding // what to restore on leaving each scope
	owner     *Node
	class     *Node
	wildcards []string
}

type binding struct {
	name string
	was  *Var
}

func (l *linker) bind(name string, v *Var) {
	l.shadowed = append(l.shadowed, binding{name, l.vars[name]})
	l.vars[name] = v
}

func (l *linker) declare(name, decl *Node, path string) *Var {
	name.Var = &Var{Decl: decl, Owner: l.owner, path: path}
	l.bind(name.Text, name.Var)
	return name.Var
}

func (l *linker) leave(mark int) {
	for i := len(l.shadowed) - 1; i >= mark; i-- {
		l.vars[l.shadowed[i].name] = l.shadowed[i].was
	}
	l.shadowed = l.shadowed[:mark]
}

// members links a file or a class, whose functions see all of its names
// wherever those are declared.
func (l *linker) members(n *Node) {
	l.hoist(n)
	for _, late := range []bool{false, true} {
		for _, k := range n.Kids {
			if (k.Kind == Func || k.Kind == Class) == late {
				l.visit(k)
			}
		}
	}
}

func (l *linker) hoist(n *Node) {
	for _, k := range n.Kids {
		if (k.Kind == Func || k.Kind == Class) && k.Text != "" && k.Path == "" {
			l.declare(k, k, k.Text).Value = k
		}
	}
}

func (l *linker) visitAll(nodes []*Node) {
	for _, k := range nodes {
		l.visit(k)
	}
}

func (l *linker) visit(n *Node) {
	switch n.Kind {
	case Class, Func:
		l.definition(n)
	case Block, Case, Loop, Each, With:
		l.block(n)
	case Import:
		l.imported(n)
	case Param:
		l.declare(n, n, instance(n.Path))
	case Declare, Assign:
		l.assignment(n)
	case Outer:
		for _, k := range n.Kids {
			if l.vars[k.Text] == nil {
				l.declare(k, k, "").Owner = nil
			}
			k.Var = l.vars[k.Text]
		}
	case Name:
		l.name(n)
	case Member:
		l.visit(n.Kids[0])
		if base := valuePath(n.Kids[0]); base != "" && len(base) < maxPath {
			n.Path = base + "." + n.Text
		}
	case Call:
		l.visitAll(n.Kids)
		l.call(n)
	default:
		l.visitAll(n.Kids)
	}
}

func (l *linker) definition(n *Node) {
	mark, owner, class := len(l.shadowed), l.owner, l.class
	l.owner = n
	if n.Kind == Class {
		l.class = n
		l.members(n)
	} else {
		l.visitAll(n.Kids)
	}
	l.owner, l.class = owner, class
	l.leave(mark)
}

func (l *linker) block(n *Node) {
	mark := len(l.shadowed)
	l.hoist(n)
	if n.Kind == Each {
		n.Roles |= Iterate
		l.visit(n.Values()[0])
		for _, target := range n.Targets() {
			l.declareAll(target, n)
		}
		l.visitAll(n.Values()[1:])
	} else {
		l.visitAll(n.Kids)
	}
	if !l.file.Language.AssignDeclares {
		l.leave(mark)
	}
}

func (l *linker) imported(n *Node) {
	l.file.Imported |= n.ImportRoles()
	if n.Text == "*" {
		l.wildcards = append(l.wildcards, n.Path)
	} else {
		l.declare(n, n, n.Path)
	}
}

// ImportRoles returns the roles that an Import gives to the code that relies on it.
func (n *Node) ImportRoles() Role {
	module, _, _ := strings.Cut(n.Path, ".")
	return n.file.Language.Vocabulary["import:"+module]
}

// declareAll declares every name in a pattern.
func (l *linker) declareAll(pattern, decl *Node) {
	for _, k := range pattern.All() {
		if k.Kind == Name {
			l.declare(k, decl, "")
		}
	}
}

func (l *linker) assignment(n *Node) {
	values := n.Values()
	l.visitAll(values)
	for i, target := range n.Targets() {
		switch {
		case target.Kind == Name && (n.Kind == Declare || l.firstAssignment(target, n)):
			l.declare(target, n, instance(n.Path))
		case n.Kind == Declare:
			l.declareAll(target, n)
		default:
			n.Roles |= Write
			l.visit(target)
		}
		if v := target.Var; v != nil && len(values) > 0 {
			if v.Writes++; v.Writes == 1 && i < len(values) && v.Decl.Kind != Param {
				v.Value = values[i]
				if path := valuePath(v.Value); path != "" {
					v.path = path
				}
			}
		}
	}
}

// firstAssignment reports whether assigning to name makes a new local variable.
func (l *linker) firstAssignment(name, assign *Node) bool {
	if !l.file.Language.AssignDeclares || assign.Text != "=" {
		return false
	}
	v := l.vars[name.Text]
	if v == nil || v.Owner == l.owner || l.owner == nil {
		return v == nil
	}
	for _, outer := range l.owner.Last().Only(Outer) {
		for _, k := range outer.Kids {
			if k.Text == name.Text {
				return false
			}
		}
	}
	return true
}

func (l *linker) name(n *Node) {
	n.Var, n.Path = l.vars[n.Text], n.Text
	if n.Var != nil {
		n.Path = n.Var.path
		n.Var.Uses = append(n.Var.Uses, n)
	}
	if l.class != nil && (n.Text == "self" || n.Text == "this" || n.Text == "cls") {
		n.Path = instance(l.class.Text)
	}
}

func (l *linker) call(n *Node) {
	callee, vocabulary := n.Kids[0], l.file.Language.Vocabulary
	n.Path = callee.Path
	if callee.Kind == Name || callee.Kind == Member {
		n.Text = callee.Text
	}
	if callee.Kind == Name && callee.Var == nil {
		for _, module := range l.wildcards {
			if _, ok := vocabulary[module+"."+n.Text]; ok {
				n.Path = module + "." + n.Text
			}
		}
	}
	if callee.Kind == Name && callee.Var != nil && callee.Var.Decl.Kind == Import {
		n.Text = n.Path[strings.LastIndexByte(n.Path, '.')+1:]
	}
	if l.file.function(callee) == nil {
		role, _ := vocabulary.lookup(n.Path, n.Text)
		n.Roles |= role
	}
}

func instance(class string) string {
	if class == "" {
		return ""
	}
	return class + "()"
}

// valuePath returns the path that members of n's value go under.
func valuePath(n *Node) string {
	switch n.Kind {
	case Name, Member:
		return n.Path
	case Call, Collection:
		if n.Path == "new" && len(n.Args()) == 1 { // Go's
			return instance(n.Last().Path)
		}
		return instance(n.Path)
	case Await:
		if len(n.Kids) > 0 {
			return valuePath(n.Kids[0])
		}
	}
	return ""
}
