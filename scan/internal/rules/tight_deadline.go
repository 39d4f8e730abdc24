package rules

import "github.com/flakewarden/flakewarden/scan/internal/syntax"

// tightSeconds is the limit under which a busy CI machine's pauses matter.
const tightSeconds = 1.0

func tightDeadline() *Rule {
	return &Rule{
		ID: "tight-deadline", Category: Timing, Summary: "The test gives up after less than a second",
		Fix: "Allow several seconds, which costs nothing when the test passes",
		check: func(t *syntax.Test, report reporter) {
			if t.Has(syntax.FakeClock) {
				return
			}
			expecting := map[*syntax.Node]bool{}
			for n := range t.With(syntax.Deadline | syntax.Poll) {
				if seconds := patience(n); seconds > 0 && seconds < tightSeconds && !meantToExpire(n, expecting) {
					report(n, Medium, 0.7, "Gives up after "+spell(seconds)+", which a busy machine can take to schedule the work.")
				}
			}
		},
	}
}

// patience returns the seconds after which n gives up, or 0. Of a poll's two
// durations that is the longer; with only one known, it might be the interval.
func patience(n *syntax.Node) float64 {
	if !n.Is(syntax.Poll) {
		seconds, _ := n.Duration()
		return seconds
	}
	var known []float64
	for _, arg := range n.Args() {
		if seconds, ok := arg.Seconds(); ok {
			known = append(known, seconds)
		}
	}
	if len(known) != 2 {
		return 0
	}
	return max(known[0], known[1])
}

// meantToExpire remembers in expecting which functions name a time-out error.
func meantToExpire(n *syntax.Node, expecting map[*syntax.Node]bool) bool {
	if arm := n.Enclosing(syntax.Case); arm != nil && arm.Parent.Kind == syntax.Select && arm.Kids[0].Contains(n) {
		return !arm.Has(syntax.Fail)
	}
	check := n.Assertion()
	negated := check != nil && (check.Text == "assertFalse" || n.Parent.Kind == syntax.Not)
	if n.Text == "Never" || n.Text == "Consistently" || negated {
		return true
	}
	fn := body(n)
	if _, known := expecting[fn]; !known {
		expecting[fn] = fn.Mentions("deadlineexceeded", "timeouterror", "timeoutexception", "errtimeout")
	}
	return expectsError(n) || !n.Is(syntax.Poll) && expecting[fn]
}
