package rules

import (
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// How people say that nothing is meant to happen. They use denials for much else.
const (
	steadyWords = "still yet unchanged remain remains stay stays forever survive survives"
	denials     = "not no never nothing shouldn't doesn't don't didn't hasn't isn't won't wasn't " +
		"cannot can't ignore ignored ignores prevent prevents"
)

// expectsNoChange reports whether the check after a sleep may well have held before it, as on a slow machine.
func expectsNoChange(t *syntax.Test, sleep, check *syntax.Node) bool {
	const near = 4 // lines
	want, step := expectationOf(check), neighbour(placeOf(sleep), -1)
	earlier := checkBefore(sleep, want.subject())
	switch {
	case earlier != nil && want.repeats(expectationOf(earlier)):
		return true
	case comparesWithBefore(sleep, want), saysSteady(t, sleep, check):
		return true
	case startsNothing(step) && (earlier == nil || earlier.Line < sleep.Line-near) && !followsOwnWork(sleep):
		return true
	case want.says("alive running") && want.negated:
		return false // It takes work to come to a stop.
	case want.says("alive"):
		return true // A thread or a process is alive from its start.
	case want.says("running"):
		return step == nil || !step.Has(syntax.Spawn) && !step.Mentions("start")
	}
	// It takes work, too, for what was there to go.
	wasThere := earlier != nil && !expectationOf(earlier).wantsNothing() && !isReset(want.subject(), earlier, sleep)
	return want.wantsNothing() && !wasThere
}

// isReset reports whether the test itself assigns to a subject between a check and a sleep.
func isReset(subject, check, sleep *syntax.Node) bool {
	return slices.ContainsFunc(check.After(body(sleep)), func(k *syntax.Node) bool {
		return k.Kind == syntax.Assign && k.Before(sleep) && k.Split > 0 && alike(k.Kids[0], subject)
	})
}

// checkBefore returns the nearest check of a subject before a sleep, or nil.
func checkBefore(sleep, subject *syntax.Node) *syntax.Node {
	const nodes = 300
	for _, k := range slices.Backward(sleep.Around(body(sleep), nodes)) {
		if k.Before(sleep) && isCheck(k) && alike(expectationOf(k).subject(), subject) {
			return k
		}
	}
	return nil
}

// comparesWithBefore reports whether a value has to equal its own reading from before the sleep.
func comparesWithBefore(sleep *syntax.Node, want expectation) bool {
	if len(want.operands) < 2 || want.negated || want.says("greater less") {
		return false
	}
	a, b := want.operands[0].Resolve(), want.operands[1].Resolve()
	return alike(a, b) && a.Before(sleep) != b.Before(sleep)
}

// startsNothing reports whether a statement only checks a value or waits for one.
func startsNothing(step *syntax.Node) bool {
	if step == nil {
		return false
	}
	switch step = bare(step); {
	case step.Kind == syntax.Loop:
		return polls(step) && step.Has(syntax.Sleep)
	case isCheck(step) && !callsChecker(step): // A helper may act too.
		return waits(step) || !acts(step) && !expectationOf(step).isAboutError()
	}
	return isWait(step)
}

// saysSteady reports whether the test's name, or a remark on the sleep or its check, says that nothing should happen.
func saysSteady(t *syntax.Test, sleep, check *syntax.Node) bool {
	const above = 3 // lines
	texts := []string{t.Name}
	for _, comment := range t.File.CommentsOn(max(sleep.Line-above, body(sleep).Line), check.Line+1) {
		texts = append(texts, strings.ReplaceAll(comment.Text, "/no-", "")) // which names a linter's rule
	}
	text := strings.Join(texts, " ")
	// A failure's message may as well say "not ready", so it takes more than a word.
	denies := hasWord(text, denials) || check.Mentions("should not", "must not")
	return hasWord(text, steadyWords) || check.Mentions("should still") || denies && !followsOwnWork(sleep)
}
