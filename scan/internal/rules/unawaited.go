package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

func unawaited() *Rule {
	return &Rule{
		ID: "unawaited", Category: Concurrency, Summary: "A goroutine, thread, task or promise is never waited for",
		Fix: "Wait for it before the test ends",
		Idioms: map[string]string{
			"go": "use a sync.WaitGroup or a channel", "python": "join the thread or await the task",
			"java": "join the thread or get the future", "javascript": "await or return the promise",
		},
		check: checkUnawaited,
	}
}

func checkUnawaited(t *syntax.Test, report reporter) {
	if t.Has(syntax.Queued) {
		checkMixedAwait(t, report)
	}
	for n := range t.With(syntax.Spawn | syntax.Promise) {
		switch lost := n.Is(syntax.Promise) && dropped(t, n) || n.Is(syntax.Spawn) && abandoned(t, n); {
		case n.Is(syntax.Read) && n.Is(syntax.Promise) && takenForValue(n):
			report(n, Critical, 0.9, "Uses the promise in place of its value, so nothing waits for the page or checks it.")
		case !lost && n.Text == "go" && outlivesTest(t, n):
			report(n, Medium, 0.7,
				"Nothing waits for this goroutine to stop, so it may report after the test has ended, which panics.")
		case !lost:
		case drivesPage(n):
			reportPageStep(n, report)
		case n.Is(syntax.Assert), checks(n) && !waitsAfter(t, n) && !talksToTest(n):
			report(n, Critical, 0.85, lateAssertions)
		default:
			report(n, Medium, 0.6, "Nothing waits for this work, so it races with the rest of the test and with later ones.")
		}
	}
}

const lateAssertions = "Nothing waits for this work, so its assertions may run after the test has ended, or never."

// work returns the code that n starts, as far as the file shows it.
func work(n *syntax.Node) []*syntax.Node {
	code := []*syntax.Node{n}
	if r := n.Receiver(); r != nil && n.Is(syntax.Spawn) {
		code = append(code, r.Resolve())
	}
	for _, part := range code {
		for _, k := range part.All() {
			fn := cmp.Or(k.Callee(), functionOf(k))
			if fn != nil && !part.Contains(fn) && !slices.Contains(code, fn) {
				code = append(code, fn)
			}
		}
	}
	return code
}

func workHas(n *syntax.Node, roles syntax.Role) bool {
	return workContains(n, func(k *syntax.Node) bool { return k.Is(roles) || borrows(k, roles) })
}

// checks reports whether work asserts. A throw in a helper is more often a guard than a check.
func checks(n *syntax.Node) bool {
	return workHas(n, syntax.Assert) || n.Has(syntax.Fail) || n.Is(syntax.Spawn) && workHas(n, syntax.Fail)
}

// talksToTest reports whether work is one end of a connection or a channel,
// whose traffic may keep the test in step with it.
func talksToTest(n *syntax.Node) bool {
	isSocket := func(k *syntax.Node) bool { return strings.HasPrefix(k.Path, "net.") }
	return n.Is(syntax.Spawn) && (workHas(n, syntax.Join) || workContains(n, isSocket) ||
		slices.ContainsFunc(work(n), func(code *syntax.Node) bool {
			return code.Mentions("serve", "accept", "dial", "listen", "conn", "panic")
		}))
}

// abandoned reports whether concurrent work neither says when it is done nor is waited for.
func abandoned(t *syntax.Test, n *syntax.Node) bool {
	switch {
	case t.Has(syntax.FakeClock) && n.Text == "go", n.Text == "Go":
		return n.Text == "Go" && !t.Has(syntax.Join)
	case n.Text == "go":
		return !workHas(n, syntax.Signal) && !handsOver(n) && !stopsLater(t, n) && !waitsAfter(t, n)
	case n.Text == "start":
		return !t.Has(syntax.Join|syntax.Poll) && !t.Node.Mentions("terminate")
	}
	managed := slices.ContainsFunc(slices.Collect(n.Ancestors()), func(p *syntax.Node) bool {
		return p.Kind == syntax.With && p.Kids[0].Mentions("executor", "group")
	})
	awaited := t.Any(syntax.Join, func(k *syntax.Node) bool {
		return k.Kind == syntax.Call && (n.Before(k) || t.InCleanup(k))
	})
	return n.Parent.Kind == syntax.Statement && !managed && !awaited
}

// handsOver reports whether a goroutine is given a channel, a wait group or a context to end by.
func handsOver(n *syntax.Node) bool {
	return slices.ContainsFunc(n.All(), func(k *syntax.Node) bool {
		return k.Kind == syntax.Name && k.Text == "ctx" || carriesSignal(k)
	})
}

// carriesSignal reports whether n names a channel or a wait group.
func carriesSignal(n *syntax.Node) bool {
	value := n.Resolve()
	isMade := value.Text == "make" && len(value.Args()) > 0 && value.Kids[1].Path == "chan"
	return n.Kind == syntax.Name && (n.Path == "sync.WaitGroup()" || n.Path == "chan()" || isMade)
}

// stopsLater reports whether the test closes something that a goroutine uses, as with a server and its listener.
func stopsLater(t *syntax.Test, n *syntax.Node) bool {
	return t.Any(syntax.Close, func(closing *syntax.Node) bool {
		r := closing.Receiver()
		return r != nil && r.Root().Var != nil && slices.ContainsFunc(r.Root().Var.Uses, n.Contains)
	})
}

// waitsAfter reports whether anything may block the test once n has started.
func waitsAfter(t *syntax.Test, n *syntax.Node) bool {
	return !t.Node.Contains(n) && n.Is(syntax.Spawn) && t.Has(syntax.Join|syntax.Poll) ||
		t.Any(syntax.Join|syntax.Poll, func(k *syntax.Node) bool {
			apart := !k.Contains(n) && !n.Contains(k)
			return apart && (n.Before(k) || t.InCleanup(k) || n.Is(syntax.Spawn) && !t.Node.Contains(k))
		})
}
