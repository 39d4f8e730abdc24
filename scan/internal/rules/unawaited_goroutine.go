package rules

import (
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// outlivesTest reports whether a goroutine that reports to the test is told to stop, and is not waited for.
func outlivesTest(t *syntax.Test, n *syntax.Node) bool {
	isStopped := handsOver(n) || stopsLater(t, n) || workContains(n, isContext)
	if t.Has(syntax.FakeClock) || !isStopped || !workContains(n, reportsToTest) {
		return false
	}
	if workContains(n, func(k *syntax.Node) bool { return signalsTest(k) || handsOnSignal(k) }) {
		return false
	}
	return !t.Any(syntax.Join|syntax.Poll, func(wait *syntax.Node) bool {
		later := n.Before(wait) || t.InCleanup(wait) || !body(n).Contains(wait)
		return later && !n.Contains(wait) && waitsOn(wait, n)
	})
}

func workContains(n *syntax.Node, ok func(*syntax.Node) bool) bool {
	return slices.ContainsFunc(work(n), func(code *syntax.Node) bool { return slices.ContainsFunc(code.All(), ok) })
}

// isContext reports whether n is a context that something cancels.
func isContext(n *syntax.Node) bool {
	return strings.HasPrefix(n.Path, "context.With") || n.Path == "context.Context()" || n.Path == "testing.T().Context"
}

// reportsToTest reports whether a call fails the test or writes to its log.
func reportsToTest(n *syntax.Node) bool {
	if n.Is(syntax.Outside) {
		return borrows(n, syntax.Assert|syntax.Fail) && slices.ContainsFunc(n.Args(), isTesting)
	}
	logs := n.Kind == syntax.Call && strings.HasPrefix(n.Text, "Log") && isTesting(n)
	return logs || n.Is(syntax.Assert) || n.Is(syntax.Fail) && n.Text != "panic"
}

// isTesting reports whether n is a *testing.T or the like, or a method of one.
func isTesting(n *syntax.Node) bool { return strings.HasPrefix(n.Path, "testing.") }

// signalsTest reports whether n sends a signal that other code may be waiting for, with nothing left to report.
func signalsTest(n *syntax.Node) bool {
	if borrows(n, syntax.Signal) {
		return true
	}
	if !n.Is(syntax.Signal) {
		return false
	}
	if fn := body(n); n.Enclosing(syntax.Deferred) == nil && slices.ContainsFunc(n.After(fn), reportsToTest) {
		return n.Enclosing(syntax.Case) != nil // What follows may be only another arm.
	}
	on := n.Kids[0]
	if n.Text == "close" {
		on = n.Last()
	}
	v := on.Root().Var
	if v == nil || v.Owner == nil || v.Decl.Kind == syntax.Param {
		return true
	}
	return slices.ContainsFunc(v.Uses, func(use *syntax.Node) bool { return !n.Contains(use) && use.Parent.Text != "Add" })
}

// handsOnSignal reports whether n gives a channel or a wait group to code that cannot be seen.
func handsOnSignal(n *syntax.Node) bool {
	if n.Kind != syntax.Call || n.Callee() != nil || n.Is(syntax.Outside|syntax.Signal) {
		return false
	}
	return slices.ContainsFunc(n.Args(), func(arg *syntax.Node) bool {
		return carriesSignal(arg) && !isClosedOutside(arg, n)
	})
}

// isClosedOutside reports whether a channel is one that tells the call to stop.
func isClosedOutside(channel, call *syntax.Node) bool {
	return channel.Var != nil && slices.ContainsFunc(channel.Var.Uses, func(use *syntax.Node) bool {
		return use.Parent.Text == "close" && !body(call).Contains(use)
	})
}

// waitsOn reports whether a wait may be for a goroutine that sends no signal of its own.
func waitsOn(wait, goroutine *syntax.Node) bool {
	if wait.Kind == syntax.Call {
		return wait.Is(syntax.Join)
	}
	// A receive from the object that the goroutine runs, as in <-server.Done().
	from := wait.Last()
	if from.Kind == syntax.Name || workContains(goroutine, func(k *syntax.Node) bool { return k == wait }) {
		return false
	}
	if from.Receiver() != nil {
		from = from.Receiver()
	}
	v := from.Root().Var
	isObject := v != nil && v.Decl.Kind != syntax.Import && !isContext(from)
	return isObject && slices.ContainsFunc(v.Uses, goroutine.Contains)
}
