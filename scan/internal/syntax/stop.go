package syntax

import "slices"

// Unreached returns the lines of the test's reach that an attempt surely did not get to, given the
// lines of the file that its failure names. panicked says that the failure ended the test wherever it was.
func (t *Test) Unreached(failedAt []int, panicked bool) map[int]bool {
	stop := t.lastStatement(failedAt)
	if stop == nil || startsWork(stop.Node) {
		return nil
	}
	if !panicked && t.File.Language.GoesOn(stop.calls()) {
		if stop.Node = leavesAfter(stop.Node); stop.Node == nil {
			return nil
		}
	}
	return t.linesLostWith(t.skippedAfter(stop.Node))
}

// statement is a statement, and the line of it that a failure names.
type statement struct {
	*Node
	line int32
}

// calls returns the calls that the line may stand for: the statement's own, and not those of the code that it guards.
func (s statement) calls() []*Node {
	block, fn := s.Enclosing(Block, Case), s.Enclosing(Func)
	return slices.DeleteFunc(slices.Clone(s.All()), func(n *Node) bool {
		return n.Kind != Call || n.Enclosing(Func) != fn || n.Line != s.line && n.Enclosing(Block, Case) != block
	})
}

// lastStatement returns the last of the test's own statements that is on one of the lines, or nil.
func (t *Test) lastStatement(lines []int) *statement {
	var last *statement
	for _, n := range t.Node.All() {
		isLater := last == nil || n.Line > last.line
		// A body in Python starts on the line of its first statement.
		isBody := n.Kind == Block && n.Parent.Kind != Block && n.Parent.Kind != Case
		if !isLater || isBody || !slices.Contains(lines, int(n.Line)) || !t.inBody(n) {
			continue
		}
		last = &statement{n, n.Line}
		for last.Parent.Kind != Block && last.Parent.Kind != Case {
			last.Node = last.Parent
		}
	}
	return last
}

// inBody reports whether n is in the body of the test or of a subtest. A callback or a deferred
// call runs at a time that its place does not tell.
func (t *Test) inBody(n *Node) bool {
	inBlock := false
	for p := range n.Ancestors() {
		switch {
		case n.Kind == Deferred, p.Kind == Deferred:
			return false
		case p.Kind == Block:
			inBlock = true
		case p.Kind != Func:
		case p == t.Node, p.Parent == t.Node:
			return inBlock
		case !p.Parent.Is(Subtest):
			return false
		}
	}
	return false
}

// startsWork reports whether a statement starts something that may fail after the test has gone on.
func startsWork(s *Node) bool {
	if s.Kind == Return || s.HasKind(Await) && !s.Has(Spawn) {
		return false
	}
	awaitedLater := func(n *Node) bool {
		awaited := func(use *Node) bool { return use.Enclosing(Await) != nil }
		return n.Var != nil && slices.ContainsFunc(n.Var.Uses, awaited)
	}
	return s.Has(Spawn|Promise) || s.Kind == Declare && slices.ContainsFunc(s.Targets(), awaitedLater)
}

// leavesAfter returns the statement after s if that ends the function, as a return after t.Error does.
func leavesAfter(s *Node) *Node {
	rest := following(s)
	if len(rest) == 0 {
		return nil
	}
	next := statement{rest[0], rest[0].Line}
	halts := next.Kind == Statement && next.Last().Is(Fail) && !s.file.Language.GoesOn(next.calls())
	if next.Kind == Return || halts {
		return next.Node
	}
	return nil
}

func following(n *Node) []*Node { return n.Parent.Kids[slices.Index(n.Parent.Kids, n)+1:] }

// skippedAfter returns the code that a failure passes over on its way out from a statement.
func (t *Test) skippedAfter(stop *Node) []*Node {
	var skipped []*Node
	for n := stop; n != t.Node; n = n.Parent {
		switch p := n.Parent; {
		case p.Kind == Loop, p.Kind == Each:
			skipped = nil // An earlier round may have run all of it.
		case t.absorbs(p, n):
			return t.unlessRepeated(p, skipped)
		case p.Kind == If && n != p.Kids[0]:
			skipped = append(skipped, slices.DeleteFunc(slices.Clone(p.Kids[1:]), func(k *Node) bool {
				return k == n || k.Kind == If && k.Before(n) // Python's earlier elifs were tested.
			})...)
		case p.Kind == Block, p.Kind == Case:
			skipped = append(skipped, following(n)...)
		}
	}
	return skipped
}

// absorbs reports whether the test may go on after p when its part n fails.
func (t *Test) absorbs(p, n *Node) bool {
	if n.Kind != Catch && len(p.Only(Catch)) > 0 {
		return true
	}
	if p.Kind == With && len(p.Only(Name)) > 0 {
		return true // Nothing shows what this context does with an error. pytest-check's keeps it for later.
	}
	scope := p.Kind == With || p.Is(Subtest) && p != t.Node
	return scope && t.File.Language.GoesOn(statement{p, p.Line}.calls())
}

// unlessRepeated drops what was skipped within p if a loop runs p again. Each round's subtest is a test of its own.
func (t *Test) unlessRepeated(p *Node, skipped []*Node) []*Node {
	if loop := p.Enclosing(Loop, Each); loop != nil && t.Node.Contains(loop) && !p.Is(Subtest) {
		return nil
	}
	return skipped
}

// linesLostWith returns the lines that hold only skipped code, or helpers that nothing else mentions.
func (t *Test) linesLostWith(skipped []*Node) map[int]bool {
	lost := map[int]bool{}
	for _, root := range t.Reach {
		for _, n := range root.All() {
			lost[int(n.Line)] = true
		}
	}
	isSkipped, seen := map[*Node]bool{}, map[*Node]bool{}
	for _, n := range skipped {
		isSkipped[n] = true
	}
	for run := slices.Concat([]*Node{t.Node}, t.Setup, t.Teardown); len(run) > 0; {
		n := run[len(run)-1]
		run = run[:len(run)-1]
		if seen[n] {
			continue
		}
		seen[n] = true
		delete(lost, int(n.Line))
		if helper := t.File.function(n); helper != nil {
			run = append(run, helper)
		}
		for _, k := range n.Kids {
			if !isSkipped[k] {
				run = append(run, k)
			}
		}
	}
	return lost
}
