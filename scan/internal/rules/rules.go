// Package rules finds flaky patterns in the language-neutral tree. Each rule
// is a value in a file of its own, listed in All.
package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// The severities.
const (
	Low      = "low"
	Medium   = "medium"
	Critical = "critical"
)

// The categories.
const (
	Timing      = "timing"
	State       = "state"
	Network     = "network"
	Concurrency = "concurrency"
	Complexity  = "complexity"
)

// Rule is one pattern.
type Rule struct {
	ID, Category, Summary string
	// Fix says what to do, and Idioms how each language does it.
	Fix    string
	Idioms map[string]string
	check  func(t *syntax.Test, report reporter)
}

type reporter func(at *syntax.Node, severity string, confidence float64, reason string)

// All returns every rule.
func All() []*Rule {
	return []*Rule{
		sleep(), wallClock(), timer(), tightDeadline(), elapsedTime(),
		globalState(), environment(), workingDirectory(), random(), unordered(), floatEquality(), fixedPath(), unclosed(),
		network(), fixedPort(),
		unawaited(), parallelState(), earlyDefer(), goroutineFatal(),
		racyWait(), singleRead(), retriedAction(), staleElement(),
		complexity(),
	}
}

// FixIn returns the fix for a language.
func (r *Rule) FixIn(language string) string {
	if idiom := r.Idioms[language]; idiom != "" {
		return r.Fix + ": " + idiom + "."
	}
	return r.Fix + "."
}

// Hit is a rule's match in one test's reach.
type Hit struct {
	Rule       *Rule
	Line       int
	Severity   string
	Confidence float64
	Reason     string
}

// Check returns a test's hits, one for each rule and line.
func Check(rules []*Rule, t *syntax.Test) []Hit {
	var hits []Hit
	for _, rule := range rules {
		seen := map[int32]bool{}
		rule.check(t, func(at *syntax.Node, severity string, confidence float64, reason string) {
			if !seen[at.Line] {
				seen[at.Line] = true
				hits = append(hits, Hit{rule, int(at.Line), severity, confidence, reason})
			}
		})
	}
	return hits
}

// Finding is a hit, with the tests that share it.
type Finding struct {
	Hit
	Tests []*syntax.Test
}

// Merge joins the hits of each of a file's tests into findings, ordered by line.
func Merge(tests []*syntax.Test, hits [][]Hit) []Finding {
	type place struct {
		rule *Rule
		line int
	}
	var findings []Finding
	index := map[place]int{}
	for i, t := range tests {
		for _, hit := range hits[i] {
			at, ok := index[place{hit.Rule, hit.Line}]
			if !ok {
				at = len(findings)
				index[place{hit.Rule, hit.Line}] = at
				findings = append(findings, Finding{})
			}
			f := &findings[at]
			if f.Tests = append(f.Tests, t); hit.Weight() > f.Weight() {
				f.Hit = hit
			}
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(a.Line, b.Line) })
	return findings
}

// Weight orders hits by severity and then confidence.
func (h Hit) Weight() float64 {
	switch h.Severity {
	case Critical:
		return 3 + h.Confidence
	case Medium:
		return 1 + h.Confidence
	}
	return h.Confidence
}

// spell writes a duration for people.
func spell(seconds float64) string {
	return time.Duration(seconds * float64(time.Second)).Round(time.Nanosecond).String()
}

// quote writes a piece of untrusted source in a reason.
func quote(source string) string { return quoteUpTo(80, source) }

func quoteUpTo(runes int, source string) string {
	return fmt.Sprintf("%.*q", runes, redact.Secrets(source))
}

// inline reports whether n runs in step with its test, and not in a callback that may run at any time.
func inline(n *syntax.Node) bool { return callback(n) == nil }

