package sitter

import (
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// Playwright's methods, and Puppeteer's, as plainName spells them.
const (
	// sureActions are no other object's in a file that drives a browser.
	sureActions = " click dblclick hover press presssequentially selectoption setinputfiles uncheck setchecked " +
		"dragto draganddrop goto goback goforward "
	otherActions = " fill type check clear tap focus blur reload dispatchevent selecttext scrollintoviewifneeded " +
		"down up move wheel inserttext setcontent "
	pageReads = " isvisible ishidden isenabled isdisabled ischecked iseditable textcontent innertext innerhtml " +
		"inputvalue getattribute alltextcontents allinnertexts "
	// plainReads have names that a page object may as well give to a locator, or need no await.
	plainReads = " count title url "
	pageWaits  = " waitfor waitforselector waitforfunction waitforurl waitforloadstate waitfornetworkidle "
	pageEvents = " waitforresponse waitforrequest waitforevent waitfornavigation "
	handles    = " $ $$ queryselector queryselectorall elementhandle elementhandles all "
	otherSteps = " evaluate $eval $$eval screenshot route unroute setviewportsize addinitscript exposefunction " +
		"emulatemedia bringtofront close "
	// sessionSteps are those of the fixtures beside the page.
	sessionSteps = " get post put patch delete fetch addcookies clearcookies grantpermissions setoffline route close "
	narrowing    = " first last nth filter and or frame mainframe contentframe waitforselector $ queryselector "
	webFirst     = " tobeattached tobechecked tobedisabled tobeeditable tobeempty tobeenabled tobefocused tobehidden " +
		"tobeinviewport tobevisible tobeok tocontaintext tocontainclass tohaveaccessibledescription " +
		"tohaveaccessibleerrormessage tohaveaccessiblename tohaveattribute tohaveclass tohavecount tohavecss tohaveid " +
		"tohavejsproperty tohaverole tohavescreenshot tohavetext tohavetitle tohaveurl tohavevalue tohavevalues " +
		"tomatchariasnapshot "
)

// plainName gives a method one name in JavaScript and in Python.
func plainName(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

func markPlaywright(f *syntax.File) {
	if !slices.ContainsFunc(f.Root.All(), showsPlaywright) {
		return
	}
	for _, n := range f.Root.All() {
		if n.Receiver() == nil || n.Callee() != nil {
			continue
		}
		roles := playwrightRoles(n)
		if roles == 0 || runsInPage(n) {
			continue
		}
		// Python has the same methods with and without promises.
		if fn := n.Enclosing(syntax.Func); f.Language.Name == "python" && (fn == nil || !fn.Async) {
			roles &^= syntax.Promise
		}
		n.Roles |= roles | syntax.Remote
	}
}

func showsPlaywright(n *syntax.Node) bool {
	switch n.Kind {
	case syntax.Import:
		return strings.Contains(n.Path, "playwright") || strings.Contains(n.Path, "puppeteer")
	case syntax.Param: // the fixture
		return n.Text == "page" && n.Parent.Async && strings.HasPrefix(n.Parent.Parent.Dotted(), "test")
	case syntax.Call:
		if r := n.Receiver(); r != nil && r.Text == "page" && !isDocument(r) {
			name := plainName(n.Text)
			return listed(" goto locator waitfortimeout "+pageWaits+pageEvents, name) || strings.HasPrefix(name, "getby")
		}
	}
	return false
}

func playwrightRoles(n *syntax.Node) syntax.Role {
	name, start := plainName(n.Text), chainStart(n)
	switch {
	case start.Text == "expect", start.Resolve().Dotted() == "expect.configure", start.Path == "@playwright/test.expect":
		isOtherRunners := strings.HasPrefix(start.Path, "vitest") || strings.HasPrefix(start.Path, "@jest/")
		if listed(webFirst, strings.TrimPrefix(name, "not")) && !isOtherRunners && !checksDocument(n) {
			return syntax.Assert | syntax.Promise
		}
	case name == "step" && start.Text == "test":
		return syntax.Promise
	case name == "waitfortimeout", name == "waitfor" && len(n.Args()) == 1 && n.Last().Kind == syntax.Number:
		return syntax.Sleep | syntax.Promise
	case listed(sureActions, name) && !isDocument(start):
		return syntax.Action | syntax.Promise
	case listed(pageEvents, name):
		return syntax.Event | syntax.Promise
	case listed(sessionSteps, name) && isSession(n.Receiver()):
		return syntax.Promise
	case !isLive(n.Receiver(), 0):
	case listed(otherActions, name):
		return syntax.Action | syntax.Promise
	case listed(pageReads, name):
		return syntax.Read | syntax.Promise
	case listed(plainReads, name):
		return syntax.Read
	case listed(pageWaits, name):
		return syntax.Poll | syntax.Promise
	case listed(handles, name):
		return syntax.Handle
	case listed(otherSteps, name):
		return syntax.Promise
	}
	return 0
}

// chainStart returns a of a.b().c[d].e().
func chainStart(n *syntax.Node) *syntax.Node {
	for n = n.Root(); n.Kind == syntax.Call; {
		n = n.Kids[0].Root()
	}
	return n
}

// isDocument reports whether a chain starts in the test's own DOM, where a click is over when it returns.
func isDocument(start *syntax.Node) bool {
	isOwn := func(n *syntax.Node) bool {
		return listed(" screen within document window cy userEvent fireEvent ", n.Text) || strings.HasPrefix(n.Text, "render")
	}
	return isOwn(start) || isOwn(chainStart(start.Resolve()))
}

// checksDocument reports whether a matcher is jest-dom's, which shares names with Playwright's.
func checksDocument(matcher *syntax.Node) bool {
	for n := matcher.Kids[0].Root(); n.Kind == syntax.Call; n = n.Kids[0].Root() {
		if len(n.Args()) > 0 && isDocument(chainStart(n.Kids[1])) {
			return true
		}
	}
	return false
}

// isLive reports whether an expression is a page, a frame or a locator, or a part of one.
func isLive(n *syntax.Node, depth int) bool {
	const maxDepth = 16
	if depth > maxDepth {
		return false
	}
	name := plainName(n.Text)
	switch n.Kind {
	case syntax.Await:
		return len(n.Kids) > 0 && isLive(n.Kids[0], depth+1)
	case syntax.Name:
		return namesPage(name) || n.Var != nil && n.Var.Value != nil && isLive(n.Var.Value, depth+1)
	case syntax.Member:
		return namesPage(name) || isLive(n.Kids[0], depth+1)
	case syntax.Call:
		if listed(" locator framelocator newpage ", name) || strings.HasPrefix(name, "getby") {
			return n.Receiver() != nil && !isDocument(chainStart(n))
		}
		return listed(narrowing, name) && n.Receiver() != nil && isLive(n.Receiver(), depth+1)
	}
	return false
}

// isSession reports whether n is Playwright's client for an API, or a browser's context.
func isSession(n *syntax.Node) bool {
	isFixture := n.Var != nil && n.Var.Decl.Kind == syntax.Param
	return listed(" request context ", n.Text) && (isFixture || n.Kind != syntax.Name && isLive(n, 0))
}

func namesPage(name string) bool {
	name = strings.TrimRight(name, "0123456789")
	return strings.HasSuffix(name, "page") || strings.HasSuffix(name, "locator") || listed(" frame popup ", name)
}

// runsInPage reports whether n is in a function that is sent to the browser.
func runsInPage(n *syntax.Node) bool {
	for fn := range n.Ancestors() {
		if fn.Kind != syntax.Func {
			continue
		}
		sender := plainName(fn.Parent.Text)
		if strings.Contains(sender, "eval") || listed(" addinitscript waitforfunction ", sender) {
			return true
		}
	}
	return false
}
