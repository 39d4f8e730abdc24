package rules

import (
	"slices"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

func staleElement() *Rule {
	return &Rule{
		ID: "stale-element", Category: Timing, Summary: "The test holds an element that a new render may replace",
		Fix: "Look the element up again for each step, with a locator or a new chain",
		check: func(t *syntax.Test, report reporter) {
			for n := range t.With(syntax.Handle | syntax.Action) {
				switch {
				case n.Is(syntax.Handle) && !isRetried(n) && !followsWait(n):
					report(n, Low, 0.6, "Takes the elements that are there at one instant, with no wait and no new look-up.")
				case n.Is(syntax.Queued) && keepsSubject(n):
					report(n, Low, 0.6, "Goes on with the same element after an action, which may have replaced it.")
				}
			}
		},
	}
}

func followsWait(n *syntax.Node) bool { return stepBefore(n).Is(syntax.Poll | syntax.Assert) }

// keepsSubject reports whether the command chained to an action works on the action's element.
func keepsSubject(action *syntax.Node) bool {
	next := chained(action)
	if next == nil || action.Receiver().Kind == syntax.Name {
		return false
	}
	// A field seldom goes away by being filled in.
	isEdit := slices.Contains([]string{"type", "clear", "check", "uncheck", "select"}, action.Text)
	if isEdit && next.Is(syntax.Assert) || action.Text == "clear" {
		return false
	}
	looksFromIt := slices.Contains([]string{"find", "invoke", "within", "parent"}, next.Text)
	return looksFromIt || next.Is(syntax.Action|syntax.Assert)
}
