// Package syntax is the language-neutral tree that front ends build and that
// rules and features read.
package syntax

import (
	"iter"
	"slices"
	"strings"
)

// Kind is what a node is. Each constant's comment gives the node's shape.
type Kind uint8

// The kinds of node.
const (
	Other      Kind = iota // anything else; its Kids are still read
	Block                  // statements, in a scope of their own
	Statement              // an expression whose value is dropped
	Import                 // Text is bound to Path; Text "*" imports all of Path's names, and "_" only runs it
	Class                  // Text is the name; Kids are Decorators, Names of bases and members
	Func                   // Text is the name, if any; Kids are Decorators, Params and body; Path is a Go method's type
	Decorator              // Kids[0] is a Call, even where the source has no brackets
	Param                  // Text is the name, Path the type if known
	Declare                // Targets and Values; Path is the type if known; Text is "static" for a class's variable
	Assign                 // Targets and Values; Text is the operator
	Outer                  // Python's global and nonlocal; Kids are Names
	Name                   // Text
	Member                 // Kids[0].Text
	Index                  // Kids[0][Kids[1]]
	Call                   // Kids[0] is called with the other Kids; Text is its last name
	Pair                   // a keyword argument or a field: Text is the key, the last Kid the value
	Collection             // a literal; Path is its type, "map" or "set" where order is not kept
	String                 // Text, up to any interpolation; Kids are the interpolated expressions
	Number                 // Text
	Binary                 // Kids[0] Text Kids[1], with operators spelt as in Go
	Not                    // the negation of Kids[0]
	If                     // Kids[0] is the condition, Kids[1] what it guards
	Case                   // one arm of a switch or select
	Select                 // waits for one of its Cases
	Loop                   // Text is "for" if it counts
	Each                   // Targets take each of Values()[0]; the rest is the body
	Exit                   // break
	Return                 // return or throw away the rest of the function
	Yield                  // in a fixture, divides set-up from tear-down
	Await                  // await, or a receive from a channel
	Try                    // Kids include its Catches and a Deferred
	Catch                  // an error handler
	Deferred               // runs whatever happens: defer or finally
	With                   // Kids are resources that it closes, then the body
)

// Node is a piece of source. Front ends fill in the fields down to Kids, and Link the rest.
type Node struct {
	Kind   Kind
	Async  bool // of a Func
	IsTest bool // set by Link
	// Split is how many Kids of a Declare, Assign or Each are targets.
	Split         int32
	Line, EndLine int32
	Text          string
	// Path is the dotted name with imports and aliases resolved. "()" stands for a
	// result or an instance: "requests.Session().get".
	Path  string
	Roles Role
	Kids  []*Node

	Parent *Node
	// Var is the variable that a Name or Param refers to, if the file declares it.
	Var        *Var
	file       *File
	start, end int32 // the subtree's place in file.nodes
}

// Var is a variable, function, class or import that the file declares.
type Var struct {
	// Decl is the declaring node and Owner the Func or Class around it, nil at the top level.
	Decl, Owner *Node
	// Value is the first value given to it, if any.
	Value *Node
	// Writes counts the values given to it.
	Writes int
	// Uses holds its other mentions, in source order.
	Uses []*Node
	path string
}

// Is reports whether n has any of the roles.
func (n *Node) Is(roles Role) bool { return n != nil && n.Roles&roles != 0 }

// All returns n and everything under it, in source order.
func (n *Node) All() []*Node { return n.file.nodes[n.start:n.end] }

// After returns everything that follows n in scope, in source order.
func (n *Node) After(scope *Node) []*Node { return n.file.nodes[n.end:max(n.end, scope.end)] }

// Around returns the nodes of scope that are at most so many places from n.
func (n *Node) Around(scope *Node, places int32) []*Node {
	return n.file.nodes[max(scope.start, n.start-places):min(scope.end, n.end+places)]
}

// Contains reports whether other is n or is under it.
func (n *Node) Contains(other *Node) bool { return n.start <= other.start && other.start < n.end }

// Before reports whether n ends before other starts.
func (n *Node) Before(other *Node) bool { return n.end <= other.start }

// Has reports whether n or anything under it has any of the roles.
func (n *Node) Has(roles Role) bool {
	return n != nil && slices.ContainsFunc(n.All(), func(k *Node) bool { return k.Roles&roles != 0 })
}

// HasKind reports whether n or anything under it is of one of the kinds.
func (n *Node) HasKind(kinds ...Kind) bool {
	return slices.ContainsFunc(n.All(), func(k *Node) bool { return slices.Contains(kinds, k.Kind) })
}

