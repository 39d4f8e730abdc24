package sitter

import (
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

const (
	cypressActions = " click dblclick rightclick type clear check uncheck select selectFile submit trigger " +
		"visit reload go "
	// cypressQueries are run again, with all before them, until an assertion chained to them passes.
	cypressQueries = " get find contains children parent parents closest siblings next prev first last eq filter " +
		"focused url location title hash "
)

func markCypress(f *syntax.File) {
	if !slices.ContainsFunc(f.Root.All(), isCy) {
		return
	}
	// Backwards, so that the earlier links of a chain are marked first.
	for _, n := range slices.Backward(f.Root.All()) {
		if n.Receiver() != nil && isCommand(n) {
			n.Roles = n.Roles&^syntax.Promise | syntax.Queued | syntax.Remote | cypressRoles(n)
		}
	}
}

func isCy(n *syntax.Node) bool { return n.Kind == syntax.Name && n.Text == "cy" }

// isCommand also takes for a chain of commands one that a helper starts.
func isCommand(n *syntax.Node) bool {
	r := n.Receiver().Resolve()
	switch {
	case isCy(r):
		return !listed(" stub spy on once state ", n.Text)
	case r.Is(syntax.Queued), strings.HasPrefix(n.Path, "cy.get()."):
		return true
	case r.Kind != syntax.Call, r.Is(syntax.Promise), strings.Contains(r.Path, "Promise"):
		return false
	case r.Callee() != nil:
		return slices.ContainsFunc(r.Callee().All(), isCy)
	case n.Text == "then":
		fn := n.Enclosing(syntax.Func)
		return fn != nil && slices.ContainsFunc(fn.All(), isCy)
	}
	return listed(" wait should within ", n.Text)
}

func cypressRoles(n *syntax.Node) syntax.Role {
	switch {
	case n.Text == "wait" && len(n.Args()) > 0 && isTime(n.Kids[1]):
		return syntax.Sleep
	case n.Text == "wait":
		return syntax.Event
	case n.Text == "should" || n.Text == "and":
		return syntax.Assert | syntax.Repeat
	case listed(cypressActions, n.Text):
		return syntax.Action
	case n.Text == "then" && queriesPage(n.Receiver()):
		return syntax.Read
	}
	return 0
}

// isTime tells the milliseconds that cy.wait may take from the alias that it may take instead.
func isTime(arg *syntax.Node) bool {
	if _, ok := arg.Number(); ok {
		return true
	}
	value := arg.Resolve()
	named := value.Mentions("delay", "time", "duration", "millis", "_ms") || strings.HasSuffix(value.Text, "Ms")
	isSetting := value.Path == "Cypress.env" || value.Path == "Cypress.config"
	return (named || value.Text == "ms") && (isSetting || !value.HasKind(syntax.String, syntax.Call))
}

// queriesPage reports whether a command yields an element, or its text or the like.
func queriesPage(n *syntax.Node) bool {
	if n.Text == "invoke" && n.Receiver() != nil {
		n = n.Receiver()
	}
	if len(n.Args()) > 0 {
		if selector, _ := n.Kids[1].Prefix(); strings.HasPrefix(selector, "@") {
			return false // an alias, which may be of anything
		}
	}
	return n.Is(syntax.Queued) && listed(cypressQueries, n.Text)
}
