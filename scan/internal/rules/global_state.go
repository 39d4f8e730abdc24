package rules

import (
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

func globalState() *Rule {
	return &Rule{
		ID: "global-state", Category: State, Summary: "The test changes a global and does not put it back",
		Fix: "Keep the state in the test, or restore it however the test ends",
		Idioms: map[string]string{
			"go":         "use t.Cleanup",
			"python":     "use monkeypatch.setattr",
			"java":       "reset it in @AfterEach",
			"javascript": "reset it in beforeEach or afterEach",
		},
		check: func(t *syntax.Test, report reporter) {
			handled := map[string]bool{}
			for n := range t.With(syntax.Write | syntax.Append) {
				if target := changed(n); target != nil && (t.InCleanup(n) || t.InSetup(n)) {
					handled[target.Root().Text] = true
				}
			}
			for n := range t.With(syntax.Write | syntax.Append) {
				target := changed(n)
				if target == nil || handled[target.Root().Text] || !isGlobal(target) || n.Within(syntax.Lock) {
					continue
				}
				handled[target.Root().Text] = true
				if !namedInCleanup(t, target.Root().Text) {
					report(n, Medium, 0.7, "Changes "+quote(target.Dotted())+
						", which outlives the test, so later tests depend on the order.")
				}
			}
		},
	}
}

// changed returns what an assignment or an append changes, or nil.
func changed(n *syntax.Node) *syntax.Node {
	if n.Kind == syntax.Assign && n.Split > 0 {
		named := slices.IndexFunc(n.Targets(), func(k *syntax.Node) bool { return k.Text != "_" })
		return n.Kids[max(named, 0)]
	}
	r := n.Receiver()
	if r == nil {
		return nil
	}
	if r.Kind == syntax.Name && r.Resolve().Kind == syntax.Collection {
		return r
	}
	if r.Var != nil && r.Var.Decl.Text == "static" && strings.Contains("List Map Set", r.Var.Decl.Path) {
		return r
	}
	return nil
}

func isGlobal(target *syntax.Node) bool {
	root := target.Root()
	switch v := root.Var; {
	case root.Kind != syntax.Name || root.Text == "_":
		return false
	case v == nil && root.File().Language.PackageScope:
		return true
	case v == nil:
		capital := root != target && root.Text != "" && root.Text[0] >= 'A' && root.Text[0] <= 'Z' // a class's static field
		return capital || root.Text == "global" || root.Text == "globalThis" || root.Text == "window"
	case v.Decl.Kind == syntax.Import:
		return root != target
	default:
		return v.Owner == nil || v.Decl.Text == "static" && v.Decl.Kind == syntax.Declare
	}
}

// namedInCleanup reports whether clean-up code mentions one of the names, as in cache.clear().
func namedInCleanup(t *syntax.Test, names ...string) bool {
	for _, root := range t.Reach {
		for _, k := range root.All() {
			if slices.Contains(names, k.Text) && t.InCleanup(k) {
				return true
			}
		}
	}
	return false
}
