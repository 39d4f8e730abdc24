package rules

import (
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

func wallClock() *Rule {
	return &Rule{
		ID: "wall-clock", Category: Timing, Summary: "The test reads the real date or time",
		Fix: "Use a fixed time, or give the code a clock that the test controls",
		Idioms: map[string]string{
			"go": "use time.Date or testing/synctest", "python": "use freezegun or time-machine",
			"java": "pass Clock.fixed", "javascript": "use fake timers with setSystemTime",
		},
		check: checkWallClock,
	}
}

func checkWallClock(t *syntax.Test, report reporter) {
	if t.Has(syntax.FakeClock | syntax.FixedDate) {
		return
	}
	noted := map[*syntax.Node]bool{}
	for n := range t.With(syntax.Clock) {
		asserted, timing, calendar := clockUses(n)
		switch {
		case timing:
		case calendar:
			report(n, Medium, 0.7, "Uses a part of today's date or time, which changes at midnight and with the time zone.")
		case asserted && !noted[body(n)]:
			noted[body(n)] = true
			report(n, Medium, 0.6, "An assertion depends on the real time, which moves on while the test runs.")
		case !noted[body(n)]:
			noted[body(n)] = true
			report(n, Low, 0.4, "Reads the real time, so each run has different input.")
		}
	}
}

// clockUses says whether a reading reaches an assertion, serves as a stopwatch, deadline or seed, or is taken apart.
func clockUses(n *syntax.Node) (asserted, timing, calendar bool) {
	parts := []string{
		"weekday", "isoweekday", "hour", "hours", "day", "month", "year", "fullyear", "dayofweek", "dayofmonth",
	}
	for use := range n.Flow(func(parent, operand *syntax.Node) bool {
		return parent.Kind == syntax.Binary || asReceiver(parent, operand)
	}) {
		for p := range use.Ancestors() {
			if p.Kind == syntax.Block || p.Kind == syntax.Func {
				break
			}
			inCondition := p.Kind == syntax.Loop ||
				p.Kind == syntax.If && loop(p) != nil ||
				p.Is(syntax.Assert) && loop(p) != nil && polls(loop(p))
			timing = timing || inCondition || p.Is(syntax.Since|syntax.Deadline|syntax.Seed) || measures(p)
			if !calendar && p.Kind == syntax.Member && p == use.Parent {
				calendar = slices.Contains(parts, strings.TrimPrefix(strings.ToLower(p.Text), "get"))
			}
		}
		asserted = asserted || comparison(use) != nil
	}
	return asserted, timing, calendar
}
