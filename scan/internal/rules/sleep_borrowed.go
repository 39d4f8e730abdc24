package rules

import (
	"fmt"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// longestPlace leaves room for the line after a Java file's path.
const longestPlace = 300

// checkBorrowedSleeps reports a sleep in another file at the place that leads to it, once for each test.
func checkBorrowedSleeps(t *syntax.Test, report reporter) {
	seen := map[syntax.Pause]bool{}
	note := func(at *syntax.Node, h *syntax.Helper) {
		if h.Pause == nil || seen[*h.Pause] {
			return
		}
		seen[*h.Pause] = true
		const reason = "Runs %s, which sleeps for %s at %s, too short on a slow machine and wasted on a fast one."
		place := quoteUpTo(longestPlace, fmt.Sprintf("%s:%d", h.Pause.File, h.Pause.Line))
		report(at, Medium, 0.7, fmt.Sprintf(reason, quote(h.Name), spellPause(h.Pause.Seconds), place))
	}
	for _, fixture := range t.Borrowed {
		note(fixture.At, fixture.Helper)
	}
	for n := range t.With(syntax.Outside) {
		if !n.Is(syntax.Sleep|syntax.Poll) && holdsUp(n, nil) {
			note(n, n.Helper())
		}
	}
}

// holdsUp reports whether a sleep at n would make fn, or a test, wait for a fixed time.
func holdsUp(n, fn *syntax.Node) bool {
	if within := callback(n); within != nil && within != fn {
		return false
	}
	l := loop(n)
	return !pacesOther(n) && !n.Within(syntax.Spawn) && (l == nil || !polls(l))
}

// HoldsUp returns a test, for a file of helpers, of whether a sleep at n would be reported
// to the callers of fn. lines holds the source.
func HoldsUp(file *syntax.File, lines []string) func(n, fn *syntax.Node) bool {
	silenced, _ := readSuppressions(nil, file, lines) // Mistakes are reported where a file is scanned for itself.
	return func(n, fn *syntax.Node) bool {
		return holdsUp(n, fn) && !silenced.covers(sleepID, int(n.Line), fn)
	}
}
