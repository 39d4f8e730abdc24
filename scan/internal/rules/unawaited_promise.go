package rules

import (
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

func checkMixedAwait(t *syntax.Test, report reporter) {
	const reason = "Mixes await with queued commands, which await does not wait for, so the two run in no fixed order."
	for _, n := range slices.Concat([]*syntax.Node{t.Node}, t.Setup, t.Teardown) {
		if fn := n.Last(); fn.Async && fn.HasKind(syntax.Await) && (n == t.Node || fn.Has(syntax.Queued)) {
			report(n, Medium, 0.7, reason)
		}
	}
}

// drivesPage reports whether a promise is a step of a test of a user interface, which the next step relies on.
func drivesPage(n *syntax.Node) bool {
	return n.Is(syntax.Promise) && n.Is(syntax.Remote|syntax.Action|syntax.Poll)
}

func reportPageStep(n *syntax.Node, report reporter) {
	const races = "Nothing waits for this step, so the next one may overtake it."
	next := neighbour(n, 1)
	switch {
	case chained(n) != nil, next != nil && n.Is(syntax.Action) && next.Has(syntax.Event):
		report(n, Medium, 0.6, races) // It seems meant to run beside what follows.
	case n.Is(syntax.Assert):
		report(n, Critical, 0.9, "Nothing waits for this assertion, so it may fail after the test has ended, or never.")
	case n.Is(syntax.Poll | syntax.Event):
		report(n, Critical, 0.9, "Nothing awaits this wait, so the test goes on at once.")
	case n.Is(syntax.Remote) && n.Is(syntax.Action|syntax.Subtest):
		report(n, Critical, 0.9, races)
	default:
		report(n, Medium, 0.7, races)
	}
}

// dropped reports whether a promise is thrown away, with no other way for the test to learn of its end.
func dropped(t *syntax.Test, n *syntax.Node) bool {
	end := chainEnd(n)
	if !unused(end) || end != n && end.Is(syntax.Promise) {
		return false
	}
	if drivesPage(n) {
		fn := callback(n)
		canWait := fn == nil || fn.Async || fn.Parent.Text == "forEach"
		return canWait && !workHas(end, syntax.Signal) && (body(n).Async || !callsBack(n))
	}
	if !t.Node.Contains(n) && !t.InSetup(n) || !inlineOrEach(n) || end.Text == "notify" { // as in notify(done)
		return false
	}
	planned := t.Any(syntax.Join, func(k *syntax.Node) bool { return k.Text == "plan" || k.Text == "tspl" })
	return !planned && (n.Is(syntax.Assert) || !workHas(end, syntax.Signal) && !callsBack(n))
}

// inlineOrEach also takes the callback of a forEach to run in step with its test.
func inlineOrEach(n *syntax.Node) bool {
	fn := callback(n)
	return fn == nil || fn.Parent.Text == "forEach" && !fn.Async && inlineOrEach(fn.Parent)
}

// unused reports whether a value is dropped, or put in a variable that nothing mentions.
func unused(value *syntax.Node) bool {
	if name := value.AssignedTo(); name != nil && name.Kind == syntax.Name && name.Var != nil {
		return len(name.Var.Uses) == 0 && !strings.HasPrefix(name.Text, "_")
	}
	p := value.Parent
	isBranch := p.Kind == syntax.If || p.Kind == syntax.Binary && (p.Text == "&&" || p.Text == "||")
	return p.Kind == syntax.Statement || isBranch && p.Kids[0] != value && p.Parent.Kind == syntax.Statement
}

// callsBack reports whether the test around n says itself when it is over, as with done() or t.end().
func callsBack(n *syntax.Node) bool {
	if n.File().Language.Name != "javascript" || body(n).Async && body(n).Has(syntax.Remote) {
		return false // The parameters of a browser's test are fixtures.
	}
	for _, param := range body(n).Only(syntax.Param) {
		for _, use := range param.Var.Uses {
			if use.Parent.Kind == syntax.Call || use.Parent.Text == "end" {
				return true
			}
		}
	}
	return false
}

// takenForValue reports whether a promise is tested or acted on, and never awaited.
func takenForValue(promise *syntax.Node) bool {
	uses := []*syntax.Node{promise}
	if name := promise.AssignedTo(); name != nil && name.Var != nil {
		uses = name.Var.Uses
	}
	return len(uses) > 0 && !slices.ContainsFunc(uses, func(use *syntax.Node) bool { return !needsValue(use) })
}

func needsValue(use *syntax.Node) bool {
	switch p := use.Parent; {
	case p.Kind == syntax.Not, p.Kind == syntax.If && p.Kids[0] == use, p.Is(syntax.Action):
		return true
	case p.Is(syntax.Assert):
		matcher := chainEnd(p)
		return !matcher.Is(syntax.Promise) && matcher.Parent.Kind != syntax.Await
	}
	return false
}
