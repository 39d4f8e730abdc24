package rules

import "github.com/flakewarden/flakewarden/scan/internal/syntax"

func timer() *Rule {
	return &Rule{
		ID: "timer", Category: Timing, Summary: "A real timer decides when part of the test runs",
		Fix:    "Trigger the work from the test, or fake the timers",
		Idioms: map[string]string{"go": "use testing/synctest", "javascript": "use useFakeTimers and advance them"},
		check: func(t *syntax.Test, report reporter) {
			if t.Has(syntax.FakeClock) {
				return
			}
			for n := range t.With(syntax.Timer) {
				seconds, known := n.Duration()
				switch {
				case known && seconds == 0, n.Has(syntax.Fail) && !n.Has(syntax.Assert), pacesPolling(n):
				case n.Has(syntax.Assert):
					report(n, Medium, 0.8, "Checks a result when a real timer fires, whether or not the work is done by then.")
				default:
					report(n, Low, 0.5, "Schedules work on a real timer, which races with the rest of the test.")
				}
			}
		},
	}
}

// pacesPolling reports whether a ticker is one arm of a select in a loop.
func pacesPolling(ticker *syntax.Node) bool {
	for use := range ticker.Flow(asReceiver) {
		if use.Enclosing(syntax.Select) != nil && loop(use) != nil {
			return true
		}
	}
	return false
}
