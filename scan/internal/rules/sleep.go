package rules

import (
	"slices"
	"sync"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

func sleep() *Rule {
	return &Rule{
		ID: "sleep", Category: Timing, Summary: "A fixed sleep stands in for waiting on a condition",
		Fix: "Wait for the condition itself, with a generous deadline, or fake the clock",
		Idioms: map[string]string{
			"go": "receive from a channel, or use require.Eventually or testing/synctest", "python": "use Event.wait, or poll until a deadline",
			"java": "use a CountDownLatch or Awaitility", "javascript": "await the event, or use waitFor or fake timers",
		},
		check: checkSleep,
	}
}

func checkSleep(t *syntax.Test, report reporter) {
	if t.Has(syntax.FakeClock) {
		return
	}
	inStep := sync.OnceValue(func() []*syntax.Node { return stepsOf(t) })
	for n := range t.With(syntax.Sleep) {
		seconds, known := n.Duration()
		if known && seconds == 0 || n.Within(syntax.Poll|syntax.Sleep) {
			continue
		}
		sleeps := "Sleeps for a fixed time"
		if known {
			sleeps = "Sleeps for " + spell(seconds)
		}
		switch l := loop(n); {
		case l != nil && polls(l):
			if !bounded(l) && !t.Has(syntax.Deadline) {
				report(n, Low, 0.6, "Polls with no deadline of its own, so a missed condition hangs the test.")
			}
		case !inline(n) || !t.Node.Contains(n) && !slices.ContainsFunc(inStep(), func(fn *syntax.Node) bool { return fn.Contains(n) }):
			report(n, Low, 0.5, sleeps+" in a callback, so the order of events depends on the machine's speed.")
		case l == nil && !t.InCleanup(n) && checkedAfter(n):
			report(n, Critical, 0.9, sleeps+" and then checks a result, which a slow machine may not have reached.")
		default:
			report(n, Medium, 0.7, sleeps+", which is too short on a slow machine and wasted on a fast one.")
		}
	}
}

// polls reports whether a loop runs until a condition holds.
func polls(l *syntax.Node) bool {
	conditional := l.Kind == syntax.Loop && len(l.Kids) > 1 &&
		(l.Text != "for" || slices.ContainsFunc(l.Kids[:len(l.Kids)-1], func(k *syntax.Node) bool { return k.Text == "&&" }))
	return conditional || slices.ContainsFunc(l.All(), func(k *syntax.Node) bool {
		return (k.Kind == syntax.Exit || k.Kind == syntax.Return && !k.Is(syntax.Fail)) && l.Enclosing(syntax.Func) == k.Enclosing(syntax.Func)
	})
}

func bounded(l *syntax.Node) bool {
	const limits = syntax.Clock | syntax.Stopwatch | syntax.Since | syntax.Deadline | syntax.Assert | syntax.Fail | syntax.Write
	return l.Kind == syntax.Each || l.Text == "for" || l.Has(limits) || l.HasKind(syntax.Select) || mentions(l, "deadline", "timeout", "time")
}

// stepsOf returns a test's fixtures, and the helpers that are called and not only handed to other code.
func stepsOf(t *syntax.Test) []*syntax.Node {
	steps := slices.Concat(t.Setup, t.Teardown)
	for _, root := range t.Reach {
		for _, k := range root.All() {
			if helper := k.Callee(); helper != nil && !slices.Contains(steps, helper) && inline(k) && !k.Within(syntax.Spawn) {
				steps = append(steps, helper)
			}
		}
	}
	return steps
}

// checkedAfter reports whether an assertion comes soon after a sleep, with no real wait between.
func checkedAfter(sleep *syntax.Node) bool {
	const soon = 12 // lines
	for _, k := range sleep.After(body(sleep)) {
		switch {
		case k.Line > sleep.Line+soon, k.Is(syntax.Poll | syntax.Sleep), k.Is(syntax.Join) && k.Kind == syntax.Call, k.Kind == syntax.Select:
			return false
		case k.Is(syntax.Assert|syntax.Fail) && !k.Has(syntax.Since|syntax.Poll):
			return true
		}
	}
	return false
}
