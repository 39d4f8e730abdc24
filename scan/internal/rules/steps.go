package rules

import (
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// actionVerbs start the names of calls that do something, where others only read.
const actionVerbs = "set put add insert create new write send publish submit enqueue push exec execute run do " +
	"start connect dial acquire borrow lock try allow update remove delete cancel close stop shutdown kill"

// isCheck reports whether n is a whole assertion, or an If that fails the test.
func isCheck(n *syntax.Node) bool {
	if n.Kind == syntax.If && len(n.Kids) > 1 {
		return fails(n.Kids[1]) || slices.ContainsFunc(n.Kids[1].Kids, fails)
	}
	if asReceiver(n.Parent, n) && n.Parent.Kind != syntax.Await {
		return false
	}
	if callsChecker(n) {
		return true
	}
	// The chain may end in a property, as Chai's does, or in a mock's method, as Mockito's does.
	for !n.Is(syntax.Assert) && (n.Kind == syntax.Member || n.Kind == syntax.Call) {
		n = n.Kids[0]
	}
	return n.Is(syntax.Assert)
}

// callsChecker reports whether n calls a helper that is named for checking, and that does so without waiting.
func callsChecker(n *syntax.Node) bool {
	var roles syntax.Role
	if n.Is(syntax.Outside) {
		roles = n.Helper().Roles
	} else if fn := n.Callee(); fn != nil {
		for _, k := range fn.All() {
			roles |= k.Roles
		}
	}
	if roles&(syntax.Assert|syntax.Fail) == 0 || roles&(syntax.Sleep|syntax.Poll|syntax.Join|syntax.Deadline) != 0 {
		return false
	}
	words := wordsOf(n.Text)
	return len(words) > 0 && among("assert expect require verify check", words[0])
}

// bare returns what a statement evaluates or awaits.
func bare(step *syntax.Node) *syntax.Node {
	for len(step.Kids) > 0 && (step.Kind == syntax.Statement || step.Kind == syntax.Await) {
		step = step.Last()
	}
	return step
}

// isAside reports whether a statement only writes to a log, or guards a reading with a lock.
func isAside(n *syntax.Node) bool {
	if n.Kind != syntax.Statement && n.Kind != syntax.Deferred || n.Last().Kind != syntax.Call {
		return false
	}
	call := n.Last()
	name := strings.ToLower(call.Text)
	if r := call.Receiver(); r != nil && among("log logger logging console", strings.ToLower(r.Text)) {
		return among("log trace debug info warn warning print printf println", name)
	}
	guards := among("lock rlock unlock runlock", name) && len(call.Args()) == 0
	return guards || among("print printf println", name) || isTesting(call) && among("log logf", name)
}

func fails(statement *syntax.Node) bool {
	return statement.Is(syntax.Fail) || statement.Kind == syntax.Statement && statement.Last().Is(syntax.Fail)
}

// checkedPart leaves out what an If does once it has failed.
func checkedPart(check *syntax.Node) *syntax.Node {
	if check.Kind == syntax.If {
		return check.Kids[0]
	}
	return check
}

// isAction reports whether n is a call that is named for doing something.
func isAction(n *syntax.Node) bool {
	if n.Kind != syntax.Call || n.Is(syntax.Assert) {
		return false
	}
	words := wordsOf(n.Text)
	return len(words) > 0 && among(actionVerbs, words[0]) && !among("count calls", words[len(words)-1])
}

// acts reports whether a check is of an action's outcome. A plain function, such as set(), only builds a value.
func acts(check *syntax.Node) bool {
	return slices.ContainsFunc(checkedPart(check).All(), func(k *syntax.Node) bool {
		return k != check && k.Receiver() != nil && isAction(k)
	})
}

// isWait reports whether n blocks, or tries again, until something happens.
func isWait(n *syntax.Node) bool {
	switch {
	case n.Kind == syntax.Await: // of a channel or of work that is under way, and not of a reading
		return n.Last().Kind != syntax.Call || n.File().Language.Name == "go"
	case n.Kind != syntax.Call, n.Is(syntax.Timer):
		return false
	case n.Is(syntax.Poll | syntax.Repeat | syntax.Event), n.Is(syntax.Assert) && n.Is(syntax.Remote):
		return true
	case n.Is(syntax.Join) && n.Text != "result", n.Text == "timeout":
		return true
	}
	return hasWord(n.Text, "wait await until eventually recv take") || slices.ContainsFunc(n.Args(), isTimeLimit)
}

func isTimeLimit(arg *syntax.Node) bool {
	return arg.Kind == syntax.Pair && arg.Text == "timeout" || arg.Kind == syntax.Member && arg.Root().Text == "TimeUnit"
}

// waits reports whether a check does its own waiting.
func waits(check *syntax.Node) bool { return slices.ContainsFunc(checkedPart(check).All(), isWait) }
