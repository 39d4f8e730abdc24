package rules

import (
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// expectation is what a check asks for, whichever library it is written with.
type expectation struct {
	// operands holds the value that is checked, and the one that it is compared with, if any.
	operands []*syntax.Node
	// words spell the relation: "to be null", "equal", "less".
	words   []string
	negated bool
}

// expectationOf reads an assertion, or an If that fails the test.
func expectationOf(check *syntax.Node) expectation {
	switch {
	case check.Kind == syntax.If:
		return condition(check.Kids[0], true)
	case check.Kind == syntax.Other && len(check.Kids) > 0: // an assert statement
		return condition(check.Kids[0], false)
	}
	e := matcher(check)
	if len(e.operands) == 0 {
		return e
	}
	if e.says("true false ok truthy falsy") || check.Text == "assert" {
		return condition(e.operands[0], e.negated != e.says("false falsy"))
	}
	if last := e.operands[len(e.operands)-1]; len(e.operands) > 1 && among("true True false False", last.Text) {
		return condition(e.operands[0], e.negated != isNothing(last))
	}
	return e
}

// condition reads an expression that has to be true or, if negated, false.
func condition(n *syntax.Node, negated bool) expectation {
	switch {
	case n.Kind == syntax.Not && len(n.Kids) > 0:
		return condition(n.Kids[0], !negated)
	case n.Kind != syntax.Binary:
		return expectation{[]*syntax.Node{n}, wordsOf(n.Text), negated}
	}
	e := expectation{operands: n.Kids, negated: negated}
	switch n.Text {
	case "&&", "||":
		return condition(n.Kids[0], negated)
	case "==", "is":
		e.words = []string{"equal"}
	case "!=", "is not":
		e.words, e.negated = []string{"equal"}, !negated
	case "not in":
		e.negated = !negated
	case "<", "<=", ">", ">=":
		e.words = []string{"greater"}
		if isLiteral(n.Kids[0]) != strings.HasPrefix(n.Text, "<") {
			e.words = []string{"less"}
		}
	}
	return e
}

// matcher reads a chain such as expect(x).not.toBe(y), Expect(x).To(Equal(y)) or assertEquals(y, x).
func matcher(check *syntax.Node) expectation {
	var e expectation
	if strings.HasPrefix(check.Text, "assert_") && check.Receiver() != nil { // a mock that checks itself
		e.words, e.operands = wordsOf(check.Text), slices.Concat([]*syntax.Node{check.Receiver()}, check.Args())
	} else {
		e.read(check)
	}
	e.operands = e.operands[:min(2, len(e.operands))] // the rest make up a message
	e.negated = e.says("not no never")
	if len(e.operands) == 2 && isLiteral(e.operands[0]) && e.says("less") { // Less(0, n) sets a lower bound.
		e.words = []string{"greater"}
	}
	return e
}

func (e *expectation) read(link *syntax.Node) {
	if link.Kind == syntax.Member && link.Text == "should" && link.Is(syntax.Assert) {
		e.operands = append(e.operands, link.Kids[0])
		return
	}
	if link.Kind == syntax.Member || link.Kind == syntax.Call {
		e.read(link.Kids[0])
	}
	if link.Kind != syntax.Call {
		e.words = append(e.words, wordsOf(link.Text)...)
		return
	}
	takesMatcher := among("To ToNot NotTo Should ShouldNot", link.Text)
	for _, arg := range link.Args() {
		switch {
		case arg.Kind == syntax.Call && (takesMatcher || among("never is not nullValue equalTo", arg.Text)):
			e.read(arg)
		case !strings.HasPrefix(arg.Path, "testing.") && arg.Text != "T":
			e.operands = append(e.operands, arg)
		}
	}
}

// says reports whether the relation has one of the words in a list.
func (e expectation) says(list string) bool {
	return slices.ContainsFunc(e.words, func(word string) bool { return among(list, word) })
}

// subject returns the operand that reads the state under test, or nil.
func (e expectation) subject() *syntax.Node {
	var subject *syntax.Node
	for _, n := range e.operands {
		if !isLiteral(n) && (subject == nil || len(n.All()) > len(subject.All())) {
			subject = n
		}
	}
	return subject
}

// wantsNothing reports whether e holds before any work is done: a value is absent, false, zero or under a limit.
func (e expectation) wantsNothing() bool {
	switch subject := e.subject(); {
	case subject != nil && emptiesWithWork(subject):
		return false
	case e.says("less below most"):
		return !e.negated
	case e.says("greater above least with"):
		return e.negated
	case e.says("null nil none undefined empty zero") || slices.ContainsFunc(e.operands, isNothing):
		return !e.negated
	}
	differs := e.says("equal equals same be") && len(e.operands) > 1
	return e.negated && !differs
}

// emptiesWithWork reports whether a value is one that is nothing only once work is done.
func emptiesWithWork(n *syntax.Node) bool {
	n = n.Resolve()
	return n.Path == "cmp.Diff" || n.Text == "getCount" && (n.Mentions("latch") || strings.Contains(n.Path, "Latch"))
}

// isAboutError reports whether e asks only whether a call failed.
func (e expectation) isAboutError() bool {
	isError := func(n *syntax.Node) bool {
		words := wordsOf(n.Text)
		return n.Kind != syntax.String && len(words) > 0 && among("err error", words[len(words)-1])
	}
	if e.says("error err occurred succeed panics throw throws thrown raises rejects") {
		return true
	}
	return slices.ContainsFunc(e.operands, isError) && (e.says("nil") || slices.ContainsFunc(e.operands, isNothing))
}

// repeats reports whether e asks the same as an earlier check of its subject.
func (e expectation) repeats(earlier expectation) bool {
	if e.negated != earlier.negated || !slices.Equal(e.words, earlier.words) {
		return false
	}
	return slices.EqualFunc(e.operands, earlier.operands, alike)
}

func isLiteral(n *syntax.Node) bool {
	return n.Kind == syntax.Number || n.Kind == syntax.String || n.Kind == syntax.Collection ||
		isNothing(n) || among("true True", n.Text)
}

func isNothing(n *syntax.Node) bool {
	switch n.Kind {
	case syntax.String:
		return n.Text == "" && len(n.Kids) == 0
	case syntax.Collection:
		return len(n.Kids) == 0
	case syntax.Call:
		if len(n.Args()) == 0 {
			return n.Receiver() == nil && among("set list dict", n.Text) || strings.HasPrefix(n.Text, "empty")
		}
		return among("int int32 int64 uint uint32 uint64 float64", n.Text) && isNothing(n.Last())
	}
	return among("0 0L 0.0 false False nil null None undefined", n.Text)
}

// alike reports whether two pieces of source are spelt the same.
func alike(a, b *syntax.Node) bool {
	return a != nil && b != nil && slices.EqualFunc(a.All(), b.All(), func(x, y *syntax.Node) bool {
		return x.Kind == y.Kind && x.Text == y.Text
	})
}