// callback returns the innermost function around n that something else decides when to run, or nil.
func callback(n *syntax.Node) *syntax.Node {
	for fn := range n.Ancestors() {
		switch {
		case fn.Kind != syntax.Func, wrapsSleep(fn) && n.Is(syntax.Sleep):
		case fn.Parent.Is(syntax.Queued) && !fn.Parent.Is(syntax.Repeat|syntax.MockNet):
		case fn.Parent.Is(syntax.Subtest | syntax.Hook), declared(fn), fn.Parent.IsTest && fn.Parent.Kind == syntax.Call:
			return nil
		default:
			return fn
		}
	}
	return nil
}

// declared reports whether fn is a function or method of the file or of a group of tests, and not of another function.
func declared(fn *syntax.Node) bool {
	outer := fn.Enclosing(syntax.Func)
	named := fn.Text != "" || fn.Parent.Kind == syntax.Declare
	return named && (outer == nil || outer.Parent.Is(syntax.Group))
}

// body returns the function whose statements n is one of.
func body(n *syntax.Node) *syntax.Node {
	for fn := range n.Ancestors() {
		if fn.Kind == syntax.Func && fn.Parent.Path != "Promise" && (!wrapsSleep(fn) || !n.Is(syntax.Sleep)) {
			return fn
		}
	}
	return n
}

// loop returns the innermost loop around n in the same function, or nil.
func loop(n *syntax.Node) *syntax.Node {
	if l := n.Enclosing(syntax.Loop, syntax.Each); l != nil && body(n).Contains(l) {
		return l
	}
	return nil
}

// expectsError reports whether n is meant to fail.
func expectsError(n *syntax.Node) bool {
	for p := range n.Ancestors() {
		if p.Is(syntax.Raises) || p.Kind == syntax.Member && p.Text == "rejects" ||
			p.Kind == syntax.With && p.Kids[0].Has(syntax.Raises) {
			return true
		}
	}
	return false
}

// asReceiver lets a value flow through a chain of methods on it.
func asReceiver(parent, operand *syntax.Node) bool {
	return parent.Kind == syntax.Await ||
		(parent.Kind == syntax.Member || parent.Kind == syntax.Call) && parent.Kids[0] == operand
}

// functionOf returns the function that n is or names, or nil.
func functionOf(n *syntax.Node) *syntax.Node {
	if n.Kind == syntax.Name && n.Var != nil && n.Var.Value != nil {
		n = n.Var.Value
	}
	if n.Kind != syntax.Func {
		return nil
	}
	return n
}

// borrows reports whether n calls a helper of another file that plays any of the roles.
func borrows(n *syntax.Node, roles syntax.Role) bool {
	return n.Is(syntax.Outside) && n.Helper().Roles&roles != 0
}

// chainEnd returns the last link of the chain of methods that n starts or is in.
func chainEnd(n *syntax.Node) *syntax.Node {
	for asReceiver(n.Parent, n) && n.Parent.Kind != syntax.Await {
		n = n.Parent
	}
	return n
}

// chained returns the call that is made on n's result, or nil.
func chained(n *syntax.Node) *syntax.Node {
	if call := n.Parent.Parent; call != nil && call.Receiver() == n {
		return call
	}
	return nil
}

// neighbour returns the statement so many places after the one that n is in, or nil.
func neighbour(n *syntax.Node, places int) *syntax.Node {
	for ; n.Parent != nil && n.Kind != syntax.Func; n = n.Parent {
		if block := n.Parent; block.Kind == syntax.Block {
			if i := slices.Index(block.Kids, n) + places; i >= 0 && i < len(block.Kids) {
				return block.Kids[i]
			}
			break
		}
	}
	return nil
}

// comparison returns the exact comparison that n is an operand of, if the test's outcome rests on it.
func comparison(n *syntax.Node) *syntax.Node {
	for p := range n.Ancestors() {
		switch {
		case p.Is(syntax.Loose | syntax.Sort), p.Kind == syntax.Func, p.Kind == syntax.Block, p.Kind == syntax.Index:
			return nil
		case p.Is(syntax.Equal) && (p.Is(syntax.Assert) || p.Assertion() != nil || p.Path == "cmp.Diff"):
			return p
		case p.Kind == syntax.Call && !p.Is(syntax.Assert|syntax.Sequence):
			return nil
		}
	}
	return nil
}
