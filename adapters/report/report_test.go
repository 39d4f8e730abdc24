package report_test

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/report"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

// events writes a Go stream from "action [test]" steps. "in name" turns to another
// package, and "say line" is the package's own output.
func events(steps string) (stream string) {
	pkg := "p"
	for step := range strings.SplitSeq(steps, ",") {
		switch action, rest, _ := strings.Cut(step, " "); action {
		case "in":
			pkg = rest
		case "say":
			stream += fmt.Sprintf(`{"Action":"output","Package":%q,"Output":%q}`+"\n", pkg, rest+"\n")
		default:
			stream += fmt.Sprintf(`{"Action":%q,"Package":%q,"Test":%q}`+"\n", action, pkg, rest)
		}
	}
	return stream
}

func failThenPass(suite, name string) string {
	return fmt.Sprintf(`%s<testcase classname="C" name=%[2]q><failure type="java.lang.Error"/></testcase><testcase classname="C" name=%[2]q/></testsuite>`, suite, name)
}

const gradle = `<testsuite name="C" hostname="h"><properties/>`

// In want, + is a retried attempt, ~ a namesake, / starts a repeat, and ! is an incomplete run.
var samples = map[string]struct{ input, want string }{
	"surefire":           {`<testsuite><testcase name="a"><flakyFailure/></testcase><testcase name="b"><rerunError/><error/></testcase></testsuite>`, "a:fail+ a:pass b:fail+ b:fail"},
	"pytest":             {`<testsuite name="pytest"><testcase name="a"/><testcase name="a"/></testsuite>`, "a:fail+ a:pass"},
	"gradle retry":       {failThenPass(gradle, "a()"), "a():fail+ a():pass"},
	"gradle parameters":  {failThenPass(gradle, "[1]"), "[1]:fail~ [1]:pass~"},
	"unknown producer":   {failThenPass("<testsuite>", "a"), "a:fail~ a:pass~"},
	"suite error":        {`<testsuite name="C"><error/></testsuite>`, ":fail !"},
	"go rerun":           {"noise\n" + events("run A,fail A,fail,run A,pass A,pass"), "A:fail+ A:pass"},
	"go stops":           {events("run A,pass A"), "A:pass !"},
	"go partial rerun":   {events("run A,fail,run A,pass A,pass"), "A:fail+ A:pass !"},
	"go whole rerun":     {events("run A,fail,run A,pass A,run B,pass B,pass"), "A:fail+ A:pass B:pass"},
	"go retry attribute": {`{"Action":"attr","Package":"p","Test":"A","Key":"flakewarden.retried","Value":"{}"}` + "\n" + events("pass A,pass"), "A:fail+ A:pass"},
	"playwright":         {`{"config":{"maxFailures":1},"suites":[{"specs":[{"title":"a","tests":[{"results":[{"status":"failed"},{"status":"timedOut"}]}]}]}]}`, "a:fail+ a:fail !"},
	"jest":               {`{"numTotalTests":1,"testResults":[{"assertionResults":[{"fullName":"a","status":"passed","invocations":2}]}]}`, "a:fail+ a:pass"},
	"ctrf":               {`{"results":{"tests":[{"name":"a","status":"passed","retries":1}]}}`, "a:fail+ a:pass"},
	"trx":                {`<TestRun><UnitTestResult testName="a" outcome="Passed"/><ResultSummary outcome="Aborted"/></TestRun>`, "a:pass !"},
	"nunit":              {`<test-run><test-case name="a" result="Inconclusive"/><test-case name="b" result="Failed"/></test-run>`, "a:skip b:fail"},
}

func marks(r evidence.Result) string {
	marks := string(r.Outcome) + map[bool]string{true: "+"}[r.Retried] + map[bool]string{true: "~"}[r.Namesake]
	return strings.TrimSuffix(marks+"/"+string(r.Repeat), "/")
}

func outline(run evidence.Run) string {
	var words []string
	for _, r := range run.Results {
		words = append(words, r.Name+":"+marks(r))
	}
	if run.Incomplete != "" {
		words = append(words, "!")
	}
	return strings.Join(words, " ")
}

func TestRead(t *testing.T) {
	for name, s := range samples {
		t.Run(name, func(t *testing.T) {
			for _, input := range []string{s.input, strings.ReplaceAll(s.input, "\n", "\r"), "\ufeff" + strings.ReplaceAll(s.input, "\n", "\r\n")} {
				run, err := report.Read(t.Context(), name, strings.NewReader(input))
				require.NoError(t, err)
				assert.Equal(t, s.want, outline(run))
			}
			for n := range len(s.input) {
				if s.input[0] == '<' || !strings.Contains(s.input, "Action") {
					run, err := report.Read(t.Context(), name, strings.NewReader(s.input[:n]))
					require.Error(t, err, "cut at %d", n)
					assert.NotEmpty(t, run.Incomplete)
				}
			}
		})
	}
}

func TestReadFiles(t *testing.T) {
	dir, good := t.TempDir(), samples["pytest"].input
	testenv.WriteFiles(t, dir, map[string]string{"a/b/r.xml": good, "a/copy.xml": good, "a/r.txt": "", "a/c.xml": "<coverage/>", "cut/r.xml": "", "none/r.txt": "x"})
	for _, pattern := range []string{"a", "a/**/*.xml", "a/*.xml"} {
		run, err := report.ReadFiles(t.Context(), filepath.Join(dir, pattern))
		require.NoError(t, err)
		assert.Equal(t, samples["pytest"].want, outline(run))
	}
	for pattern, want := range map[string]error{"cut": report.ErrCutOff, "none": report.ErrNoReport, "*.trx": report.ErrNoReport, "a/c.xml": report.ErrFormat} {
		_, err := report.ReadFiles(t.Context(), filepath.Join(dir, pattern))
		assert.ErrorIs(t, err, want, pattern)
	}
}

func TestRefusals(t *testing.T) {
	_, err := report.Read(t.Context(), "deep", strings.NewReader(strings.Repeat("<testsuite>", 300)))
	assert.ErrorIs(t, err, report.ErrTooLarge)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = report.Read(ctx, "-", io.MultiReader())
	assert.ErrorIs(t, err, context.Canceled)
}
