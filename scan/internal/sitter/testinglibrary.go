package sitter

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

const userActions = " click dblClick tripleClick type keyboard clear hover unhover tab pointer upload " +
	"selectOptions deselectOptions paste copy cut "

var (
	asyncQuery = regexp.MustCompile(`^find(All)?By` +
		`(Role|Text|LabelText|PlaceholderText|AltText|Title|DisplayValue|TestId)$`)
	// asyncFireEvent matches the flavours whose fireEvent waits for the next render.
	asyncFireEvent = regexp.MustCompile(`^(@testing-library/(vue|svelte)|@marko/testing-library)\.fireEvent`)
)

func markTestingLibrary(f *syntax.File) {
	for _, n := range f.Root.All() {
		if n.Kind == syntax.Call && n.Callee() == nil && !n.Is(syntax.Remote) {
			n.Roles |= testingLibraryRoles(n)
		}
	}
}

func testingLibraryRoles(n *syntax.Node) syntax.Role {
	r := n.Receiver()
	// A module that is imported whole is as good as no receiver.
	isFree := r == nil || r.Text == "vi" || r.Var != nil && strings.Contains(r.Path, "testing-library")
	switch {
	case n.Text == "waitFor" && isFree && len(n.Args()) > 0 && n.Kids[1].Resolve().Kind == syntax.Func:
		return syntax.Poll | syntax.Promise | syntax.Repeat
	case n.Text == "waitForElementToBeRemoved":
		return syntax.Poll | syntax.Promise
	case strings.HasPrefix(n.Text, "find") && asyncQuery.MatchString(n.Text) && (isFree || isRendered(r)):
		return syntax.Poll | syntax.Promise | syntax.Read
	case n.Text == "act" && isFree && n.Last().Async:
		return syntax.Promise
	case r != nil && listed(userActions, n.Text) && isUser(r):
		return syntax.Action | syntax.Promise
	case n.Text != "fireEvent" && (r == nil || r.Text != "fireEvent"):
		return 0
	case asyncFireEvent.MatchString(n.Path):
		return syntax.Action | syntax.Promise
	}
	return syntax.Action
}

// isRendered reports whether a receiver has Testing Library's queries.
func isRendered(r *syntax.Node) bool {
	if setup := r.Resolve().Callee(); setup != nil && setup.Mentions("render") {
		return true
	}
	name := r.Resolve().Text
	return r.Text == "screen" || name == "within" || strings.HasPrefix(name, "render")
}

// isUser reports whether a receiver is user-event or one of its sessions.
func isUser(r *syntax.Node) bool {
	if strings.Contains(r.Path, "user-event") || strings.Contains(r.Path, "userEvent") || r.Text == "userEvent" {
		return true
	}
	// A project's own render function often hands the session back.
	return r.Text == "user" && r.Kind == syntax.Name && slices.ContainsFunc(r.File().Root.Kids, func(k *syntax.Node) bool {
		return k.Kind == syntax.Import && (k.Text == "screen" || strings.Contains(k.Path, "testing-library"))
	})
}
