package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

func earlyDefer() *Rule {
	return &Rule{
		ID: "early-defer", Category: Concurrency, Summary: "A parent's defer runs before its parallel subtests",
		Fix:   "Use t.Cleanup, which runs after the subtests",
		check: checkEarlyDefer,
	}
}

func checkEarlyDefer(t *syntax.Test, report reporter) {
	if !t.Has(syntax.Parallel) && !t.Any(syntax.Outside, borrowsParallel) {
		return
	}
	parents, subtests := parallelSubtests(t)
	for _, parent := range parents {
		var used map[*syntax.Var]bool
		for _, n := range parent.All() {
			if n.Kind != syntax.Deferred || n.Enclosing(syntax.Func) != parent || isHarmless(n) {
				continue
			}
			if used == nil {
				used = drawnOn(subtests[parent])
			}
			own := locals(n)
			switch i := slices.IndexFunc(own, func(v *syntax.Var) bool { return used[v] }); {
			case i >= 0:
				report(n, Critical, 0.9, "Runs before the parallel subtests do, and takes away what they use.")
			case len(own) == 0 || !releasesLocal(n):
				report(n, Medium, 0.7, "Runs before the parallel subtests do, so they run after this clean-up.")
			}
		}
	}
}

// parallelSubtests returns the functions that start parallel subtests, and those subtests' functions.
func parallelSubtests(t *syntax.Test) (parents []*syntax.Node, subtests map[*syntax.Node][]*syntax.Node) {
	subtests = map[*syntax.Node][]*syntax.Node{}
	for _, root := range t.Reach {
		for _, run := range root.All() {
			if run.Text != "Run" || run.Receiver() == nil {
				continue
			}
			fn, parent := cmp.Or(functionOf(run.Last()), run.Last()), run.Enclosing(syntax.Func)
			if isTesting(run) && run.Receiver().Var != nil {
				parent = run.Receiver().Var.Owner // The call may be in a closure.
			}
			if parent == nil || !goesParallel(fn) && !makesParallel(fn) {
				continue
			}
			if subtests[parent] == nil {
				parents = append(parents, parent)
			}
			subtests[parent] = append(subtests[parent], fn)
		}
	}
	return parents, subtests
}

// goesParallel reports whether a subtest marks itself, and not only the subtests under it, as parallel.
func goesParallel(fn *syntax.Node) bool {
	return hasOwn(fn, func(k *syntax.Node) bool {
		helper := k.Callee()
		return isParallel(k) || borrowsParallel(k) || helper != nil && hasOwn(helper, isParallel)
	})
}

// makesParallel reports whether n calls a function that returns a parallel subtest.
func makesParallel(n *syntax.Node) bool {
	factory := n.Callee()
	return factory != nil && hasOwn(factory, func(k *syntax.Node) bool {
		return k.Kind == syntax.Return && goesParallel(k.Last())
	})
}

func isParallel(n *syntax.Node) bool { return n.Is(syntax.Parallel) }

// borrowsParallel leaves out a helper with subtests, since it may be those that are parallel.
func borrowsParallel(n *syntax.Node) bool {
	return borrows(n, syntax.Parallel) && !borrows(n, syntax.Subtest)
}

// hasOwn reports whether ok holds for a node of fn that is in no function under it.
func hasOwn(fn *syntax.Node, ok func(*syntax.Node) bool) bool {
	return slices.ContainsFunc(fn.All(), func(k *syntax.Node) bool { return ok(k) && k.Enclosing(syntax.Func) == fn })
}

// isHarmless reports whether a defer only logs, recovers or lets other code go on.
func isHarmless(deferred *syntax.Node) bool {
	call := deferred.Last()
	name := strings.ToLower(call.Text)
	logs := strings.HasPrefix(name, "log") || strings.HasPrefix(name, "print")
	return logs || strings.HasSuffix(name, "unlock") || name == "done" || call.Mentions("recover")
}

// releasesLocal reports whether a defer closes one thing, where another might undo something that all code sees.
func releasesLocal(deferred *syntax.Node) bool {
	call := deferred.Last()
	return call.Has(syntax.Close) || strings.HasPrefix(call.Path, "os.Remove") || call.Mentions("cancel")
}

// locals returns the variables that code takes from the functions around it.
func locals(code *syntax.Node) []*syntax.Var {
	var vars []*syntax.Var
	for _, k := range code.All() {
		if v := k.Var; k.Kind == syntax.Name && v != nil && v.Owner != nil && !code.Contains(v.Decl) {
			if k.Text != "err" && k.Text != "_" && !isTesting(k) && v.Decl.Kind != syntax.Param {
				vars = append(vars, v)
			}
		}
	}
	return vars
}

// drawnOn returns the variables that subtests use, those that these were made from, and those
// that were made with them, as a context's cancel function is.
func drawnOn(subtests []*syntax.Node) map[*syntax.Var]bool {
	used := map[*syntax.Var]bool{}
	for code := slices.Clone(subtests); len(code) > 0; code = code[1:] {
		for _, v := range locals(code[0]) {
			if used[v] {
				continue
			}
			used[v] = true
			for _, k := range v.Decl.Targets() {
				if k.Var != nil && k.Var != v {
					used[k.Var] = true
				}
			}
			if values := v.Decl.Values(); len(values) > 0 {
				code = append(code, values[0])
			} else if v.Value != nil {
				code = append(code, v.Value)
			}
		}
	}
	return used
}
