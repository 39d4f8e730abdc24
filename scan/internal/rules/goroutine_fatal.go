package rules

import (
	"slices"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

func goroutineFatal() *Rule {
	return &Rule{
		ID: "goroutine-fatal", Category: Concurrency, Summary: "t.Fatal or require is called off the test's goroutine",
		Fix:   "Use t.Error or assert and return, or send the error to the test's goroutine",
		check: checkGoroutineFatal,
	}
}

func checkGoroutineFatal(t *syntax.Test, report reporter) {
	const reason = "Stops only the goroutine that it is on, so the test goes on, or hangs, with that work half done."
	for start := range t.With(syntax.Spawn | syntax.Detach) {
		for _, code := range detached(start) {
			at := firstHalt(code, map[*syntax.Node]bool{})
			switch {
			case at == nil:
			case start.Is(syntax.Spawn | syntax.Poll | syntax.Timer):
				report(at, Medium, 0.9, reason)
			default: // A server outlives its handler, and the client gets an error.
				report(at, Low, 0.9, reason)
			}
		}
	}
}

// detached returns the functions, or the call, that n runs on another goroutine.
func detached(n *syntax.Node) []*syntax.Node {
	if n.Text == "go" {
		if fn := n.Last().Callee(); fn != nil && n.Contains(fn) {
			return []*syntax.Node{fn}
		}
		return n.Kids
	}
	var code []*syntax.Node
	for _, arg := range n.Args() {
		if fn := functionOf(arg); fn != nil {
			code = append(code, fn)
		}
	}
	return code
}

// firstHalt returns the first call that code makes itself and that may end its goroutine, or nil.
func firstHalt(code *syntax.Node, seen map[*syntax.Node]bool) *syntax.Node {
	if seen[code] {
		return nil
	}
	seen[code] = true
	calls := code.All()
	if code.Kind == syntax.Call {
		calls = calls[:1] // The arguments are worked out before the goroutine starts.
	}
	for _, n := range calls {
		if n.Kind != syntax.Call || n != code && n.Enclosing(syntax.Func) != code || n != code && n.Parent.Text == "go" {
			continue
		}
		borrowed := borrows(n, syntax.Halt) && (n.Receiver() != nil || slices.ContainsFunc(n.Args(), isTesting))
		if fn := n.Callee(); n.Is(syntax.Halt) || borrowed || fn != nil && firstHalt(fn, seen) != nil {
			return n
		}
	}
	return nil
}
