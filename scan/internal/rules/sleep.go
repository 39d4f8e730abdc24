package rules

import (
	"slices"
	"strings"
	"sync"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// clockTick is the length of sleep that, where a test starts no other work, only makes two timestamps differ.
const clockTick = 0.0101

const sleepID = "sleep"

const guessesLength = ", which is too short on a slow machine and wasted on a fast one."

func sleep() *Rule {
	return &Rule{
		ID: sleepID, Category: Timing, Summary: "A fixed sleep stands in for waiting on a condition",
		Fix: "Wait for the condition itself, with a generous deadline, or fake the clock",
		Idioms: map[string]string{
			"go":         "receive from a channel, or use require.Eventually or testing/synctest",
			"python":     "use Event.wait, or poll until a deadline",
			"java":       "use a CountDownLatch or Awaitility",
			"javascript": "await the event, or use waitFor or fake timers",
		},
		check: checkSleep,
	}
}

func checkSleep(t *syntax.Test, report reporter) {
	faked := t.Has(syntax.FakeClock)
	if !faked {
		checkBorrowedSleeps(t, report)
	}
	inStep := sync.OnceValue(func() []*syntax.Node { return stepsOf(t) })
	inTestOrStep := func(n *syntax.Node) bool {
		return t.Node.Contains(n) || slices.ContainsFunc(inStep(), func(fn *syntax.Node) bool { return fn.Contains(n) })
	}
	for n := range t.With(syntax.Sleep) {
		seconds, known := n.Duration()
		if known && seconds == 0 || faked && !n.Is(syntax.Remote) || pacesOther(n) {
			continue
		}
		sleeps := "Sleeps for " + spellPause(seconds)
		switch l := loop(n); {
		case l != nil && polls(l):
			if !bounded(l) && !t.Has(syntax.Deadline) {
				report(n, Low, 0.6, "Polls with no deadline of its own, so a missed condition hangs the test.")
			}
		case !inline(n) || n.Parent.Kind == syntax.Member && !n.Is(syntax.Queued) || !inTestOrStep(n):
			report(n, Low, 0.5, sleeps+" in a callback, so the order of events depends on the machine's speed.")
		case (agesSomething(t, n) || known && seconds <= clockTick && !t.Has(syntax.Spawn)) && !followsOwnWork(n):
			report(n, Medium, 0.7, sleeps+", so the outcome depends on how much really happens in that time.")
		case l != nil || t.InCleanup(n):
			report(n, Medium, 0.7, sleeps+guessesLength)
		default:
			reportBySequel(t, n, sleeps, report)
		}
	}
}

func reportBySequel(t *syntax.Test, n *syntax.Node, sleeps string, report reporter) {
	switch sequelOf(t, n) {
	case checksResult:
		report(n, Critical, 0.9, sleeps+" and then checks a result, which a slow machine may not have reached.")
	case retries:
		report(n, Medium, 0.7, sleeps+" before a check that does its own waiting.")
	case checksSteady:
		report(n, Medium, 0.7, sleeps+" before a check, so what that proves depends on how much happens in that time.")
	case goesOn:
		report(n, Medium, 0.7, sleeps+guessesLength)
	}
}

// spellPause takes 0 for a length that is not known.
func spellPause(seconds float64) string {
	if seconds == 0 {
		return "a fixed time"
	}
	return spell(seconds)
}

// pacesOther reports whether a sleep is a part of another wait.
func pacesOther(sleep *syntax.Node) bool {
	for p := range sleep.Ancestors() {
		// An earlier link of a chain is under the later ones, and is no part of them.
		if p.Is(syntax.Poll|syntax.Sleep) && (!p.Is(syntax.Queued) || !p.Kids[0].Contains(sleep)) {
			return true
		}
	}
	return racesWork(sleep)
}

// racesWork reports whether a sleep is the time limit in a Promise.race.
func racesWork(sleep *syntax.Node) bool {
	list := sleep.Enclosing(syntax.Collection)
	return list != nil && list.Parent.Path == "Promise.race"
}

// polls reports whether a loop runs until a condition holds.
func polls(l *syntax.Node) bool {
	compares := func(k *syntax.Node) bool { return k.Kind == syntax.Binary && strings.ContainsAny(k.Text, "<>") }
	counts := l.Text == "for" && slices.ContainsFunc(l.Kids, compares)
	conditional := l.Kind == syntax.Loop && len(l.Kids) > 1 && !counts
	return conditional || slices.ContainsFunc(l.All(), func(k *syntax.Node) bool {
		leaves := k.Kind == syntax.Exit || k.Kind == syntax.Return && !k.Is(syntax.Fail)
		return leaves && l.Enclosing(syntax.Func) == k.Enclosing(syntax.Func)
	})
}

func bounded(l *syntax.Node) bool {
	const limits = syntax.Clock | syntax.Stopwatch | syntax.Since | syntax.Deadline |
		syntax.Assert | syntax.Fail | syntax.Write
	return l.Kind == syntax.Each || l.Text == "for" || l.Has(limits) || l.HasKind(syntax.Select) ||
		l.Mentions("deadline", "timeout", "time")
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

// agesSomething reports whether the words around a sleep suggest that it waits for the clock, and not for other work.
func agesSomething(t *syntax.Test, sleep *syntax.Node) bool {
	const nodes, lines = 150, 3
	texts := []string{t.Name}
	for _, k := range sleep.Around(body(sleep), nodes) {
		if k.Kind != syntax.Name || k.Text != "window" || k.Var != nil { // A browser's is no span of time.
			texts = append(texts, k.Text)
		}
	}
	for _, comment := range t.File.CommentsOn(sleep.Line-lines, sleep.Line+lines) {
		texts = append(texts, comment.Text)
	}
	text := strings.ToLower(strings.Join(texts, " "))
	text = strings.NewReplacer("settl", "", "little", "", "bottl", "").Replace(text) // which are no TTL
	words := []string{
		"expir", "ttl", "stale", "timestamp", "mtime", "window", "idle", "cooldown",
		"deadline", "to pass", "lifetime", "refill", "debounc", "throttl",
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return strings.Contains(text, word)
	})
}
