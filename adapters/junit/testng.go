package junit

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/text"
)

// TestNG reports an attempt that a retry analyzer repeats as a skip. Gradle 9 keeps its
// exception, Surefire its message, and TestNG's own reporters and older Gradles nothing.

const unrecordedRetry = "the test failed and was retried; TestNG's report does not record why"

var (
	// jvmClass ends in a name that is capitalised, which a folder's or a Python module's is not.
	jvmClass  = regexp.MustCompile(`^(?:[\pL_][\pL\d_]*\.)*\p{Lu}[\pL\d_$]*$`)
	jvmMethod = regexp.MustCompile(`^[\pL_$][\pL\d_$]*$`)
	// These name one row of a data provider. The number counts the method's invocations, retries included.
	surefireRow = regexp.MustCompile(`(?s)^([\pL\d_$]+\[.*\]\()(\d{1,9})(\))$`)
	gradleRow   = regexp.MustCompile(`(?s)^([\pL\d_$]+\[)(\d{1,9})(\]\(.*\))$`)

	skipWords   = regexp.MustCompile(`(?i)skip|assum|disabled|ignored|TestAborted|not (?:supported|applicable)`)
	namedInSkip = regexp.MustCompile(`\.([\pL\d_$]+)\([^()]*\) on instance `)
)

const (
	failedDependency = "depends on not successfully finished methods"
	configuration    = "Invoker.invokeConfigurationMethod("
)

// readSkip keeps why a test of the JVM was skipped.
func (p *parser) readSkip(s *suite, c *testcase) {
	f := fault{message: p.xml.Attr("message"), kind: parse.Name(p.xml.Attr("type"))}
	var trace parse.Output
	p.xml.Content(func(piece []byte) { trace.Add(p.cutGoRetries(s, piece)) }, nil)
	f.message, f.trace = strings.TrimSpace(parse.Clip(f.message, parse.MaxMessageBytes)), trace.String()
	inTestNG := strings.Contains(f.trace, "org.testng.")
	if jvmClass.MatchString(c.Suite) && (inTestNG || f.kind == "" && f.trace == "" || f.lostToDependency()) {
		c.skip = &f
		p.Hold(f.message, f.trace)
	}
}

// noteSkip counts the skip of the testcase that is being added to the suite.
func (p *parser) noteSkip(s *suite, c *testcase) {
	s.skips++
	if c.skip == nil {
		return
	}
	if s.skipped == nil {
		s.skipped = map[int]*fault{}
		p.skipping = append(p.skipping, s)
	}
	s.skipped[len(s.cases)] = c.skip
}

func (f *fault) lostToDependency() bool { return strings.Contains(f.message, failedDependency) }

// inConfiguration reports whether the failure is that of a method such as @BeforeMethod.
func (f *fault) inConfiguration() bool { return strings.Contains(f.trace, configuration) }

// settleTestNG works out which of the suite's skips were failed attempts, and which tests were lost.
func (p *parser) settleTestNG(s *suite, results []evidence.Result) {
	p.noteFailedDependencies(s, results)
	s.renumberRows(results)
	entries := map[evidence.Test][]int{}
	for i, c := range s.cases {
		test := results[c.last].Test
		entries[test] = append(entries[test], i)
	}
	// A factory makes several instances of a class, and each runs every method under the same name.
	methods, lone := map[string]int{}, map[string]bool{}
	for test, at := range entries {
		methods[test.Suite]++
		lone[test.Suite] = lone[test.Suite] || len(at) == 1
	}
	for test, at := range entries {
		fromFactory := methods[test.Suite] > 1 && !lone[test.Suite]
		s.markRetries(results, at, !fromFactory && s.isOneRetriedTest(results, at))
	}
}

// mayBeRetried reports whether the suite's ith testcase is a skip that gives no reason to be one.
func (s *suite) mayBeRetried(results []evidence.Result, i int) bool {
	f := s.skipped[i]
	switch {
	case f == nil || f.lostToDependency() || f.inConfiguration():
		return false
	case f.kind != "":
		return !skipWords.MatchString(f.kind)
	case f.message == "":
		// TestNG's own reporters have no properties. They name every row alike, and keep no order.
		return s.properties > 0 || s.likeGradles() && s.name == results[s.cases[i].last].Suite
	}
	copied := false // from a set-up that has just failed
	if i > 0 {
		before, res := &results[s.cases[i-1].last], &results[s.cases[i].last]
		copied = before.Test != res.Test && before.Message == f.message && strings.Contains(before.Stack, configuration)
	}
	return !copied && !skipWords.MatchString(f.message)
}

