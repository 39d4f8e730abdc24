package syntax

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

// maxHops bounds how many variables a value is followed through.
const maxHops = 4

// Resolve returns the value of a variable that is only ever given one, or else n.
func (n *Node) Resolve() *Node {
	for range maxHops {
		if n.Kind != Name || n.Var == nil || n.Var.Writes != 1 || n.Var.Value == nil {
			break
		}
		n = n.Var.Value
	}
	return n
}

// Number returns the value of a constant numeric expression.
func (n *Node) Number() (float64, bool) {
	value, timed, ok := n.quantity(0)
	return value, ok && !timed
}

// Seconds returns the constant duration that an expression gives.
func (n *Node) Seconds() (float64, bool) {
	value, timed, ok := n.quantity(0)
	if !timed {
		value *= n.file.Language.Tick
	}
	return value, ok
}

// quantity evaluates a constant, which is in seconds if it is timed.
func (n *Node) quantity(depth int) (value float64, timed, ok bool) {
	if depth > 2*maxHops {
		return 0, false, false
	}
	n = n.Resolve()
	unit, isUnit := n.file.Language.Units[n.Text]
	switch n.Kind {
	case Number:
		value, err := strconv.ParseFloat(strings.TrimRight(strings.ReplaceAll(n.Text, "_", ""), "lLfFdDn"), 64)
		return value, false, err == nil
	case Name, Member:
		return unit, true, isUnit
	case Call, Pair:
		if isUnit || n.Kind == Pair {
			if value, timed, ok = n.Last().quantity(depth + 1); isUnit {
				return value * unit, true, ok
			}
			return value, timed, ok
		}
	case Binary:
		x, xTimed, xOK := n.Kids[0].quantity(depth + 1)
		y, yTimed, yOK := n.Kids[1].quantity(depth + 1)
		timed, ok = xTimed || yTimed, xOK && yOK
		switch {
		case n.Text == "*":
			return x * y, timed, ok
		case n.Text == "/" && y != 0:
			return x / y, xTimed && !yTimed, ok
		case n.Text == "+":
			return x + y, timed, ok
		}
	}
	return 0, false, false
}

// Duration returns the seconds that a call or a keyword argument sleeps or waits for.
func (n *Node) Duration() (float64, bool) {
	if n.Kind == Pair {
		return n.Seconds()
	}
	args, units := n.Args(), n.file.Language.Units
	for i, arg := range args {
		seconds, ok := arg.Seconds()
		if !ok || units[arg.Text] != 0 && len(args) > 1 && n.file.Language.Tick > 1e-9 {
			continue
		}
		// Java gives the unit as the receiver or as the next argument.
		for _, unit := range append([]*Node{n.Receiver()}, args[i+1:]...) {
			if count, bare := arg.Number(); bare && unit != nil && units[unit.Text] != 0 {
				return count * units[unit.Text], true
			}
		}
		if count, bare := arg.Number(); bare && strings.HasSuffix(n.Text, "Seconds") {
			return count, true // A helper's name may give the unit.
		}
		if count, bare := arg.Number(); bare && n.Is(Remote) {
			return count / 1000, true // A browser's driver takes milliseconds in every language.
		}
		return seconds, true
	}
	if h := n.Helper(); h != nil && h.Pause != nil && h.OnlySleeps {
		return h.Pause.Seconds, h.Pause.Seconds > 0
	}
	if callee := n.Callee(); callee != nil && n.Is(Sleep) {
		for _, k := range callee.All() {
			if k.Kind == Call && k.Callee() == nil {
				if seconds, ok := k.Duration(); ok {
					return seconds, true
				}
			}
		}
	}
	return 0, false
}

// Prefix returns the constant text that a string expression starts with, and
// whether that is all of it.
func (n *Node) Prefix() (text string, whole bool) { return n.prefix(0) }

func (n *Node) prefix(depth int) (string, bool) {
	n = n.Resolve()
	switch {
	case depth > 2*maxHops:
	case n.Kind == String:
		return n.Text, len(n.Kids) == 0
	case n.Kind == Number:
		return n.Text, true
	case n.Kind == Pair && len(n.Kids) > 0:
		return n.Last().prefix(depth + 1)
	case n.Kind == Binary && n.Text == "+":
		left, whole := n.Kids[0].prefix(depth + 1)
		if !whole {
			return left, false
		}
		right, whole := n.Kids[1].prefix(depth + 1)
		return left + right, whole
	case n.Is(TempRoot):
		return "$TMPDIR", true
	case n.Is(JoinPath):
		var parts []string
		for _, arg := range n.Args() {
			part, whole := arg.prefix(depth + 1)
			if parts = append(parts, part); !whole {
				return strings.Join(parts, "/"), false
			}
		}
		return strings.Join(parts, "/"), len(parts) > 0
	}
	return "", false
}

// Flow yields n and the later mentions of the variables that its value goes
// into. through says whether the value survives being an operand of a node.
func (n *Node) Flow(through func(parent, operand *Node) bool) iter.Seq[*Node] {
	const limit = 64
	return func(yield func(*Node) bool) {
		queue := []*Node{n}
		for i := 0; i < len(queue) && i < limit; i++ {
			at := queue[i]
			if !yield(at) {
				return
			}
			for at.Parent != nil && through(at.Parent, at) {
				at = at.Parent
			}
			if v := at.AssignedTo(); v != nil && v.Var != nil {
				for _, use := range v.Var.Uses {
					if len(queue) == limit {
						break
					}
					if at.Before(use) && !slices.Contains(queue, use) {
						queue = append(queue, use)
					}
				}
			}
		}
	}
}

// AssignedTo returns the target that n is the value of, or nil.
func (n *Node) AssignedTo() *Node {
	if p := n.Parent; p != nil && (p.Kind == Declare || p.Kind == Assign) {
		if i := slices.Index(p.Values(), n); i >= 0 && i < len(p.Targets()) {
			return p.Targets()[i]
		}
	}
	return nil
}

// Assertion returns the check whose outcome depends on n: the outermost
// assertion around it, or an If that it is the condition of and that fails the test.
func (n *Node) Assertion() *Node {
	var check *Node
	for p := range n.Ancestors() {
		switch {
		case p.Is(Fail):
			return nil // only part of a message
		case p.Is(Assert):
			check = p
		case p.Kind == If && len(p.Kids) > 1 && p.Kids[0].Contains(n) && p.Kids[1].Has(Fail):
			return p
		case p.Kind == Func, p.Kind == Block, p.Kind == Case:
			return check
		}
	}
	return check
}
