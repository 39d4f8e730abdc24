package rules

import (
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

func unclosed() *Rule {
	return &Rule{
		ID: "unclosed", Category: State, Summary: "A file, socket, server or pool is never closed",
		Fix: "Close it however the test ends",
		Idioms: map[string]string{
			"go":         "use defer or t.Cleanup",
			"python":     "use a with statement",
			"java":       "use try-with-resources",
			"javascript": "close it in afterEach or finally",
		},
		check: func(t *syntax.Test, report reporter) {
			for n := range t.With(syntax.Open) {
				value := n
				if n.Parent.Kind == syntax.Await {
					value = n.Parent
				}
				name := value.AssignedTo()
				if name == nil || name.Var == nil || name.Text == "_" || name.Var.Owner != n.Enclosing(syntax.Func) ||
					value.Parent.Parent.Kind == syntax.With || expectsError(n) {
					continue
				}
				if !slices.ContainsFunc(name.Var.Uses, releases) {
					report(n, Low, 0.7, "Opens "+quote(name.Text)+" and never closes it, so it stays in the way of later tests.")
				}
			}
		},
	}
}

// releases reports whether a use of a resource closes it or hands it to code that might.
func releases(use *syntax.Node) bool {
	switch p := use.Parent; p.Kind {
	case syntax.Member:
		name := strings.ToLower(p.Text)
		return p.Parent.Is(syntax.Close) || strings.Contains(name, "close") ||
			p.Parent.AssignedTo() != nil && name == "listen"
	case syntax.Call:
		name := strings.ToLower(p.Text)
		reads := strings.HasPrefix(name, "read") || strings.HasPrefix(name, "fprint") ||
			slices.Contains([]string{"load", "dump", "copy"}, name)
		return !reads && !p.Is(syntax.Assert|syntax.Fail)
	case syntax.Binary, syntax.Each:
		return false
	}
	return true
}