// Ancestors yields the nodes around n, innermost first.
func (n *Node) Ancestors() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for p := n.Parent; p != nil; p = p.Parent {
			if !yield(p) {
				return
			}
		}
	}
}

// Enclosing returns the innermost node of one of the kinds around n, or nil.
func (n *Node) Enclosing(kinds ...Kind) *Node {
	for p := range n.Ancestors() {
		if slices.Contains(kinds, p.Kind) {
			return p
		}
	}
	return nil
}

// Within reports whether a node around n has any of the roles.
func (n *Node) Within(roles Role) bool {
	for p := range n.Ancestors() {
		if p.Is(roles) {
			return true
		}
	}
	return false
}

// Args returns a Call's arguments.
func (n *Node) Args() []*Node {
	if n.Kind != Call {
		return nil
	}
	return n.Kids[1:]
}

// Receiver returns x of the call x.f(), or nil.
func (n *Node) Receiver() *Node {
	if n.Kind == Call && n.Kids[0].Kind == Member {
		return n.Kids[0].Kids[0]
	}
	return nil
}

// Targets returns what a Declare, Assign or Each gives values to.
func (n *Node) Targets() []*Node { return n.Kids[:n.Split] }

// Values returns the Kids that follow the Targets.
func (n *Node) Values() []*Node { return n.Kids[n.Split:] }

// Last returns the last of the Kids, or n if it has none.
func (n *Node) Last() *Node {
	if len(n.Kids) == 0 {
		return n
	}
	return n.Kids[len(n.Kids)-1]
}

// Only returns the Kids of one kind.
func (n *Node) Only(kind Kind) []*Node {
	var kids []*Node
	for _, k := range n.Kids {
		if k.Kind == kind {
			kids = append(kids, k)
		}
	}
	return kids
}

// Decorated returns the call of n's first decorator or annotation with one of the names, or nil.
func (n *Node) Decorated(names ...string) *Node {
	for _, k := range n.Kids {
		if k.Kind == Decorator && slices.Contains(names, k.Kids[0].Text) {
			return k.Kids[0]
		}
	}
	return nil
}

// GivesPromise reports whether a call of a Func has to be awaited. A decorator may run it in some other way.
func (n *Node) GivesPromise() bool {
	if n.Async {
		return !n.HasKind(Yield) && len(n.Only(Decorator)) == 0
	}
	result := n.Last()
	if result.Kind == Block && result.Last().Kind == Return {
		result = result.Last().Last()
	}
	return result.Is(Promise) || result.Kind == Call && result.Path == "Promise"
}

// IsAutouse reports whether a Func is a fixture that tests get without asking.
func (n *Node) IsAutouse() bool {
	fixture := n.Decorated("fixture")
	return fixture != nil && slices.ContainsFunc(fixture.Args(), func(arg *Node) bool {
		return arg.Text == "autouse" && arg.Last().Text != "False"
	})
}

// Mentions reports whether a name or string under n contains one of the lower-case words.
func (n *Node) Mentions(words ...string) bool {
	return slices.ContainsFunc(n.All(), func(k *Node) bool {
		text := strings.ToLower(k.Text)
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
	})
}

// SetsUp reports whether a member of a class is a method that JUnit or TestNG runs before tests.
func (n *Node) SetsUp() bool {
	return n.Text == "setUp" || n.Decorated("Before", "BeforeEach", "BeforeAll", "BeforeClass", "BeforeMethod") != nil
}

// Root returns a of a.b[c].d.
func (n *Node) Root() *Node {
	for (n.Kind == Member || n.Kind == Index) && len(n.Kids) > 0 {
		n = n.Kids[0]
	}
	return n
}

// Dotted spells a name as the source does, with "[]" for an index.
func (n *Node) Dotted() string {
	switch {
	case n.Kind == Member:
		return n.Kids[0].Dotted() + "." + n.Text
	case n.Kind == Index && len(n.Kids) > 0:
		return n.Kids[0].Dotted() + "[]"
	case n.Kind == Call:
		return n.Kids[0].Dotted()
	}
	return n.Text
}

// Complexity returns the cyclomatic complexity of n.
func (n *Node) Complexity() int {
	paths := 1
	for _, k := range n.All() {
		switch k.Kind {
		case If, Loop, Each, Catch:
			paths++
		case Case:
			if k.Text != "default" {
				paths++
			}
		case Binary:
			if k.Text == "&&" || k.Text == "||" {
				paths++
			}
		}
	}
	return paths
}

// File returns the file that n is in.
func (n *Node) File() *File { return n.file }