// isOneRetriedTest reports whether the testcases of one name lie as a retry analyzer
// leaves them: side by side, and all skipped but the last.
func (s *suite) isOneRetriedTest(results []evidence.Result, at []int) bool {
	last := at[len(at)-1]
	res := &results[s.cases[last].last]
	_, isRow := s.rowOf(res.Name)
	ran := func(i int) bool { return !s.mayBeRetried(results, i) }
	return (isRow || jvmMethod.MatchString(res.Name)) && res.Outcome != evidence.Skip &&
		last-at[0] == len(at)-1 && !slices.ContainsFunc(at[:len(at)-1], ran)
}

// markRetries fails the skips among the testcases of one name that were retried. Those
// that have their exception speak for themselves, and the rest only if byLayout is set.
func (s *suite) markRetries(results []evidence.Result, at []int, byLayout bool) {
	var next *evidence.Result
	for _, i := range slices.Backward(at) {
		res, f := &results[s.cases[i].last], s.skipped[i]
		switch {
		case !s.mayBeRetried(results, i):
		case next == nil, f.kind == "" && !byLayout:
			continue
		case f.kind == "" && next.Outcome == evidence.Fail && (f.message == "" || f.message == next.Message):
			// One steady failure must not look like two kinds.
			res.Outcome, res.Retried, res.Message, res.Stack = evidence.Fail, true, next.Message, next.Stack
		default:
			res.Outcome, res.Retried = evidence.Fail, true
			explain(res, []fault{{message: cmp.Or(f.message, f.kind, unrecordedRetry), kind: f.kind, trace: f.trace}}, "")
		}
		next = res
	}
}

// row is the name of one invocation of a method with a data provider.
type row struct {
	before, after string
	number        int
}

func (s *suite) rowOf(name string) (r row, ok bool) {
	spelling := surefireRow
	if s.likeGradles() {
		spelling = gradleRow
	}
	m := spelling.FindStringSubmatch(name)
	if m == nil {
		return row{}, false
	}
	number, _ := strconv.Atoi(m[2])
	return row{m[1], m[3], number}, true
}

func (r row) method() string {
	method, _, _ := strings.Cut(r.before, "[")
	return method
}

// renumberRows gives each row the name that it has in a run without retries, so
// that its attempts are one test, and the rows after it keep their history.
func (s *suite) renumberRows(results []evidence.Result) {
	var last row
	retries := 0
	for i, c := range s.cases {
		r, ok := s.rowOf(results[c.last].Name)
		switch {
		case !ok || r.method() != last.method() || r.number != last.number+1:
			retries = 0
		case r.before == last.before && r.after == last.after && s.mayBeRetried(results, i-1):
			retries++
		}
		last = r
		for j := c.first; j <= c.last && retries > 0; j++ {
			results[j].Name = fmt.Sprint(r.before, r.number-retries, r.after)
		}
	}
}

// noteFailedDependencies finds the tests that were skipped because one that they depend on failed.
func (p *parser) noteFailedDependencies(s *suite, results []evidence.Result) {
	failed := map[string]bool{}
	for _, f := range s.failed {
		method, _, _ := strings.Cut(results[f.last].Name, "[")
		failed[method] = true
	}
	for i, c := range s.cases {
		f := s.skipped[i]
		if f == nil || !f.lostToDependency() || len(failed) == 0 {
			continue
		}
		// A skipped method has the same effect. Older versions do not name the methods.
		_, list, _ := strings.Cut(f.message, failedDependency)
		named := namedInSkip.FindAllStringSubmatch(list, -1)
		if len(named) == 0 || slices.ContainsFunc(named, func(m []string) bool { return failed[m[1]] }) {
			p.Lose("%s was skipped, as it depends on a test that failed", text.Line(results[c.last].String(), 200))
		}
	}
}
