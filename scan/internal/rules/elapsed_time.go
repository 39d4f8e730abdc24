package rules

import (
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

func elapsedTime() *Rule {
	return &Rule{
		ID: "elapsed-time", Category: Timing, Summary: "An assertion bounds how long something took",
		Fix: "Assert on what happened and in which order, fake the clock, or move the measurement to a benchmark",
		check: func(t *syntax.Test, report reporter) {
			if t.Has(syntax.FakeClock) {
				return
			}
			for n := range t.With(syntax.Clock | syntax.Stopwatch | syntax.Since) {
				for reading := range n.Flow(asReceiver) {
					if interval := intervalOf(reading); interval != nil {
						checkInterval(interval, report)
					}
				}
			}
		},
	}
}

func checkInterval(interval *syntax.Node, report reporter) {
	for use := range interval.Flow(arithmetic) {
		check := use.Assertion()
		if l := loop(use); check == nil || l != nil && polls(l) {
			continue // no assertion, or the deadline of a polling loop
		}
		switch upper, ok := boundOn(use, check); {
		case ok && upper:
			report(use, Critical, 0.9, "Fails if the code takes too long, which on a busy machine any code can.")
		case ok:
			report(use, Low, 0.6, "Fails if the code is too quick, which rounding or a clock adjustment can make it seem.")
		}
	}
}

func arithmetic(parent, operand *syntax.Node) bool {
	return parent.Kind == syntax.Binary && strings.Contains("+-*/", parent.Text) || asReceiver(parent, operand)
}

// intervalOf returns the expression that measures time up to a reading of the clock, or nil.
func intervalOf(reading *syntax.Node) *syntax.Node {
	for n := reading; n.Parent != nil; n = n.Parent {
		if measures(n) {
			return n
		}
		if !arithmetic(n.Parent, n) && n.Parent.Text != "between" {
			break
		}
	}
	return nil
}

// measures reports whether n is the difference of two readings of the clock.
func measures(n *syntax.Node) bool {
	switch {
	case n.Is(syntax.Since):
		return len(n.Args()) == 0 || isReading(n.Last())
	case n.Kind == syntax.Binary && n.Text == "-":
		return isReading(n.Kids[0]) && isReading(n.Kids[1])
	case n.Text == "Sub" && n.Receiver() != nil:
		return isReading(n.Receiver()) && isReading(n.Last())
	case n.Text == "between" && len(n.Args()) == 2:
		return isReading(n.Kids[1]) && isReading(n.Kids[2])
	}
	return false
}

func isReading(n *syntax.Node) bool {
	if n.Kind == syntax.Name && n.Var != nil && n.Var.Value != nil {
		n = n.Var.Value
	}
	if len(n.Args()) == 0 && n.Receiver() != nil && n.Receiver().Kind == syntax.Call {
		n = n.Receiver() // new Date().getTime()
	}
	return n.Is(syntax.Clock | syntax.Stopwatch)
}

// boundOn says whether a check needs the value to be small, if it bounds it at all.
func boundOn(value, check *syntax.Node) (upper, ok bool) {
	negated := check.Kind == syntax.If || strings.HasSuffix(check.Text, "False")
	for p := range value.Ancestors() {
		switch {
		case p.Kind == syntax.Binary && slices.Contains([]string{"<", "<=", ">", ">="}, p.Text):
			upper, ok = (p.Text[0] == '<') == p.Kids[0].Contains(value), true
		case p.Kind == syntax.Not, p.Kind == syntax.Member && p.Text == "not":
			negated = !negated
		case p.Kind == syntax.Call && !ok:
			upper, ok = boundByName(p, value)
		}
		if p == check {
			break
		}
	}
	return upper != negated, ok
}

func boundByName(call, value *syntax.Node) (upper, ok bool) {
	name := strings.ToLower(call.Text)
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(name, w) })
	}
	// The value is the subject if it is in expect(...), or the first argument but for Go's t.
	subject, args := call.Kids[0].Contains(value), call.Args()
	if len(args) > 2 && strings.HasPrefix(args[0].Path, "testing.") {
		args = args[1:]
	}
	if !subject && len(args) > 0 {
		subject = args[0].Contains(value)
		if len(args) < 2 || !subject && !args[1].Contains(value) {
			return false, false
		}
	}
	switch {
	case has("less", "below", "most") && !has("almost") || name == "lt" || name == "lte":
		return subject, true
	case has("greater", "above", "least") || name == "gt" || name == "gte":
		return !subject, true
	}
	return true, has("delta", "closeto", "within", "almost", "between", "epsilon")
}
