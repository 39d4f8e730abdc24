package sitter

import (
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// JavaScript returns the front end for Jest, Vitest, Mocha, node:test, tap, AVA,
// Playwright and Cypress, in JavaScript or TypeScript.
func JavaScript() *syntax.Language {
	specs := syntax.Specs{
		Tests:    []string{"it", "test", "specify", "fit", "xit", "xtest"},
		Groups:   []string{"describe", "context", "suite", "fdescribe", "xdescribe"},
		Setup:    []string{"before", "beforeEach", "beforeAll", "setup"},
		Teardown: []string{"after", "afterEach", "afterAll", "teardown"},
		Name:     specName,
	}
	return &syntax.Language{
		Name:       "javascript",
		Parse:      javaScriptConverter().parser(javaScriptGrammar()),
		Vocabulary: javaScriptVocabulary(),
		Refine:     refineJavaScript,
		Frameworks: javaScriptFrameworks,
		Tests:      func(f *syntax.File) []*syntax.Test { return specs.Find(f.Root) },
		GoesOn:     javaScriptGoesOn,
		Tick:       1e-3,
	}
}

func javaScriptVocabulary() syntax.Vocabulary {
	return syntax.NewVocabulary(map[syntax.Role]string{
		syntax.Sleep: `.sleep browser.pause`,
		syntax.Sleep | syntax.Promise: `.waitForTimeout timers/promises.setTimeout
			timers.promises.setTimeout timers/promises.scheduler.wait`,
		syntax.Clock:     `Date Date.now moment dayjs luxon.DateTime.now`,
		syntax.Stopwatch: `performance.now perf_hooks.performance.now process.hrtime process.hrtime.bigint`,
		syntax.Timer: `setTimeout setInterval window.setTimeout
			global.setTimeout globalThis.setTimeout timers.setTimeout`,
		syntax.Deadline: `AbortSignal.timeout this.timeout jest.setTimeout test.setTimeout`,
		syntax.FakeClock: `.useFakeTimers .setSystemTime .advanceTimersByTime
			.advanceTimersByTimeAsync @sinonjs/fake-timers.install cy.clock mockdate.set`,
		syntax.RealClock: `.useRealTimers`,
		syntax.Poll:      `.waitFor .waitUntil .poll .toPass .waitForFunction .waitForSelector .eventually`,

		syntax.Assert | syntax.Equal: `.toBe .toEqual .toStrictEqual .equal .equals
			.eql .strictEqual .deepEqual .deepStrictEqual .strictSame`,
		syntax.Assert: `.expect .assert .ok .notOk .ifError .should`,
		syntax.Raises: `.rejects .throws`,
		syntax.Fail:   `.fail`,

		syntax.Random:  `Math.random lodash.random lodash.sample lodash.shuffle`,
		syntax.Seed:    `seedrandom`,
		syntax.Chdir:   `process.chdir`,
		syntax.Sandbox: `.stubEnv .replaceProperty`,
		syntax.Cleanup: `.after .afterEach .teardown .onTestFinished`,
		syntax.Append:  `.push .unshift`,

		syntax.Open: `fs.openSync fs/promises.open fs.promises.open
			http.createServer https.createServer net.createServer`,
		syntax.Open | syntax.WriteFile: `fs.createWriteStream`,
		syntax.Close:                   `.close .closeSync .end .destroy .unref`,
		syntax.WriteFile:               `.writeFile .writeFileSync .appendFile .appendFileSync .mkdir .mkdirSync`,
		syntax.TempRoot:                `os.tmpdir`,
		syntax.JoinPath:                `path.join path.resolve`,
		syntax.TempPath:                `.mkdtemp .mkdtempSync`,

		syntax.Request | syntax.Promise: `fetch node-fetch cross-fetch undici.fetch undici.request axios
			axios.get axios.post axios.put axios.delete axios.head got got.get got.post`,
		syntax.Request: `http.get https.get http.request https.request net.connect net.createConnection
			tls.connect dns.lookup superagent.get WebSocket ws .goto cy.visit cy.request`,
		syntax.Address: `URL Request`,
		syntax.Listen:  `.listen ws.Server ws.WebSocketServer`,
		syntax.MockNet: `import:nock import:msw import:msw/node import:fetch-mock
			import:jest-fetch-mock import:axios-mock-adapter .MockAgent .setGlobalDispatcher
			.route .intercept`,

		syntax.Promise:               `.then fs/promises.* fs.promises.*`,
		syntax.Spawn:                 `worker_threads.Worker`,
		syntax.Join | syntax.Promise: `Promise.all Promise.allSettled Promise.race`,
		syntax.Join:                  `.plan .tspl events.once`,
		syntax.Signal:                `.emit done resolve`,
		syntax.Subtest:               `.test .step`,
		syntax.Process:               `child_process.* .execa`,
		syntax.Mock:                  `.fn .spyOn .stub .spy .mock .stubGlobal`,
		syntax.Skip:                  `.skip`,
	})
}

func javaScriptFrameworks(f *syntax.File) {
	markPlaywright(f)
	markCypress(f)
	markTestingLibrary(f)
	markPassedPromises(f)
}

// markPassedPromises marks the calls of functions that return a promise, the handlers
// that check one, and the iterations whose callback gives one, since forEach waits for none.
func markPassedPromises(f *syntax.File) {
	for _, n := range f.Root.All() {
		fn := n.Callee()
		if n.Kind == syntax.Call && (n.Text == "forEach" || n.Text == "map") && n.Last().Kind == syntax.Func {
			fn = n.Last()
		}
		checksOutcome := n.Receiver() != nil && listed(" catch finally ", n.Text) && n.Last().Has(syntax.Assert)
		if checksOutcome || fn != nil && fn.GivesPromise() {
			n.Roles |= syntax.Promise
		}
	}
}

func refineJavaScript(n *syntax.Node) {
	switch n.Kind {
	case syntax.Call:
		refineJavaScriptCall(n)
	case syntax.Member:
		refineChai(n)
	case syntax.Await:
		n.Roles |= syntax.Join
	case syntax.Pair:
		if n.Text == "timeout" {
			n.Roles |= syntax.Deadline
		}
	case syntax.Assign:
		if n.Split == 0 {
			return
		}
		switch target := n.Kids[0].Dotted(); {
		case strings.HasPrefix(target, "process.env"):
			n.Roles = syntax.SetEnv
		case strings.HasSuffix(target, ".fetch"):
			n.Roles |= syntax.MockNet
		case target == "Date.now", strings.HasSuffix(target, ".Date"), strings.HasSuffix(target, ".Date.now"):
			n.Roles |= syntax.FixedDate
		}
	}
}

// refineChai marks the assertions that are properties, and not calls.
func refineChai(n *syntax.Node) {
	switch {
	case n.Text == "should" && n.Parent.Kind == syntax.Member:
		n.Roles |= syntax.Assert
	case (n.Text == "rejected" || n.Text == "fulfilled") && n.Kids[0].Text == "be":
		n.Roles |= syntax.Assert | syntax.Promise
	}
}

func refineJavaScriptCall(n *syntax.Node) {
	args, spelt := n.Args(), n.Dotted()
	switch {
	case n.Callee() != nil:
	case isAssertion(spelt):
		n.Roles |= syntax.Assert
		if assertsLater(spelt) {
			n.Roles |= syntax.Promise
		}
	case n.Is(syntax.Timer) && len(args) == 1 && resolvesPromise(args[0]):
		n.Roles = 0 // With no delay, it only lets queued work run.
	case n.Is(syntax.Timer) && len(args) > 1 && resolvesPromise(args[0]):
		n.Roles = syntax.Sleep
	case (spelt == "delay" || spelt == "wait" || n.Path == "util.promisify()") && len(args) == 1:
		if args[0].Kind != syntax.Func && isTime(args[0]) {
			n.Roles = syntax.Sleep
		}
	case n.Is(syntax.Clock) && len(args) > 0:
		n.Roles = 0
	case strings.HasSuffix(spelt, "timers.enable"),
		strings.HasSuffix(spelt, "clock.install"), strings.HasSuffix(spelt, "clock.tick"):
		n.Roles |= syntax.FakeClock
	case n.Is(syntax.Mock) && len(args) > 0:
		refineMock(n, args[:min(2, len(args))])
	}
}

// handedAssertions are those of AVA, tap and tape that the vocabulary lacks, since only on "t" are they sure to be.
const handedAssertions = " is not true false truthy falsy same notSame like match regex throwsAsync notThrowsAsync "

// isAssertion takes a call that is spelt with dots.
func isAssertion(spelt string) bool {
	first, rest, _ := strings.Cut(spelt, ".")
	return listed(" expect expectAsync assert ", first) || first == "t" && listed(handedAssertions, rest) ||
		strings.Contains(spelt, ".assert.") || strings.Contains(spelt, ".should.eventually.")
}

// assertsLater reports whether an assertion, spelt with dots, gives a promise.
func assertsLater(spelt string) bool {
	const laterWords = " rejects resolves doesNotReject eventually rejectedWith toPass toResolve toReject " +
		"expectAsync throwsAsync notThrowsAsync "
	for word := range strings.SplitSeq(spelt, ".") {
		if listed(laterWords, word) {
			return true
		}
	}
	return strings.HasPrefix(spelt, "expect.poll.") || strings.HasPrefix(spelt, "expect.element.")
}

// refineMock notes what a mock replaces. One at the top of the file applies to every test.
func refineMock(n *syntax.Node, targets []*syntax.Node) {
	for _, target := range targets {
		switch {
		case target.Kind == syntax.Func:
		case target.Mentions("fetch", "axios", "http", "got"):
			n.Roles |= syntax.MockNet
		case target.Text == "Date":
			n.Roles |= syntax.FakeClock
		case target.Text == "random":
			n.Roles |= syntax.Seed
		}
	}
}

// resolvesPromise reports whether a timer's callback only settles the promise that is being made around it.
func resolvesPromise(callback *syntax.Node) bool {
	executor := callback.Enclosing(syntax.Func)
	if executor == nil || executor.Parent.Path != "Promise" || len(executor.Kids) < 2 {
		return false
	}
	const bare = 6 // the nodes of () => { resolve(x) }
	for _, k := range callback.All() {
		if k.Kind == syntax.Name && k.Var != nil && k.Var.Decl == executor.Kids[0] {
			return len(callback.All()) <= bare
		}
	}
	return false
}

// javaScriptGoesOn knows expect.soft, and what tap, tape, AVA and QUnit hand to a test to assert with.
func javaScriptGoesOn(calls []*syntax.Node) bool {
	return slices.ContainsFunc(calls, func(call *syntax.Node) bool {
		root := call.Kids[0].Root()
		handed := root.Var != nil && root.Var.Decl.Kind == syntax.Param && listed(" t assert ", root.Text)
		return handed || strings.HasPrefix(call.Dotted(), "expect.soft")
	})
}

// specName reads it.only.each(...) as "it" and test.describe.serial as "describe".
func specName(call *syntax.Node) (string, syntax.Role) {
	var roles syntax.Role
	words := strings.Split(call.Dotted(), ".")
	if root := call.Kids[0].Root(); root.Var != nil && root.Var.Decl.Kind == syntax.Import {
		if original := root.Path[strings.LastIndexByte(root.Path, '.')+1:]; listed(" it test describe ", original) {
			words[0] = original
		}
	}
	name := words[0]
	for _, word := range words[1:] {
		switch {
		case word == "concurrent":
			roles |= syntax.Parallel
		case listed(" only skip todo each for serial parallel sequential failing fails fixme skipIf runIf cb always ", word):
		case name == "test" || name == "tap":
			name = word
		default:
			return "", 0
		}
	}
	if call.Parent.Kind == syntax.Call && call.Parent.Kids[0] == call {
		return "", 0 // the table of it.each
	}
	bodiless := len(words) > 1 && call.Last().Kind != syntax.Func
	if bodiless && !slices.Contains(words, "each") && call.Kids[1].Kind != syntax.String {
		return "", 0 // test.skip(condition, reason)
	}
	return name, roles
}
