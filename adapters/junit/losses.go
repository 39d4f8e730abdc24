package junit

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/text"
)

var (
	goTestName  = regexp.MustCompile(`^(?:Test|Example|Fuzz|Benchmark)\S*$`)
	goNoTest    = regexp.MustCompile(`^(?:TestMain|Failure|\[(?:build|setup) failed\])$`)
	pythonSetUp = regexp.MustCompile(`^setUp(?:Class|Module)(?: \((\S+)\))?$`)
	jvmFrame    = regexp.MustCompile(`(?m)^\s*at \S+.*` +
		`\((?:\w+\.(?:java|kt|groovy|scala):\d+|Native Method|Unknown Source)\)`)
	abortingHook = regexp.MustCompile(`"(?:before all|before each|after each)" hook|` +
		`^@Before(?:Suite|Test|Groups|Class|Method)\b`)
)

// goVerdict reports whether the message is one that converters of Go's output
// write themselves, and so says nothing about the test.
func goVerdict(message string) bool {
	return message == "Failed" || message == "No test result found" ||
		message == "Build error" || message == "Runtime error"
}

func (c *testcase) isGo(s *suite, name string) bool {
	return s.goVersion != "" ||
		goVerdict(c.faults[0].message) && (goTestName.MatchString(name) || goNoTest.MatchString(name))
}

// identify takes the name from a testcase that stands for its suite's build or
// set-up, as producers make one up for lack of a better place.
func (p *parser) identify(s *suite, c *testcase) {
	switch c.Name {
	case "initializationError", "classMethod", "executionError":
		c.Name, c.ofSuite = "", true
		return
	}
	if len(c.faults) == 0 {
		switch {
		case c.saysFailed && !c.skipped:
			p.faults++
			p.Lose("the status of %s says that it failed, and the report has no failure for it", c.Test)
		case c.notStarted != "":
			p.Lose("%s could not be started (%s)", c.Name, c.notStarted)
		case s.isPytest() && c.Name == "" && !c.hasClass:
			p.Lose("pytest was interrupted")
		}
		return
	}
	if suite, ok := c.standsFor(s); ok {
		c.Suite, c.Name, c.ofSuite = suite, "", true
	}
}

// standsFor returns the suite whose own failure the failed testcase is, if it is one.
func (c *testcase) standsFor(s *suite) (suite string, ok bool) {
	f := c.faults[0]
	switch {
	case c.Name == "", c.isNextestSetUp():
		return c.Suite, true
	case f.message == "collection failure": // pytest names the module, or the module and the class.
		if c.hasClass {
			return c.Suite + "." + c.Name, true
		}
		return c.Name, true
	case c.Suite == "Test suite failed to run", c.Suite == "unittest.loader._FailedTest":
		return c.Name, true
	case s.isPytest():
		return c.Suite, f.message == "internal error"
	case c.isGo(s, c.Name):
		// A test can be called TestMain too, but then it has a class.
		return c.Suite, goNoTest.MatchString(c.Name) && (c.Name != "TestMain" || !c.hasClass) || f.message == "Build error"
	case c.Name == c.Suite && c.hasClass: // Surefire for a class, Vitest for a file
		isClass := jvmFrame.MatchString(f.trace) && !strings.Contains(c.Name, " ")
		isFile := c.Name == s.name && script.MatchString(c.Name)
		return c.Suite, isClass || isFile
	}
	if m := pythonSetUp.FindStringSubmatch(c.Name); m != nil {
		return cmp.Or(m[1], c.Suite), true
	}
	return "", false
}

// checkTotal compares the failures and errors in a suite's header with those found in it.
func (p *parser) checkTotal(s *suite, total, found int) {
	if total > found && !p.xml.Stopped() {
		p.Lose("the totals of %s show %s that no test case has",
			cmp.Or(s.name, "the report"), text.Count(total-found, "failure"))
		p.faults += total - found
	}
}

var (
	blockSeparator = regexp.MustCompile(` [>›»] |::`)
	setUpName      = regexp.MustCompile(`(?i)^\W?(?:synchronized)?(?:before|set[ _]?up)` +
		`[ _]?(?:all|each|class|suite|module|method|test)?(?:\(\)|\W)?$`)
)

