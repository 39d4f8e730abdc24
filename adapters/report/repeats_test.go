package report_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/report"
)

// cases writes testcases of the class C from their names. One that starts with - failed, and with ~ was skipped.
func cases(failure string, names ...string) (xml string) {
	for _, name := range names {
		body := map[byte]string{'-': failure, '~': "<skipped/>"}[name[0]]
		xml += fmt.Sprintf(`<testcase classname="C" name=%q>%s</testcase>`, strings.TrimLeft(name, "-~"), body)
	}
	return xml
}

func gradleSuite(names ...string) string {
	return gradle + cases(`<failure type="java.lang.Error">at C.a(C.java:1)</failure>`, names...) + "</testsuite>"
}

func gotestsumSuite(names ...string) string {
	return `<testsuite><properties><property name="go.version" value="go1.26.0"/></properties>` +
		cases(`<failure message="Failed">=== RUN x&#xA;--- FAIL: x</failure>`, names...) + "</testsuite>"
}

func suiteOf(attributes string, names ...string) string {
	return "<testsuite " + attributes + ">" + cases("<failure/>", names...) + "</testsuite>"
}

func TestOnlyATrueRetryIsUnmarked(t *testing.T) {
	const playwrightTest = `{"title":"a","tests":[{"results":[%s]}]}`
	for name, s := range map[string]struct{ input, want string }{
		"go, count":                {events("fail A,pass A,fail"), "A:fail A:pass/sample"},
		"go, count and a rerun":    {events("pass A,fail A,fail,pass A,pass"), "A:pass/sample A:fail+ A:pass/narrowed"},
		"go, alone":                {events("pass A,fail B,fail,pass B,pass"), "A:pass B:fail+ B:pass/narrowed"},
		"go, without a sibling":    {events("pass A/x,fail A/y,fail A,fail,pass A/y,pass A,pass"), "A/x:pass A/y:fail+ A:fail+ A/y:pass/narrowed A:pass/narrowed"},
		"go, without a package":    {events("in q,pass A,pass,in p,fail B,fail,pass B,pass"), "A:pass B:fail+ B:pass/narrowed"},
		"go, a package cached":     {events("in q,pass A,pass,in p,fail B,fail,pass B,pass,in q,pass A,say ok \tq\t(cached),pass"), "A:pass B:fail+ B:pass/narrowed A:pass"},
		"go, every package":        {events("in q,pass A,pass,in p,fail B,fail,pass B,pass,in q,pass A,pass"), "A:pass B:fail+ B:pass A:pass"},
		"go, no neighbour ran":     {events("in q,skip,in p,skip A,fail B,fail,pass B,pass"), "A:skip B:fail+ B:pass"},
		"go, wider the next time":  {events("fail B,fail,pass A,fail B,fail,pass B,pass"), "B:fail+ A:pass B:fail+ B:pass/narrowed"},
		"go, another seed":         {events("say -test.shuffle 1,pass A,fail B,fail,say -test.shuffle 2,pass B,pass A,pass"), "A:pass B:fail+ B:pass/altered A:pass"},
		"go, other subtests first": {events("pass A/x,pass,fail A/y,fail,pass A/y,pass"), "A/x:pass A/y:fail+ A/y:pass"},
		"go, a loop":               {events("fail A,fail,pass A,pass,pass A,pass"), "A:fail+ A:pass/sample A:pass/sample"},
		"go, a package's own":      {events("in q,pass A,pass,in p,pass B,say PASS,fail,pass B,pass"), "A:pass B:pass :fail B:pass"},
		"gotestsum, rerun":         {gotestsumSuite("-B", "A", "B"), "B:fail+ A:pass B:pass/narrowed"},
		"gotestsum, count":         {gotestsumSuite("-B", "A", "A", "B"), "B:fail A:pass A:pass B:pass/sample"},
		"gotestsum, count cut":     {gotestsumSuite("-B", "B", "C"), "B:fail B:pass/sample C:pass"},
		"gotestsum, either":        {gotestsumSuite("-B", "B"), "B:fail B:pass/sample"},
		"go-junit-report":          {"<testsuite>" + cases(`<failure message="Failed"/>`, "TestA", "-TestB", "TestB") + "</testsuite>", "TestA:pass TestB:fail TestB:pass/sample"},
		"gradle, without the rest": {gradleSuite("b()", "-a()", "a()"), "b():pass a():fail+ a():pass/narrowed"},
		"gradle, count":            {gradleSuite("-a", "a", "a"), "a:fail a:pass/sample a:pass/sample"},
		"gradle, a space":          {gradleSuite("-a ", "a"), "a:fail~ a:pass~/sample"},
		"surefire":                 {`<testsuite><properties><property/></properties><testcase name="a()"><flakyFailure type="a.B"/></testcase><testcase name="b()"/></testsuite>`, "a():fail+ a():pass b():pass"},
		"pytest, workers":          {suiteOf(`name="pytest" tests="4"`, "a", "a", "-b", "b"), "a:pass a:pass b:fail b:pass/sample"},
		"pytest, workers retry":    {suiteOf(`name="pytest" tests="4"`, "a", "a", "b", "b", "b"), "a:pass a:pass b:fail+ b:pass b:pass"},
		"nunit, a space":           {`<test-run><test-case name="a " result="Failed"/><test-case name="a" result="Passed"/></test-run>`, "a:fail~ a:pass~/sample"},
		"vitest, projects":         {`<testsuites name="vitest tests">` + suiteOf("", "-a") + suiteOf("", "a") + "</testsuites>", "a:fail~ a:pass~/sample"},
		"playwright, XML":          {`<testsuites id="">` + suiteOf(`name="a.ts" hostname="webkit"`, "-a", "a") + "</testsuites>", "a:fail a:pass/sample"},
		"playwright, repeat-each": {
			fmt.Sprintf(`{"config":{"projects":[{"repeatEach":2}]},"suites":[{"specs":[`+playwrightTest+","+playwrightTest+`]}]}`, `{"status":"failed"}`, `{"status":"failed"},{"status":"passed"}`),
			"a:fail a:fail+ a:pass/sample",
		},
	} {
		assert.Equal(t, s.want, outline(read(t, s.input)), name)
	}
}

