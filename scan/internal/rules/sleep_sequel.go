package rules

import (
	"slices"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// sequel is what comes after a sleep.
type sequel int

const (
	goesOn       sequel = iota // a further action, a real wait, or nothing
	checksResult               // a check that fails unless some work is done
	retries                    // a check that does its own waiting
	checksSteady               // a check that may hold before any work is done
)

// sequelOf judges the first check of a value that a sleep leads straight to.
func sequelOf(t *syntax.Test, sleep *syntax.Node) sequel {
	if next := chained(sleep); next != nil {
		if end := chainEnd(sleep); next.Is(syntax.Repeat) || end.Is(syntax.Repeat) && !end.Has(syntax.Action) {
			return retries
		}
		return goesOn
	}
	if expectsError(sleep) || sleep.Within(syntax.Assert) {
		return goesOn // The sleep is itself under test.
	}
	if sleep.Path == "gevent.sleep" && len(sleep.Args()) == 0 {
		return goesOn // It only yields.
	}
	check := checkAfter(sleep)
	switch {
	case check == nil, jumpsBack(sleep), check.Has(syntax.Since), mentions(check, "elapsed", "duration"):
		return goesOn
	case waits(check):
		return retries
	case expectsNoChange(t, sleep, check):
		return checksSteady
	}
	return checksResult
}

// checkAfter returns the first check of a value after a sleep. With a real wait or a
// further action between them, the sleep may be there for something else, and it returns nil.
func checkAfter(sleep *syntax.Node) *syntax.Node {
	const soon = 5 // lines
	last := sleep  // or the check of a reading's error
	for _, k := range sleep.After(body(sleep)) {
		switch {
		case last.Contains(k):
		case k.Line > last.Line+soon, interrupts(k), inOtherBranch(k, sleep):
			return nil
		case k.Kind == syntax.Deferred && last != sleep:
			last = k // which closes what was read
		case !isCheck(k):
		case callback(k) != callback(sleep), acts(k):
			return nil
		case !expectationOf(k).isAboutError():
			return k
		case last != sleep || !followsReading(k):
			return nil
		default:
			last = k
		}
	}
	return nil
}

// interrupts reports whether n, which is outside any check, acts, waits or reads the time.
func interrupts(n *syntax.Node) bool {
	switch {
	case n.Kind == syntax.Statement:
		return !n.Has(syntax.Assert) || n.Has(syntax.Action)
	case isCheck(n):
		return false
	}
	const other = syntax.Spawn | syntax.Sleep | syntax.Clock | syntax.Stopwatch
	return n.Kind == syntax.Select || n.Is(other) || isWait(n) || isAction(n)
}

// inOtherBranch reports whether n is an alternative to the code that holds the sleep.
func inOtherBranch(n, sleep *syntax.Node) bool {
	return n.Parent.Contains(sleep) && (n.Parent.Kind == syntax.If || n.Kind == syntax.Case || n.Kind == syntax.Catch)
}

// followsReading reports whether the error that is checked came with a value, as in "n, err := count()".
func followsReading(check *syntax.Node) bool {
	before := neighbour(check, -1)
	return before != nil && before.Split > 1 && before.Kids[0].Text != "_"
}

// jumpsBack reports whether a goto follows the sleep, which then most likely paces a poll.
func jumpsBack(sleep *syntax.Node) bool {
	return slices.ContainsFunc(sleep.After(body(sleep)), func(k *syntax.Node) bool {
		return k.Kind == syntax.Exit && k.Enclosing(syntax.Loop, syntax.Each, syntax.Case) == nil
	})
}
