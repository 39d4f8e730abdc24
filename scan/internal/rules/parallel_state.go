package rules

import "github.com/flakewarden/flakewarden/scan/internal/syntax"

func parallelState() *Rule {
	return &Rule{
		ID: "parallel-state", Category: Concurrency, Summary: "Tests that run in parallel change shared state",
		Fix: "Give each test its own copy, guard it with a lock, or run the test serially",
		check: func(t *syntax.Test, report reporter) {
			if !t.Has(syntax.Parallel) {
				return
			}
			for n := range t.With(syntax.Write | syntax.Append | syntax.SetEnv | syntax.Chdir) {
				scope, ok := parallelScope(t, n)
				target := changed(n)
				switch {
				case !ok || body(n).Has(syntax.Lock) || n.Within(syntax.Lock):
				case n.Is(syntax.SetEnv | syntax.Chdir):
					report(n, Critical, 0.9, "Changes the whole process while other tests run beside it.")
				case target == nil, target.Text == "_":
				case isGlobal(target) && t.Node.Contains(n):
					report(n, Critical, 0.85, "Changes the global "+quote(target.Dotted())+" while other tests run beside it.")
				case sharedWithSiblings(target, scope):
					report(n, Critical, 0.85,
						"Parallel tests all write to "+quote(target.Dotted())+", which is declared outside them.")
				}
			}
		},
	}
}

// parallelScope returns the test or subtest around n that runs beside others.
func parallelScope(t *syntax.Test, n *syntax.Node) (*syntax.Node, bool) {
	var scope *syntax.Node
	marked := false
	for mark := range t.With(syntax.Parallel) {
		marked = true
		fn := body(mark)
		if fn.Contains(n) && mark.Before(n) && (scope == nil || scope.Contains(fn)) || fn == t.Node && !t.Node.Contains(n) {
			scope = fn
		}
	}
	if !marked {
		return t.Node, true // the whole class or group is parallel
	}
	return scope, scope != nil
}

// sharedWithSiblings reports whether target is one variable for every parallel subtest,
// and not one for each turn of their loop.
func sharedWithSiblings(target, scope *syntax.Node) bool {
	v := target.Var
	if target.Kind == syntax.Index && isUnordered(target.Root()) {
		v = target.Root().Var
	}
	if v == nil || v.Owner == nil || v.Owner.Kind != syntax.Func || !scope.Contains(target) || scope.Contains(v.Decl) {
		return false
	}
	if l := scope.Enclosing(syntax.Each, syntax.Loop); l != nil {
		return !l.Contains(v.Decl)
	}
	for _, use := range v.Uses {
		if !scope.Contains(use) && scope.Before(use) {
			return true
		}
	}
	return scope.Kind == syntax.Call
}
