package report_test

import (
	"fmt"
	"html"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

// blame lists the tests that have a failed attempt, and after a ? each one that was lost.
func blame(run evidence.Run, suite string) (names []string) {
	for _, r := range run.Results {
		test, lost := symptom.LostTest(&r)
		switch {
		case r.Outcome != evidence.Fail || !strings.HasPrefix(r.Suite, suite):
		case lost:
			names = append(names, "?"+test.Name)
		case r.Name != "":
			names = append(names, r.Name)
		}
	}
	return names
}

func messageOf(run evidence.Run, suite, name string) string {
	for _, r := range run.Results {
		if r.Suite == suite && r.Name == name {
			return r.Message
		}
	}
	return "no such attempt"
}

func TestGoBlamesWhatEndedTheProcess(t *testing.T) {
	const (
		head = `package p
import ("log"; "sync"; "testing"; "time")
var _, _, on = log.Fatal, sync.NewCond, make(chan int)
func hang(*testing.T) { time.Sleep(time.Hour) }
func idle(t *testing.T) { t.Parallel() }
`
		idle   = "func TestIdle(t *testing.T) { idle(t) }\n"
		beside = "func TestBeside(t *testing.T) { t.Parallel(); log.Print(1); on <- 1; hang(t) }\n"
	)
	// TestA is the culprit, and says what it was told.
	ways := map[string]struct{ source, want, says string }{
		"hangs":  {idle + `func TestA(t *testing.T) { hang(t) }`, "TestA ?TestIdle", "timed out"},
		"panics": {beside + `func TestA(t *testing.T) { t.Parallel(); <-on; panic("x") }`, "TestA ?TestBeside", "panic: x"},
		"exits":  {idle + `func TestA(t *testing.T) { log.Fatal("bye") }`, "TestA ?TestIdle", "bye"},
		"nested-hang": {
			`func TestA(t *testing.T) { t.Run("idle", idle); t.Run("b c", hang) }`, "TestA TestA/b_c ?TestA/idle", "",
		},
		"nested-panic": {
			idle + `func TestA(t *testing.T) { t.Run("idle", idle); t.Run("b", func(*testing.T) { panic("x") }) }`,
			"TestA TestA/b ?TestA/idle ?TestIdle", "",
		},
		"fatal": {
			beside + `func TestA(t *testing.T) { t.Parallel(); <-on; new(sync.Mutex).Unlock() }`,
			"TestA ?TestBeside", "unlock of unlocked mutex",
		},
		"goroutine": {
			beside + `func TestA(t *testing.T) { t.Parallel(); go func() { <-on; panic("x") }(); hang(t) }`,
			"TestA ?TestBeside", "panic: x",
		},
		"leak": {
			`func TestA(t *testing.T) { go func() { <-on; panic("x") }() }` + "\n" + beside, "?TestBeside", "",
		},
		"own-words": {
			`func TestB(t *testing.T) { t.Error("got 3"); t.Parallel() }; func TestA(t *testing.T) { panic("x") }`,
			"TestA TestB", "panic: x",
		},
		"unknown": {
			beside + `func TestA(t *testing.T) { t.Parallel(); <-on; log.Fatal("bye") }`, "TestA TestBeside", "never ended",
		},
	}
	files := map[string]string{"go.mod": "module m\n\ngo 1.26\n"}
	for name, way := range ways {
		files[name+"/a_test.go"] = head + way.source + "\n"
	}
	p := newProject(t, files)
	p.run(testenv.Program(t, "gotestsum"), "--jsonfile r.json --junitfile r.xml -- -vet=off -parallel=2 -p=4 -timeout=5s ./...")
	for _, file := range []string{"r.json", "r.xml"} {
		run := p.read(file)
		for name, way := range ways {
			assert.ElementsMatch(t, strings.Fields(way.want), blame(run, "m/"+name), "%s in %s", name, file)
			assert.Contains(t, messageOf(run, "m/"+name, "TestA"), way.says, "%s in %s", name, file)
		}
		assert.Contains(t, run.Incomplete, ", losing 1 test")
		assert.Contains(t, messageOf(run, "m/nested-panic", "TestA/b"), "panic: x")
		assert.Contains(t, messageOf(run, "m/leak", ""), "panic: x")
		assert.Equal(t, "cut short: TestA ended the process, losing 1 test", messageOf(run, "m/panics", ""))
		assert.Regexp(t, `^a_test.go:6: got 3\nthe test never ended`, messageOf(run, "m/own-words", "TestB"))
	}
}

func TestATimeOutBlamesTheTestsThatRanLong(t *testing.T) {
	for list, want := range map[string]string{
		"TestA (10m0s),TestB (9m58s)":              "TestA TestB ?TestA/b",
		"TestA (10m0s),TestB (2s)":                 "TestA ?TestB ?TestA/b",
		"TestA (1s),TestB (0s)":                    "TestA TestB ?TestA/b",
		"TestA (10m0s),TestA/b (0s)":               "TestA TestA/b ?TestB",
		"TestA (3s),TestA/b (3s),TestB (9m0s)":     "?TestA ?TestA/b TestB",
		"TestA/b (9m0s),TestB (0s)":                "TestA TestA/b ?TestB",
		"a version of Go that lists no tests here": "TestA TestA/b TestB",
	} {
		crash := "panic: test timed out after 10m0s\n\trunning tests:\n\t\t" + strings.ReplaceAll(list, ",", "\n\t\t") +
			"\n\ngoroutine 5 [running]:\ntesting.(*M).startAlarm.func1()\n"
		stream := events("run TestA,run TestA/b,run TestB")
		for line := range strings.Lines(crash) {
			stream += fmt.Sprintf(`{"Action":"output","Package":"p","Test":"TestB","Output":%q}`+"\n", line)
		}
		// As go-junit-report writes it.
		const unfinished = `<testcase classname="p" name=%q><error message="No test result found">%s</error></testcase>`
		xml := fmt.Sprintf(`<testsuite name="p">`+strings.Repeat(unfinished, 3)+"</testsuite>", "TestA", "", "TestA/b", "", "TestB", crash)
		for _, input := range []string{stream + events("fail"), xml} {
			run := read(t, input)
			assert.ElementsMatch(t, strings.Fields(want), blame(run, ""), list)
			assert.Equal(t, "p crashed (panic: test timed out after 10m0s)"+parse.Losing(strings.Count(want, "?")), run.Incomplete)
		}
	}
}

func TestOnlyAWholeRerunMakesUpForALostGoTest(t *testing.T) {
	const crashed = "pass C,run B,pause B,run A,fail,"
	for rerun, want := range map[string]string{
		"pass C,pass A,pass B,pass": "C:pass :fail+ A:fail+ C:pass A:pass B:pass",
		"pass C,pass A,pass":        "C:pass :fail A:fail+ C:pass A:pass/narrowed !",
		"pass C,pass A,skip B,pass": "C:pass :fail A:fail+ C:pass A:pass/narrowed B:skip",
	} {
		assert.Equal(t, want, outline(read(t, events(crashed+rerun))), rerun)
	}
}

func TestALoopDoesNotMakeUpForALostGoTest(t *testing.T) {
	const whole, exited = "pass C,pass B,pass", "pass C,run B,pause B,fail,"
	assert.Equal(t, "C:pass :fail+ C:pass B:pass", outline(read(t, events(exited+whole))))
	assert.Equal(t, "C:pass B:pass C:pass :fail C:pass B:pass", outline(read(t, events(whole+","+exited+whole))))
}

func TestAPanicThatLandsOnABystanderGoesToItsTest(t *testing.T) {
	const crash = "panic: x\n\ngoroutine 7 [running]:\ntesting.tRunner.func1()\n\t/testing.go:1\np.TestA()\n\t/a_test.go:3\n"
	stream := events("run TestB,fail TestA")
	for line := range strings.Lines(crash) {
		stream += fmt.Sprintf(`{"Action":"output","Package":"p","Test":"TestB","Output":%q}`+"\n", line)
	}
	run := read(t, stream+events("fail"))
	assert.Equal(t, []string{"TestA", "?TestB"}, blame(run, ""))
	assert.Equal(t, "panic: x", messageOf(run, "p", "TestA"))
}

func TestPytestsSharedFixtures(t *testing.T) {
	p := newProject(t, map[string]string{"test_a.py": `import os, pytest, unittest
@pytest.fixture(scope="module")
def db(): raise OSError("no db")
@pytest.fixture
def own(): raise OSError("own")
@pytest.fixture(scope="module")
def untidy():
    yield
    raise OSError("late")
def test_a(db): pass
def test_b(db): pass
def test_own(own): pass
class TestC:
    def setup_class(cls): raise OSError("no class")
    def test_c(self): pass
class D(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no class")
    def test_d(self): pass
def test_last(untidy): pass
`, "test_b.py": "import os\ndef test_dies(): os._exit(1)\ndef test_next(): pass\n"})
	python := testenv.Variable(t, "FLAKEWARDEN_TEST_PYTHON", "a Python with pytest, xdist and rerunfailures")
	p.run(python, "-m pytest --junitxml a.xml test_a.py")
	run := p.read("a.xml")
	assert.Equal(t, strings.Fields("?test_a ?test_b test_own ?test_c ?test_d test_last"), blame(run, ""))
	assert.Contains(t, run.Incomplete, `a set-up in test_a failed (failed on setup with "OSError: no db"), losing 2 tests`)

	p.run(python, "-m pytest --junitxml b.xml -n 1 test_b.py")
	p.expect("b.xml", "test_dies:fail test_next:pass")
}

func TestTheHooksOfJestAndNode(t *testing.T) {
	p := newNodeProject(t, map[string]string{
		"package.json": "{}",
		"a.test.js": `const no = () => { throw Error('no db') }, never = () => new Promise(() => {})
describe('all', () => { beforeAll(no); test('a', () => {}); test('b', () => {}) })
describe('slow', () => { beforeAll(never, 1); test('a', () => {}) })
describe('each', () => { beforeEach(no); test('a', () => {}) })
describe('slowEach', () => { beforeEach(never, 1); test('a', () => {}) })
describe('after', () => { afterAll(no); test('a', () => {}) })`,
		"n.mjs": `import { before, describe, it } from 'node:test'
import { setTimeout as idle } from 'node:timers/promises'
describe('cart', () => { before(() => { throw Error('no db') }); it('a', () => {}); it('b', () => {}) })
describe('slow', { timeout: 50 }, () => { it('hangs', { timeout: 1e6 }, t => idle(1e6, 0, { signal: t.signal })); it('c', () => {}) })
it('own', () => { throw Error('own') })`,
	})
	p.run("node_modules/.bin/jest", "a.test -i --json --outputFile a.json --reporters=jest-junit")
	for _, file := range []string{"a.json", "junit.xml"} {
		// jest-junit adds an entry of its own for afterAll.
		assert.Equal(t, []string{"?all a", "?all b", "?slow a", "each a", "slowEach a"}, blame(p.read(file), "")[:5], file)
	}
	assert.Contains(t, p.read("a.json").Incomplete, "a.test.js failed (Error: no db), losing 3 tests")

	p.run("node", "--test --test-reporter=junit --test-reporter-destination=n.xml n.mjs")
	assert.Equal(t, []string{"?a", "?b", "hangs", "?c", "own"}, blame(p.read("n.xml"), ""))
	assert.Contains(t, p.read("n.xml").Incomplete, "losing 2 tests")
}

func TestPlaywrightsBystanders(t *testing.T) {
	const head = "const { test, expect } = require('@playwright/test'), fs = require('fs'), never = () => new Promise(() => {});\n"
	p := newNodeProject(t, map[string]string{
		"playwright.config.js": "module.exports = { workers: 2, timeout: 0, reporter: [['json', { outputFile: 'r.json' }]] };",
		"a.spec.js":            head + "test('a', async () => { await expect.poll(() => fs.existsSync('on'), { timeout: 0 }).toBe(true); throw 1 });",
		"b.spec.js":            head + "test('b', () => { fs.writeFileSync('on', ''); return never() });",
		"hook.spec.js":         head + "test.beforeAll(() => { test.setTimeout(1); return never() }); test('c', () => {});",
	})
	p.run("node_modules/.bin/playwright", "test -x a.spec b.spec")
	assert.Equal(t, []string{"a", "?b"}, blame(p.read("r.json"), ""))
	assert.Contains(t, p.read("r.json").Incomplete, "losing 1 test")
	p.run("node_modules/.bin/playwright", "test hook.spec")
	assert.Equal(t, []string{"?c"}, blame(p.read("r.json"), ""))
}

func TestOtherProducersBystanders(t *testing.T) {
	trx := func(message string) string {
		return `<TestRun><UnitTestResult testName="a" outcome="Failed"><Message>` + html.EscapeString(message) +
			"</Message></UnitTestResult></TestRun>"
	}
	junit := func(body string) string {
		return `<testsuite><testcase classname="C" name="a" time="0.2">` + body + "</testcase></testsuite>"
	}
	interrupted := func(message string) string {
		return fmt.Sprintf(`{"config":{},"suites":[{"specs":[{"title":"a","tests":[{"results":[`+
			`{"status":"interrupted","error":{"message":%q}}]}]}]}]}`, message)
	}
	const clinit = "java.lang.ExceptionInInitializerError\n\tat C.&lt;clinit>(C.java:3)"
	for input, want := range map[string]string{
		`<test-run><test-case name="a" result="Failed" site="Parent"><failure><message>OneTimeSetUp: no db</message></failure></test-case></test-run>`: "?a",
		trx("OneTimeSetUp: System.Exception : no db"):                                                                      "?a",
		trx("Class Initialization method C.Init threw exception. System.Exception: no db."):                                "?a",
		trx("System.AggregateException : One or more errors occurred. (Class fixture type 'Db' threw in its constructor)"): "?a",
		trx("Initialization method C.Init threw exception. System.Exception: no db."):                                      "a",
		trx(`Expected "OneTimeSetUp: x"`):                                                                                  "a",
		junit("<error>" + clinit + "</error>"):                                                                             "?a",
		junit("<flakyError>" + clinit + "</flakyError>"):                                                                   "a",
		junit("<error>" + clinit + "</error><rerunError>" + clinit + "</rerunError>"):                                      "?a ?a",
		junit(`<error message="Could not initialize class C"/>`):                                                           "?a",
		junit(`<error message="Could not initialize class Cart"/>`):                                                        "a",
		junit("<error>at x.ClassBasedTestDescriptor.invokeBeforeAllMethods(D.java:1)</error>"):                             "?a",
		junit(`<failure type="hookFailed" message="failed running before hook"/>`):                                         "?a",
		junit(`<failure type="hookFailed" message="failed running beforeEach hook"/>`):                                     "a",
		junit(`<failure type="cancelledByParent" message="Promise resolution is still pending"/>`):                         "a",
		interrupted("page.click: Test ended."):                                                                             "?a",
		interrupted("Expected: interrupted"):                                                                               "a",
		`{"results":{"tests":[{"name":"a","status":"failed","rawStatus":"interrupted"}]}}`:                                 "?a",
	} {
		run := read(t, input)
		assert.Equal(t, strings.Fields(want), blame(run, ""), input)
		assert.True(t, want[0] != '?' || run.Incomplete != "", input)
	}
}
