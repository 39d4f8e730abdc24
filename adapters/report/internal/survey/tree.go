package survey

import (
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/internal/parse"
)

// tree finds tests in the objects of JSON or the elements of XML, by what formats have
// in common: a node with a name and an outcome, in a place that speaks of tests.
type tree struct {
	add  func(name string, failed bool)
	clue func() // is called at each key that speaks of tests
	open []node
}

type node struct {
	key      string
	name     string
	nameRank int
	outcome  outcome
	// testLike is set if the node is in a place that speaks of tests, and hasTestKey if a key of its own does.
	testLike, hasTestKey bool
	step                 bool // It is a part of a test, and no test itself.
	setUp                bool // It counts as a test only if it failed.
	filled               bool
	holds                outcome // the worst of the tests in it
}

type outcome int

const (
	none outcome = iota
	sound
	failed
)

// The vocabulary is in lower case.
var (
	testKeys    = strings.Fields(`spec specs examples steps assemblies assertions nodeid fulltitle`)
	nameKeys    = strings.Fields(`description name testname test title nodeid fullname fulltitle full_description`)
	outcomeKeys = strings.Fields(`status outcome result state event action type`)
	soundWords  = strings.Fields(`pass passed passing success successful succeeded ok completed expected
		skip skipped pending ignored`)
	failedWords = strings.Fields(`fail failed failing failure error errored broken unexpected timedout timeout aborted
		crashed panicked undefined`)
	failureKeys = strings.Fields(`err error failure failures failedtest`)
	stepKeys    = strings.Fields(`steps kw before after befores afters hooks collectors
		assertions expression namedmeasurement`)
	// caseKeys are tests that passed unless they say otherwise.
	caseKeys = strings.Fields(`testcase failedtest`)
)

// speaksOfTests reports whether a key such as "testCases" or "UnitTest" does, and "latest" does not.
func speaksOfTests(key string) bool {
	lower := strings.ToLower(key)
	return strings.HasPrefix(lower, "test") || strings.Contains(key, "Test") || strings.Contains(lower, "_test") ||
		strings.Contains(lower, "suite") || strings.Contains(lower, "scenario") || slices.Contains(testKeys, lower)
}

func (t *tree) isClue(key string) bool {
	if !speaksOfTests(key) {
		return false
	}
	t.clue()
	return true
}

func (t *tree) enter(key string) error {
	if len(t.open) == parse.MaxDepth {
		return parse.ErrDepth
	}
	n := node{key: strings.ToLower(key), testLike: t.isClue(key)}
	n.step = slices.Contains(stepKeys, n.key)
	if len(t.open) > 0 {
		parent := t.top()
		parent.filled, parent.hasTestKey = true, parent.hasTestKey || n.testLike
		n.testLike, n.step = n.testLike || parent.testLike, n.step || parent.step
	}
	if slices.Contains(caseKeys, n.key) {
		n.outcome = sound
	}
	t.open = append(t.open, n)
	return nil
}

func (t *tree) top() *node { return &t.open[len(t.open)-1] }

// set takes a member, an attribute or a child's text.
func (t *tree) set(key, value string) {
	if len(t.open) == 0 {
		return
	}
	n := t.top()
	n.filled, n.hasTestKey = true, n.hasTestKey || t.isClue(key)
	key = strings.ToLower(key)
	if rank := slices.Index(nameKeys, key) + 1; rank > n.nameRank && value != "" {
		n.name, n.nameRank = value, rank
	}
	word := strings.ToLower(value[:min(len(value), 40)])
	switch {
	case key == "fulltitle": // Mocha's tests have no outcome but their error.
		n.outcome = max(n.outcome, sound)
	case key == "is-config": // TestNG's set-up
		n.setUp = word == "true"
	case key == "success" && (word == "true" || word == "false"):
		n.outcome = max(n.outcome, map[string]outcome{"true": sound, "false": failed}[word])
	case (key == "type" || key == "method") && t.isClue(value): // of an event
		n.testLike = true
	case key == "type" && n.key != "incident", !slices.Contains(outcomeKeys, key): // Qt's incident has its outcome there.
	case slices.Contains(failedWords, word):
		n.outcome = failed
	case slices.Contains(soundWords, word):
		n.outcome = max(n.outcome, sound)
	}
}

// leave ends a node. One with no name gives its outcome to the node around it.
func (t *tree) leave() {
	n := *t.top()
	t.open = t.open[:len(t.open)-1]
	parent := &node{}
	if len(t.open) > 0 {
		parent = t.top()
	}
	if n.filled && slices.Contains(failureKeys, n.key) && (n.outcome != none || parent.outcome != none) {
		n.outcome = failed
	}
	isTest := n.name != "" && !n.step && (n.testLike || n.hasTestKey)
	switch {
	case n.outcome <= n.holds: // It only sums up its tests.
	case n.setUp && n.outcome != failed:
	case isTest, len(t.open) == 0 && n.testLike:
		t.add(n.name, n.outcome == failed)
		n.holds = n.outcome
	case n.name == "" || n.step:
		parent.outcome = max(parent.outcome, n.outcome)
		parent.testLike = parent.testLike || n.testLike && !n.step && len(t.open) == 1
		parent.hasTestKey = parent.hasTestKey || n.testLike
	}
	parent.holds = max(parent.holds, n.holds)
}

// close ends the nodes that a document left open.
func (t *tree) close() {
	for len(t.open) > 0 {
		t.leave()
	}
}
