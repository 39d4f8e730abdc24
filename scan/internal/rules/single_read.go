package rules

import (
	"slices"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

func singleRead() *Rule {
	return &Rule{
		ID: "single-read", Category: Timing, Summary: "An assertion reads a live page once, and does not try again",
		Fix: "Use an assertion that retries",
		Idioms: map[string]string{
			"javascript": "await expect(locator).toHaveText and the like, or Cypress's should",
			"python":     "expect(locator).to_have_text and the like",
		},
		check: checkSingleRead,
	}
}

func checkSingleRead(t *syntax.Test, report reporter) {
	const reason = "Checks the page at one instant, which may be before it has caught up."
	for n := range t.With(syntax.Read) {
		if !n.Is(syntax.Remote) || isRetried(n) {
			continue
		}
		check := checkOf(n)
		switch step := stepBefore(n); {
		case check == nil:
		case n.Text == "url" && !n.Is(syntax.Queued) && (!step.Is(syntax.Action) || step.Is(syntax.Request)):
			// The address is known once a navigation has been waited for.
		case !step.Is(syntax.Action|syntax.Sleep) || step.Is(syntax.Request):
			report(check, Low, 0.5, reason)
		default:
			report(check, Medium, 0.7, reason)
		}
	}
}

// isRetried reports whether n is in a poll's callback or a polling loop, or in the block of expect(...).toPass().
func isRetried(n *syntax.Node) bool {
	l := loop(n)
	return n.Within(syntax.Poll|syntax.Repeat) || l != nil && polls(l)
}

// checkOf returns the first use of what was read in an assertion that does not retry, or nil.
func checkOf(read *syntax.Node) *syntax.Node {
	uses := slices.Collect(read.Flow(asReceiver))
	if read.Is(syntax.Queued) { // The value goes to a callback.
		params := read.Last().Only(syntax.Param)
		if len(params) == 0 {
			return nil
		}
		uses = nil
		for _, use := range params[0].Var.Uses {
			uses = slices.AppendSeq(uses, use.Flow(asReceiver))
		}
	}
	for _, use := range uses {
		if check := use.Assertion(); check != nil && !check.Is(syntax.Remote|syntax.Promise) && isSubject(use, check) {
			return use
		}
	}
	return nil
}

// isSubject tells what is checked from a value that was noted earlier to compare it with.
func isSubject(use, check *syntax.Node) bool {
	return check.Receiver() == nil || check.Receiver().Contains(use) || check.Receiver().Kind == syntax.Name
}

// stepBefore returns the last action, wait or retrying assertion before n in its function, or nil.
func stepBefore(n *syntax.Node) *syntax.Node {
	const nodes = 300
	const steps = syntax.Action | syntax.Sleep | syntax.Poll | syntax.Event | syntax.Assert
	for _, k := range slices.Backward(n.Around(body(n), nodes)) {
		if k.Before(n) && k.Is(syntax.Remote) && k.Is(steps) {
			return k
		}
	}
	return nil
}
