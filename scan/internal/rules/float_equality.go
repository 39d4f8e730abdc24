package rules

import (
	"math"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

func floatEquality() *Rule {
	return &Rule{
		ID: "float-equality", Category: State, Summary: "An assertion compares a computed fraction exactly",
		Fix: "Compare within a tolerance",
		Idioms: map[string]string{
			"go":         "use assert.InDelta",
			"python":     "use pytest.approx",
			"java":       "give assertEquals a delta",
			"javascript": "use toBeCloseTo",
		},
		check: func(t *syntax.Test, report reporter) {
			for n := range t.With(syntax.Equal) {
				operands := n.Kids
				if r := n.Receiver(); r != nil {
					operands = slices.Concat(r.Args(), n.Args())
				}
				if !slices.ContainsFunc(operands, inexact) || n.Is(syntax.Loose) || n.Has(syntax.Loose) {
					continue
				}
				if !n.Is(syntax.Assert) && n.Assertion() == nil {
					continue
				}
				if slices.ContainsFunc(operands, computed) {
					report(n, Low, 0.6, "Compares fractions exactly, "+
						"though rounding differs with the order of operations and the processor.")
				}
			}
		},
	}
}

// inexact reports whether n is, or is worked out from, a decimal that binary cannot hold.
func inexact(n *syntax.Node) bool {
	n = n.Resolve()
	if n.Kind == syntax.Binary && strings.Contains("+-*/", n.Text) {
		return slices.ContainsFunc(n.All(), inexactLiteral)
	}
	return inexactLiteral(n)
}

func inexactLiteral(n *syntax.Node) bool {
	if n.Kind != syntax.Number || !strings.Contains(n.Text, ".") {
		return false
	}
	value, ok := n.Number()
	_, fraction := math.Modf(value * 1024)
	return ok && fraction != 0
}

// computed tells a result from a field that only stores a constant.
func computed(n *syntax.Node) bool {
	n = n.Resolve()
	return n.Kind == syntax.Binary || n.Kind == syntax.Call || n.Kind == syntax.Name && n.Var != nil && n.Var.Writes > 1
}
