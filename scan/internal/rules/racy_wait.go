package rules

import (
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

func racyWait() *Rule {
	return &Rule{
		ID: "racy-wait", Category: Timing, Summary: "A wait starts too late, or does not wait for what the test needs",
		Fix:   "Wait for what the next step needs, and start listening before the action that causes it",
		check: checkRacyWait,
	}
}

func checkRacyWait(t *syntax.Test, report reporter) {
	for n := range t.With(syntax.Remote | syntax.Repeat) {
		switch {
		case n.Is(syntax.Action|syntax.Poll|syntax.Event) && waitsForQuiet(n):
			report(n, Medium, 0.8, "Waits for the network to fall quiet, which may be before the page is ready, or never.")
		case n.Is(syntax.Event) && listensLate(n), n.Is(syntax.Queued) && interceptsLate(n):
			report(n, Medium, 0.7, "Starts listening after the action, so a quick event is missed.")
		case n.Is(syntax.Repeat) && !n.Is(syntax.Queued) && cannotFail(n):
			report(n, Medium, 0.8, "The callback cannot throw, so this returns at once and waits for nothing.")
		case n.Is(syntax.Action) && isForced(n):
			report(n, Low, 0.6, "Forces the action, so nothing waits for the element to be ready for it.")
		}
	}
}

func waitsForQuiet(n *syntax.Node) bool {
	return n.Text == "waitForNetworkIdle" || slices.ContainsFunc(n.Args(), func(arg *syntax.Node) bool {
		return slices.ContainsFunc(arg.Resolve().All(), func(k *syntax.Node) bool {
			isOption := k != arg || !n.Is(syntax.Action)
			return isOption && k.Kind == syntax.String && strings.HasPrefix(k.Text, "networkidle")
		})
	})
}

// listensLate reports whether an event is awaited straight after an action that was itself awaited.
func listensLate(event *syntax.Node) bool {
	before := neighbour(event, -1)
	if event.Parent.Kind != syntax.Await || before == nil || before.Kind != syntax.Statement {
		return false
	}
	return before.Last().Kind == syntax.Await && before.Last().Last().Is(syntax.Action)
}

// interceptsLate reports whether a route is set between an action and the wait for its request.
func interceptsLate(n *syntax.Node) bool {
	if n.Text != "intercept" {
		return false
	}
	before, after := neighbour(n, -1), neighbour(n, 1)
	if before == nil || after == nil || before.Kind != syntax.Statement || after.Kind != syntax.Statement {
		return false
	}
	alias := chained(n)
	return alias != nil && before.Last().Is(syntax.Action) && after.Has(syntax.Event) && !after.Has(syntax.Action) &&
		after.Mentions("@"+strings.ToLower(alias.Last().Text))
}

// cannotFail reports whether a retried callback is empty, only compares, or runs a query that gives null for no match.
func cannotFail(wait *syntax.Node) bool {
	fn := wait.Kids[1]
	if fn.Kind != syntax.Func {
		return false
	}
	result := fn.Last()
	if result.Kind == syntax.Block && len(result.Kids) == 1 && result.Last().Kind != syntax.If {
		result = result.Last().Last()
	}
	isEmpty := result.Kind == syntax.Block && len(result.Kids) == 0
	// A project's own waitFor may well take a condition.
	ignoresResult := strings.Contains(wait.Path, "testing-library")
	isCondition := ignoresResult && result.Is(syntax.Equal) && !result.HasKind(syntax.Call)
	isQuery := result.Kind == syntax.Call &&
		(strings.HasPrefix(result.Text, "queryBy") || strings.HasPrefix(result.Text, "queryAllBy"))
	return isEmpty || isQuery || isCondition
}

func isForced(action *syntax.Node) bool {
	return slices.ContainsFunc(action.Last().Only(syntax.Pair), func(option *syntax.Node) bool {
		return option.Text == "force" && option.Last().Text == "true"
	}) || action.Last().Text == "force" && action.Last().Last().Text == "True"
}
