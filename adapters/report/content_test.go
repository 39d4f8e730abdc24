package report_test

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/flakewarden/flakewarden/adapters/report"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

func read(t *testing.T, input string) evidence.Run {
	t.Helper()
	run, err := report.Read(t.Context(), filepath.Join("out", "report"), strings.NewReader(input))
	require.NoError(t, err)
	require.NotEmpty(t, run.Results)
	return run
}

// failures holds one failure, the same in each format.
var failures = map[string]string{
	"junit": `<testsuite><testcase classname="Cart" name="adds" time="1,5"><failure message="&#27;[31mzu spät">at Cart.add</failure></testcase></testsuite>`,
	"trx": `<TestRun><Results><UnitTestResult testId="1" testName="adds" outcome="Failed" duration="00:00:01.5"><Output><ErrorInfo><Message>zu spät</Message>
<StackTrace>at Cart.add</StackTrace></ErrorInfo></Output></UnitTestResult></Results>
<TestDefinitions><UnitTest id="1"><TestMethod className="Cart" name="adds"/></UnitTest></TestDefinitions></TestRun>`,
	"nunit": `<test-run><test-case classname="Cart" name="adds" result="Failed" duration="1.5"><failure><message>zu spät</message>
<stack-trace>at Cart.add</stack-trace></failure></test-case></test-run>`,
	"ctrf": `{"results":{"tests":[{"suite":"Cart","name":"adds","status":"failed","duration":1500,"message":"zu spät","trace":"at Cart.add"}]}}`,
	"playwright": `{"suites":[{"title":"Cart","file":"Cart","specs":[{"title":"adds","file":"Cart","tests":[{"expectedStatus":"passed",
"results":[{"status":"failed","duration":1500,"error":{"message":"\u001b[31mzu spät","stack":"at Cart.add"}}]}]}]}]}`,
}

func TestEachFormatGivesTheFailureHoweverItWasSaved(t *testing.T) {
	for format, input := range failures {
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(input, "\n", "\r\n"))
		require.NoError(t, err)
		for _, saved := range []string{input, wide} {
			r := read(t, saved).Results[0]
			assert.Equal(t, evidence.Test{Suite: "Cart", Name: "adds"}, r.Test, format)
			assert.Equal(t, []any{evidence.Fail, 1.5, "zu spät", "at Cart.add"}, []any{r.Outcome, r.Seconds, r.Message, r.Stack}, format)
		}
	}
}

func TestFailedSetUpLosesTests(t *testing.T) {
	for producer, testcase := range map[string]string{
		"JUnit":    `<testcase classname="Cart" name="initializationError"><error message="no database"/></testcase>`,
		"pytest":   `<testcase classname="" name="Cart"><error message="collection failure">ImportError</error></testcase>`,
		"unittest": `<testcase classname="" name="setUpClass (Cart)"><error message="no database"/></testcase>`,
		"Jest":     `<testcase classname="Test suite failed to run" name="Cart"><failure>SyntaxError</failure></testcase>`,
	} {
		run := read(t, "<testsuite>"+testcase+"</testsuite>")
		assert.Equal(t, evidence.Test{Suite: "Cart"}, run.Results[0].Test, producer)
		assert.NotEmpty(t, run.Incomplete, producer)
	}
	assert.NotEmpty(t, read(t, `<testsuite><testcase name="&quot;before all&quot; hook"><failure/></testcase></testsuite>`).Incomplete, "Mocha")
}

func TestAttachmentsAreFoundBesideTheReport(t *testing.T) {
	r := read(t, `<testsuite><testcase name="a"><failure/><system-out>[[ATTACHMENT|shots/page.html]]</system-out></testcase></testsuite>`).Results[0]
	require.Len(t, r.Attachments, 1)
	assert.True(t, strings.HasSuffix(r.Attachments[0].Path, filepath.Join("out", "shots", "page.html")), r.Attachments[0].Path)
}

func TestLongTextIsCutButARaceReportIsKept(t *testing.T) {
	padding := strings.Repeat("a line of the test's log\n", 40_000)
	r := read(t, `<testsuite><testcase name="a"><failure>`+padding+"WARNING: DATA RACE\n"+padding+`</failure></testcase></testsuite>`).Results[0]
	assert.Less(t, len(r.Message)+len(r.Stack), len(padding)/4)
	assert.Contains(t, r.Message+r.Stack, "WARNING: DATA RACE")
}

// endless repeats its text for ever, and counts what it gave.
type endless struct {
	text  string
	given int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.given%len(e.text):])
	e.given += n
	return n, nil
}

func TestAnEndlessLineIsRefusedAtTheLimit(t *testing.T) {
	testenv.SkipIfShort(t)
	line := &endless{text: strings.Repeat("x", 1<<20)}
	_, err := report.Read(t.Context(), "-", io.MultiReader(strings.NewReader(events("run A")), line))
	assert.ErrorIs(t, err, report.ErrTooLarge)
	assert.Less(t, line.given, parse.MaxPieceBytes*11/10)
}

func TestFailuresThatSayTooMuchInAllAreRefused(t *testing.T) {
	// Each retry repeats the text of its test, so a small report stands for a large one.
	reportOf := func(tests int, name string) io.Reader {
		test := fmt.Sprintf(`{"name":%q,"status":"failed","retries":999,"message":%q}`, name, strings.Repeat("x", 16_000))
		return strings.NewReader(`{"results":{"tool":{"name":"t"},"tests":[` + strings.Repeat(test+",", tests-1) + test + `]}}`)
	}
	_, err := report.Read(t.Context(), "one.json", reportOf(40, "a"))
	assert.ErrorIs(t, err, report.ErrTooLarge)
	assert.ErrorContains(t, err, "512 MiB")

	var reports report.Collector
	require.NoError(t, reports.Add(t.Context(), "a.json", reportOf(20, "a")))
	require.NoError(t, reports.Add(t.Context(), "copy.json", reportOf(20, "a")))
	assert.ErrorIs(t, reports.Add(t.Context(), "b.json", reportOf(20, "b")), report.ErrTooLarge)
	assert.NotEmpty(t, reports.Run().Incomplete)
}