// noteFailedSetUps finds the failed entries that stand for the set-up of other tests, none
// of which ran. Such an entry is named after their block or class, or only as a set-up.
func (p *parser) noteFailedSetUps(s *suite, results []evidence.Result) {
	type own struct{ skipped, ran bool }
	blocks := map[string]*own{}
	blockOf := func(res *evidence.Result) string {
		if setUpName.MatchString(res.Name) {
			return res.Suite
		}
		return res.Name
	}
	standing := map[int32]bool{}
	for _, f := range s.failed {
		if res := &results[f.last]; !res.Retried && !f.ofSuite && !f.isGo {
			blocks[blockOf(res)], standing[f.last] = &own{}, true
		}
	}
	if len(blocks) == 0 || s.skips == 0 {
		return
	}
	for _, c := range s.cases {
		res := &results[c.last]
		around := []string{res.Suite}
		for _, at := range blockSeparator.FindAllStringIndex(res.Name, -1) {
			around = append(around, res.Name[:at[0]])
		}
		for _, name := range around {
			isSetUp := standing[c.last] && blockOf(res) == name
			if b := blocks[name]; b != nil && !isSetUp {
				b.skipped = b.skipped || res.Outcome == evidence.Skip
				b.ran = b.ran || res.Outcome != evidence.Skip
			}
		}
	}
	for _, f := range s.failed {
		if res := &results[f.last]; standing[f.last] && *blocks[blockOf(res)] == (own{skipped: true}) {
			p.Lose("%s failed, and its tests were skipped (%s)", res.Test, text.Line(res.Message, 120))
		}
	}
}

// noteLosses marks the run incomplete for each failure of the suite that cost other tests their turn.
func (p *parser) noteLosses(s *suite, results []evidence.Result) {
	var last map[string]*evidence.Result // each class's last attempt, and its own last
	var lastOwn map[string]*evidence.Result
	first := map[string]int32{}
	for _, f := range s.failed {
		res := &results[f.last]
		if abortingHook.MatchString(res.Name) || !f.ofSuite && f.inConfiguration() {
			p.Lose("a hook failed, so that later tests never ran (%s)", res.Name)
		}
		if !f.ofSuite {
			continue
		}
		if last == nil {
			last, lastOwn = map[string]*evidence.Result{}, map[string]*evidence.Result{}
			s.indexClasses(results, first, last, lastOwn)
		}
		// Gradle reports a retried set-up as passed or, in older versions, just goes on to the tests.
		passedLater := lastOwn[res.Suite].Outcome == evidence.Pass && f.label != "" && !res.Namesake
		ranLater := s.isGradle(f.fault, res.Test) && f.beforeAll() && first[res.Suite] > f.last && last[res.Suite].Name != ""
		if passedLater || ranLater {
			res.Retried = true
			if ranLater && !passedLater {
				res.Repeat = evidence.Narrowed // It speaks for the pass that the report leaves out.
			}
			continue
		}
		p.Lose("%s failed outside its tests (%s)", cmp.Or(res.Suite, "a suite"), text.Line(res.Message, 120))
	}
}

// noteCancelled disowns the tests that Node's own runner cancelled for a failure around them.
func (p *parser) noteCancelled(s *suite, results []evidence.Result) {
	cancelled, lost := false, 0
	for _, f := range s.failed {
		if f.kind != "cancelledByParent" {
			continue
		}
		cancelled = true
		// A test that hangs is cancelled too, with all after it. Only it had started.
		if res := &results[f.last]; res.Seconds == 0 && res.Name != "" {
			parse.Disown(res)
			lost++
		}
	}
	if cancelled {
		p.Lose("a failure in %s cancelled what had not ended%s", cmp.Or(s.name, "a file"), parse.Losing(lost))
	}
}

// indexClasses notes, for each class, where its first real test is, its last
// attempt, and the last attempt that stands for the class itself.
func (s *suite) indexClasses(
	results []evidence.Result, first map[string]int32, last, lastOwn map[string]*evidence.Result,
) {
	for _, c := range s.cases {
		res := &results[c.last]
		last[res.Suite] = res
		if res.Name == "" {
			lastOwn[res.Suite] = res
		} else if _, seen := first[res.Suite]; !seen && res.Outcome != evidence.Skip {
			first[res.Suite] = c.first
		}
	}
}

// beforeAll reports whether the whole class failed to set up. JUnit 5 gives the
// same name to one parameterised method whose arguments could not be made.
func (f *failedCase) beforeAll() bool {
	return f.label == "classMethod" || strings.Contains(f.trace, "invokeBeforeAll")
}
