package rules

import (
	"slices"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

func unordered() *Rule {
	return &Rule{
		ID: "unordered", Category: State, Summary: "An assertion depends on the order of a map, a set or a directory",
		Fix: "Sort first, or compare without regard to order",
		Idioms: map[string]string{
			"go":     "use slices.Sort or assert.ElementsMatch",
			"python": "use sorted or assertCountEqual",
			"java":   "use containsExactlyInAnyOrder or a LinkedHashMap",
		},
		check: func(t *syntax.Test, report reporter) {
			const reason = "Compares, in order, items that come from a collection with no fixed order."
			for n := range t.With(syntax.Iterate | syntax.Sequence | syntax.Unordered) {
				if slices.ContainsFunc(orderedBy(n), comparedInOrder) {
					report(n, Medium, 0.8, reason)
				}
			}
		},
	}
}

// orderedBy returns the values that take their order from an unordered collection at n.
func orderedBy(n *syntax.Node) []*syntax.Node {
	var values []*syntax.Node
	switch {
	case n.Is(syntax.Iterate) && isUnordered(n.Values()[0]):
		if n.Parent.Kind == syntax.Collection && n.Parent.Path != "set" {
			return []*syntax.Node{n.Parent} // a list comprehension
		}
		for _, k := range n.All() {
			if list := grown(k); list != nil && list.Var != nil && !n.Contains(list.Var.Decl) && !isUnordered(list) {
				notLater := func(use *syntax.Node) bool { return !n.Before(use) }
				values = append(values, slices.DeleteFunc(slices.Clone(list.Var.Uses), notLater)...)
			}
		}
	case n.Is(syntax.Sequence) && takesUnordered(n), n.Path == "os.listdir" || n.Path == "glob.glob":
		values = slices.Collect(n.Flow(asReceiver))
	}
	if slices.ContainsFunc(values, func(use *syntax.Node) bool { return use.Within(syntax.Sort) }) {
		return nil
	}
	return values
}

// takesUnordered reports whether a call's receiver, or its only argument, is unordered.
func takesUnordered(call *syntax.Node) bool {
	return call.Receiver() != nil && isUnordered(call.Receiver()) || len(call.Args()) == 1 && isUnordered(call.Last())
}

// grown returns the list that a call appends to, or nil.
func grown(n *syntax.Node) *syntax.Node {
	switch {
	case !n.Is(syntax.Append) || n.Text == "put" || n.Text == "update":
		return nil
	case n.Receiver() != nil && n.Receiver().Var != nil && n.Receiver().Var.Decl.Kind != syntax.Import:
		return n.Receiver()
	case len(n.Args()) > 0:
		return n.Kids[1]
	}
	return nil
}

func isUnordered(n *syntax.Node) bool {
	if r := n.Receiver(); r != nil && slices.Contains([]string{"keySet", "values", "entrySet", "stream"}, n.Text) {
		return isUnordered(r)
	}
	if n.Kind == syntax.Name && n.Var != nil && n.Var.Value != nil {
		n = n.Var.Value
	}
	single := n.Kind == syntax.Collection && len(n.Kids) == 1
	return n.Is(syntax.Unordered) && !single || n.Path == "map()"
}

func comparedInOrder(value *syntax.Node) bool {
	check := comparison(value)
	if check == nil || check.Has(syntax.Sort) {
		return false
	}
	// A list of one item, or none, has no order to get wrong.
	return !slices.ContainsFunc(check.Kids, func(k *syntax.Node) bool {
		k = k.Resolve()
		return k.Kind == syntax.Collection && len(k.Kids) < 2 && !k.Contains(value) || k.Text == "nil"
	})
}