func TestGradleLeavesOutTheClassesOfOtherReports(t *testing.T) {
	var reports report.Collector
	require.NoError(t, reports.Add(t.Context(), "a.xml", strings.NewReader(gradleSuite("-a()", "a()"))))
	assert.Equal(t, "a():fail+ a():pass", outline(reports.Run()))
	require.NoError(t, reports.Add(t.Context(), "b.xml", strings.NewReader(gradleSuite("b()"))))
	assert.Equal(t, "a():fail+ a():pass/narrowed b():pass", outline(reports.Run()))
}

func TestOnlyGradlesOwnReportsHoldNeighbours(t *testing.T) {
	const flake = `<testcase classname="C" name="a()"><flakyFailure type="java.lang.Error"/></testcase></testsuite>`
	for name, s := range map[string]struct {
		reports []string
		want    string
	}{
		"another producer":  {[]string{gradle + flake, suiteOf(`name="pytest" hostname="h"`, "b")}, "a():fail+ a():pass b:pass"},
		"another format":    {[]string{gradleSuite("-a()", "a()"), events("pass B,pass")}, "a():fail+ a():pass B:pass"},
		"a skipped class":   {[]string{gradle + flake, gradleSuite("~b()")}, "a():fail+ a():pass b():skip"},
		"a class that ran":  {[]string{gradle + flake, suiteOf("", "b"), gradleSuite("c()")}, "a():fail+ a():pass/narrowed b:pass c():pass"},
		"another retry":     {[]string{gradle + flake, gradleSuite("-b()", "b()")}, "a():fail+ a():pass/narrowed b():fail+ b():pass/narrowed"},
		"rewritten reports": {[]string{`<testsuite name="C">` + flake, suiteOf("", "b()")}, "a():fail+ a():pass/narrowed b():pass"},
	} {
		for range 2 {
			var reports report.Collector
			for _, content := range s.reports {
				require.NoError(t, reports.Add(t.Context(), name, strings.NewReader(content)))
			}
			assert.ElementsMatch(t, strings.Fields(s.want), strings.Fields(outline(reports.Run())), name)
			slices.Reverse(s.reports)
		}
	}
}
