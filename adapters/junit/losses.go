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
	return s.goVersion || goVerdict(c.faults[0].message) && (goTestName.MatchString(name) || goNoTest.MatchString(name))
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
			p.Lose("the status of %s says that it failed, and the report has no failure for it", c.Test)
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
	case c.Name == "":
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

// noteLosses marks the run incomplete for each failure of the suite that cost other tests their turn.
func (p *parser) noteLosses(s *suite, results []evidence.Result) {
	var last map[string]*evidence.Result // each class's last attempt, and its own last
	var lastOwn map[string]*evidence.Result
	first := map[string]int32{}
	for _, f := range s.failed {
		res := &results[f.last]
		if abortingHook.MatchString(res.Name) {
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
		ranLater := s.isGradle(f, res) && f.beforeAll() && first[res.Suite] > f.last && last[res.Suite].Name != ""
		if passedLater || ranLater {
			res.Retried = true
			continue
		}
		p.Lose("%s failed outside its tests (%s)", cmp.Or(res.Suite, "a suite"), text.Line(res.Message, 120))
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

// explainGo rewrites the failures of a suite that was converted from Go's
// output, where the text is the test's whole output, framing and all.
func (p *parser) explainGo(s *suite, results []evidence.Result) {
	parents := map[string]bool{}
	for _, f := range s.failed {
		for parent := range parse.GoParents(f.label) {
			parents[parent] = true
		}
	}
	crash := parse.GoCrash(s.log)
	for _, f := range s.failed {
		if !f.isGo || !goVerdict(f.message) && f.message != "" {
			continue
		}
		res, said := &results[f.last], parse.GoSaid(parse.Join(f.trace, f.output))
		if parse.ExplainGo(res, said); said == "" && parents[res.Name] {
			res.Message = ""
		}
		crash = cmp.Or(crash, parse.GoCrash(said))
		switch {
		case f.ofSuite:
		case parse.GoAborted(said):
			p.Lose("%s stopped its parent, so that later subtests never ran", res.Test)
		case f.message == "No test result found",
			strings.Contains(f.trace, "=== RUN") && !strings.Contains(f.trace, "--- FAIL"):
			p.Lose("%s exited with tests unfinished", res.Suite)
		}
	}
	if headline, _, _ := strings.Cut(crash, "\n"); crash != "" && s.failed[0].isGo {
		p.Lose("%s crashed (%s)", s.name, text.Head(headline, 120))
	}
}
