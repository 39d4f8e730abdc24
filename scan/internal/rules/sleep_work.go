package rules

import "github.com/flakewarden/flakewarden/scan/internal/syntax"

// followsOwnWork reports whether the test is seen to start a goroutine, a thread, a timer or a promise, and then
// to sleep with nothing but checks in between. What such a sleep is for needs no guessing from the words around it.
func followsOwnWork(sleep *syntax.Node) bool {
	for step := neighbour(placeOf(sleep), -1); step != nil; step = neighbour(step, -1) {
		if startsWork(step) {
			return true
		}
		if check := bare(step); !isAside(step) && (!isCheck(check) || waits(check)) {
			return false
		}
	}
	return false
}

// startsWork reports whether a statement leaves work running.
func startsWork(step *syntax.Node) bool {
	var roles syntax.Role
	for _, k := range step.All() {
		if k.Roles != 0 && body(k) == body(step) {
			roles |= k.Roles
		}
	}
	const starts, blocks = syntax.Spawn | syntax.Timer | syntax.Promise, syntax.Join | syntax.Sleep | syntax.Poll
	return roles&starts != 0 && roles&blocks == 0
}

// placeOf returns what stands for a sleep among the test's statements: itself, or a wrapper or a try around only it.
func placeOf(sleep *syntax.Node) *syntax.Node {
	place := sleep
	for p := range sleep.Ancestors() {
		switch {
		case wrapsSleep(p) && (p.Parent.Path == "Promise" || isAlone(place)):
			place = p.Parent
		case p.Kind == syntax.Try && isAlone(place):
			place = p
		case p.Kind == syntax.Func:
			return place
		}
	}
	return place
}

func isAlone(n *syntax.Node) bool { return neighbour(n, -1) == nil && neighbour(n, 1) == nil }

// wrapsSleep reports whether n is a function that runs at once, and whose sleep its caller awaits.
func wrapsSleep(n *syntax.Node) bool {
	return n.Kind == syntax.Func && (n.Parent.Path == "Promise" || n.Parent.Text == "act")
}
