package features

import (
	"math/bits"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// tally counts what is in a piece of code.
type tally struct {
	roles, topics [32]float64

	nodes, calls, statements, loops, openLoops, closures, handlers, inequalities, literals, sleepSeconds float64
	// outside counts mentions of variables that outlive the code, and addresses the strings that look like files or URLs.
	outside, addresses                           float64
	waits, durations, callbackChecks, lateChecks float64
	// largest is the largest number written, and waitRate one over the shortest wait in seconds.
	largest, waitRate float64

	// The rest is read only of a test's own code, so add leaves it out.
	longestWait, timingNames float64
	names                    []*name // Each one once.
	stringTopics             topicSet
}

// name is what is known of one spelling in a file.
type name struct {
	topics topicSet
	// tests counts the tests that mention it.
	tests float64
	// lastIn is the latest tally to list it.
	lastIn *tally
}

func (t *tally) add(other *tally) {
	for i := range t.roles {
		t.roles[i] += other.roles[i]
		t.topics[i] += other.topics[i]
	}
	t.nodes += other.nodes
	t.calls += other.calls
	t.statements += other.statements
	t.loops += other.loops
	t.openLoops += other.openLoops
	t.closures += other.closures
	t.handlers += other.handlers
	t.inequalities += other.inequalities
	t.literals += other.literals
	t.outside += other.outside
	t.addresses += other.addresses
	t.sleepSeconds += other.sleepSeconds
	t.largest, t.waitRate = max(t.largest, other.largest), max(t.waitRate, other.waitRate)
}

// counter tallies one file. Tests share helpers and repeat names, so it remembers both.
type counter struct {
	*Extractor
	tallies map[*syntax.Node]*tally
	names   map[string]*name
}

func (c *counter) tally(root *syntax.Node) *tally {
	if t := c.tallies[root]; t != nil {
		return t
	}
	t := &tally{nodes: float64(len(root.All()))}
	for _, n := range root.All()[1:] {
		c.countKind(t, n)
		t.outside += flag(n.Kind == syntax.Name && isOutside(n, root))
		if n.Roles != 0 {
			c.countRoles(t, n, root)
		}
	}
	c.tallies[root] = t
	return t
}

const (
	// ceiling keeps absurd constants finite as float32, and in JSON.
	ceiling = 1e9
	// longString is the length from which a string is taken for data, and not read.
	longString = 200
)

func (c *counter) countKind(t *tally, n *syntax.Node) {
	switch n.Kind {
	case syntax.Name, syntax.Member, syntax.Pair, syntax.Param:
		t.durations += flag(n.Kind == syntax.Member && n.File().Language.Units[n.Text] != 0)
		c.countName(t, n.Text)
	case syntax.Call:
		t.calls++
	case syntax.Statement:
		t.statements += flag(len(n.Kids) > 0 && !n.Kids[0].Is(syntax.Assert|syntax.Fail))
	case syntax.Loop, syntax.Each:
		t.loops++
		t.openLoops += flag(n.Kind == syntax.Loop && n.Text != "for")
	case syntax.Func:
		t.closures++
	case syntax.Catch, syntax.Deferred, syntax.With:
		t.handlers++
	case syntax.Binary:
		inequality := n.Text == "<" || n.Text == ">" || n.Text == "<=" || n.Text == ">="
		t.inequalities += flag(inequality && n.Parent.Kind != syntax.Loop)
	case syntax.Number:
		if value, ok := n.Number(); ok {
			t.largest = max(t.largest, min(value, ceiling))
		}
		t.literals++
	case syntax.String:
		t.literals++
		if len(n.Text) < longString {
			t.addresses += flag(looksLikeAddress(n.Text))
			t.stringTopics |= c.lexicon.topicsOf(n.Text)
		}
	}
}

func (c *counter) countName(t *tally, text string) {
	known := c.names[text]
	if known == nil {
		known = &name{topics: c.lexicon.topicsOf(text)}
		c.names[text] = known
	}
	if known.lastIn != t {
		known.lastIn = t
		t.names = append(t.names, known)
	}
	t.timingNames += flag(known.topics&timing != 0)
	for set := known.topics; set != 0; set &= set - 1 {
		t.topics[bits.TrailingZeros32(uint32(set))]++
	}
}

func (c *counter) countRoles(t *tally, n, root *syntax.Node) {
	for i, kind := range c.counted {
		t.roles[i] += flag(n.Is(kind.roles))
	}
	const waiting = syntax.Sleep | syntax.Timer | syntax.Deadline | syntax.Poll |
		syntax.Spawn | syntax.Join | syntax.Signal
	t.waits += flag(n.Is(waiting))
	if n.Is(syntax.Assert | syntax.Fail) {
		fn := n.Enclosing(syntax.Func)
		t.callbackChecks += flag(fn != nil && fn != root && fn.Parent != root && !fn.Parent.Is(syntax.Subtest))
		t.lateChecks += flag(t.waits > 0)
	}
	if n.Is(syntax.Sleep | syntax.Timer | syntax.Deadline | syntax.Poll) {
		if seconds, ok := n.Duration(); ok && seconds > 0 {
			t.waitRate = max(t.waitRate, min(1/seconds, ceiling))
			t.longestWait = max(t.longestWait, min(seconds, ceiling))
			t.sleepSeconds += flag(n.Is(syntax.Sleep)) * min(seconds, ceiling)
		}
	}
}

// isOutside reports whether a name is a field, a global or the like: a value that code uses and does not declare.
func isOutside(name, code *syntax.Node) bool {
	if name.Parent.Kind == syntax.Call && name.Parent.Kids[0] == name {
		return false
	}
	if v := name.Var; v != nil {
		return !code.Contains(v.Decl) && v.Decl.Kind != syntax.Import
	}
	switch name.Text {
	case "", "_", "nil", "null", "None", "undefined", "true", "True", "false", "False":
		return false
	}
	return !isCapital(name.Text[0]) || name.Parent.Kind != syntax.Member
}

func looksLikeAddress(text string) bool {
	dot := strings.LastIndexByte(text, '.')
	extension := dot > 0 && len(text)-dot > 2 && len(text)-dot < 8 && isLetter(text[dot+1])
	return !strings.Contains(text, " ") && (extension || strings.Contains(text, "/"))
}
