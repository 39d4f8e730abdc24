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
	case check == nil, jumpsBack(sleep), check.Has(syntax.Since), check.Mentions("elapsed", "duration"):
		return goesOn
	case check.Kind == syntax.Select, needsFile(check):
		return checksResult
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
	last := sleep  // or what was last passed over
	hasRead := false
	for _, k := range sleep.After(body(sleep)) {
		switch {
		case last.Contains(k):
		case k.Line > last.Line+soon:
			return nil
		case isAside(k), k.Kind == syntax.Catch && k.Parent.Contains(sleep):
			last = k
		case needsReady(k):
			return k
		case interrupts(k), inOtherBranch(k, sleep):
			return nil
		case k.Kind == syntax.Deferred && hasRead:
			last = k // which closes what was read
		case !isCheck(k):
		case callback(k) != callback(sleep), acts(k):
			return nil
		case !expectationOf(k).isAboutError(), checksKeptError(sleep, k), needsFile(k):
			return k
		case hasRead || !followsReading(k):
			return nil
		default:
			last, hasRead = k, true
		}
	}
	return nil
}

// needsReady reports whether n is a select that fails the test unless a channel is ready at once.
func needsReady(n *syntax.Node) bool {
	return n.Kind == syntax.Select && slices.ContainsFunc(n.Kids, func(arm *syntax.Node) bool {
		return arm.Text == "default" && slices.ContainsFunc(arm.Kids, fails)
	})
}

// needsFile reports whether a check of an error only asks that a file be there.
func needsFile(check *syntax.Node) bool {
	before, want := neighbour(check, -1), expectationOf(check)
	return before != nil && before.Last().Path == "os.Stat" && want.isAboutError() && want.wantsNothing()
}

// checksKeptError reports whether the error that is checked comes from no call after the sleep, and so from the work.
func checksKeptError(sleep, check *syntax.Node) bool {
	subject, before := expectationOf(check).subject(), neighbour(check, -1)
	isVariable := subject != nil && !subject.HasKind(syntax.Call, syntax.Func)
	return isVariable && before != nil && before.Contains(sleep)
}

// interrupts reports whether n, which is outside any check, acts, waits or reads the time.
func interrupts(n *syntax.Node) bool {
	switch {
	case n.Kind == syntax.Statement:
		return !n.Has(syntax.Assert) && !isCheck(bare(n)) || n.Has(syntax.Action)
	case isCheck(n):
		return false
	}
	const other = syntax.Spawn | syntax.Sleep | syntax.Clock | syntax.Stopwatch
	return n.Kind == syntax.Select || n.Is(other) || isWait(n) || isAction(n)
}

// inOtherBranch reports whether n is an alternative to the code that holds the sleep.
func inOtherBranch(n, sleep *syntax.Node) bool {
	return n.Parent.Contains(sleep) && (n.Parent.Kind == syntax.If || n.Kind == syntax.Case)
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
