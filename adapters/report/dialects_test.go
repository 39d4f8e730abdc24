package report_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/report"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

// The reports under testdata were written by Bazel 6.6, Ginkgo 2.37, cargo-nextest 0.9.132, and TestNG 7.10
// under Surefire 3.5 and Gradle 9.3. Paths, system properties and the build tools' own frames were cut.

func readData(t *testing.T, patterns ...string) evidence.Run {
	t.Helper()
	for i := range patterns {
		patterns[i] = "testdata/" + patterns[i]
	}
	run, err := report.ReadFiles(t.Context(), patterns...)
	require.NoError(t, err)
	return run
}

// collect reads reports, each given as its name and then its content.
func collect(t *testing.T, files ...string) evidence.Run {
	t.Helper()
	var c report.Collector
	for file := range slices.Chunk(files, 2) {
		require.NoError(t, c.Add(t.Context(), file[0], strings.NewReader(file[1])))
		c.Run() // Asking on the way changes nothing.
	}
	return c.Run()
}

func attemptsByName(run evidence.Run) map[string]string {
	got := map[string]string{}
	for _, r := range run.Results {
		got[r.Name] = strings.TrimSpace(got[r.Name] + " " + marks(r))
	}
	return got
}

func judge(t *testing.T, run evidence.Run) (a *flakewarden.Assessment, blocking []string) {
	t.Helper()
	engine, err := flakewarden.New()
	require.NoError(t, err)
	a, err = engine.Judge(t.Context(), run)
	require.NoError(t, err)
	for _, v := range a.Verdicts {
		if v.Blocking {
			blocking = append(blocking, v.Name)
		}
	}
	return a, blocking
}

func firstFailure(run evidence.Run, name string) evidence.Result {
	failed := func(r evidence.Result) bool { return r.Name == name && r.Outcome == evidence.Fail }
	return run.Results[slices.IndexFunc(run.Results, failed)]
}

func TestBazelsAttempts(t *testing.T) {
	run := readData(t, "bazel")
	assert.Equal(t, map[string]string{
		"shop/flakes": "fail+ fail+ pass", "shop/fails": "fail+ fail+ fail", "shop/hangs": "fail+ pass",
		"shop/crashes": "fail+ pass", "counts": "pass", "adds": "pass pass", "saves": "fail+ pass", "frees": "pass pass",
		"shop/sharded_shard_1/2": "pass", "shop/sharded_shard_2/2": "fail+ pass",
		"shop/both_shard_1/2": "pass", "shop/both_shard_2/2": "fail+ pass",
		"shop/sampled": "pass/sample fail+ fail+ fail",
	}, attemptsByName(run))
	a, blocking := judge(t, run)
	assert.Empty(t, a.Incomplete)
	assert.ElementsMatch(t, []string{"shop/fails", "shop/sampled"}, blocking)

	// An attempt that failed outside its report explains no exit status, and nor does one that was retried.
	run = readData(t, "bazel/shop/leaks", "bazel/shop/flakes")
	run.NoteExitStatus(3)
	assert.NotEmpty(t, run.Incomplete)
}

func TestBazelExcusesOnlyWhatItsOwnRetryPassed(t *testing.T) {
	const (
		first   = "t/test_attempts/attempt_1.xml"
		crashed = `<testsuite name="t"><testcase name="t"><error message="exited with error code 139"/></testcase></testsuite>`
		exited  = `<testsuite name="t"><testcase name="t"/></testsuite>`
	)
	failed, passed, noSetUp := suiteOf("", "-a"), suiteOf("", "a"), suiteOf("", "-initializationError")
	for name, s := range map[string]struct {
		files []string
		green bool
	}{
		"a retry, given last":                {[]string{"t/test.xml", passed, first, failed}, true},
		"a copy of the folder":               {[]string{first, failed, "t/test.xml", passed, "x/" + first, failed, "x/t/test.xml", passed}, true},
		"a set-up that recovered":            {[]string{first, noSetUp, "t/test.xml", passed}, true},
		"a set-up, then no tests":            {[]string{first, noSetUp, "t/test.xml", exited}, false},
		"no last attempt":                    {[]string{first, failed, "t/test_attempts/attempt_2.xml", passed}, false},
		"another target's pass":              {[]string{first, failed, "u/test.xml", passed}, false},
		"the like failure of another target": {[]string{first, failed, "t/test.xml", passed, "u/test.xml", failed}, false},
		"the like failure of another run": {[]string{
			"t/run_1_of_2/test_attempts/attempt_1.xml", failed, "t/run_1_of_2/test.xml", passed,
			"t/run_2_of_2/test_attempts/attempt_1.xml", failed, "t/run_2_of_2/test.xml", failed,
		}, false},
		"an early exit":            {[]string{first, failed, "t/test.xml", exited}, false},
		"a crash, then no tests":   {[]string{first, crashed, "t/test.xml", "<testsuite/>", "u/test.xml", passed}, false},
		"two streams of one name":  {[]string{first, failed, "t/test.xml", suiteOf("", "b"), "t/test.xml", passed}, false},
		"one shard, judged alone":  {[]string{"t/shard_1_of_2/test.xml", passed}, true},
		"shards that are the same": {[]string{"t/shard_1_of_2/test.xml", passed, "t/shard_2_of_2/test.xml", passed}, true},
		"a missing shard":          {[]string{"t/shard_1_of_2/test.xml", passed, "u/test.xml", exited}, false},
	} {
		a, blocking := judge(t, collect(t, s.files...))
		assert.Equal(t, s.green, len(blocking) == 0 && a.Incomplete == "", name)
	}
}

func TestBazelsAttemptsAreInTheFolderOfTheLast(t *testing.T) {
	var c report.Collector
	require.NoError(t, c.AddFiles(t.Context(), "testdata/bazel/shop/cases"))
	assert.Equal(t, filepath.FromSlash("testdata/bazel/shop/cases"), c.Folder(c.Run().Results[0].Report))
}

func TestGinkgosAttempts(t *testing.T) {
	run, steady := readData(t, "ginkgo/attempts.xml"), readData(t, "ginkgo/steady.xml")
	assert.Equal(t, map[string]string{
		"[It] depot passes": "pass", "[It] depot repeats well": "pass",
		"[It] depot saves [slow]": "fail+ fail+ pass", "[It] depot panics once": "fail+ pass",
		"[It] depot hangs once": "fail+ pass", "[It] depot fails twice at once": "fail+ pass",
		"[It] depot badly fails [bad]": "fail+ fail", "[It] depot badly gives up [bad]": "fail+ skip",
		"[It] depot badly repeats [bad]": "pass/sample pass/sample fail",
	}, attemptsByName(run))
	_, blocking := judge(t, run)
	assert.Len(t, blocking, 3)
	for _, name := range blocking {
		assert.Contains(t, name, "badly")
	}

	// A failure is the same one whether the timeline has it or the element, so one quarantine covers both.
	for _, r := range steady.Results {
		if r.Outcome != evidence.Fail || strings.Contains(r.Name, "badly") {
			continue
		}
		retried := firstFailure(run, r.Name)
		assert.Equal(t, retried.Message, r.Message)
		assert.Equal(t, symptom.Sign(retried), symptom.Sign(r), r.Name)
		assert.Equal(t, strings.Contains(r.Name, "twice"), strings.Contains(r.Stack, evidence.NextFailure), r.Name)
	}
	saves := firstFailure(run, "[It] depot saves [slow]")
	assert.Equal(t, "lock held\n  by another", saves.Message)
	assert.Equal(t, "example.com/depot/depot_test.go:20", fmt.Sprint(saves.File, ":", saves.Line))
}

func TestGinkgosAttemptsUnderGoTest(t *testing.T) {
	for _, file := range []string{"go.json", "go.v.json", "go.vv.json"} {
		run := readData(t, "ginkgo/"+file)
		require.Equal(t, "TestDepot:fail+ TestDepot:fail+ TestDepot:pass", outline(run), file)
		assert.Equal(t, "a spec failed, and Ginkgo retried it: depot saves [slow]", run.Results[0].Message, file)
		assert.Equal(t, "example.com/depot/depot_test.go:26", run.Results[1].Stack, file)
		_, blocking := judge(t, run)
		assert.Empty(t, blocking)
	}
}

func TestTestNGsRetries(t *testing.T) {
	common := map[string]string{
		"passes": "pass", "saves": "fail+ fail+ pass", "bare": "fail+ pass", "fails": "fail+ fail+ fail",
		"skips": "skip", "depends": "skip", "mostly": "pass pass pass", "first": "pass", "open": "fail", "second": "skip",
	}
	for files, own := range map[string]map[string]string{
		"surefire.xml": {
			"givesUp":         "skip skip", // It does not say which of the two was meant.
			"rowFlakes[1](1)": "pass", "rowFlakes[2](2)": "fail+ pass", "rowFlakes[3](3)": "pass",
			"rowFails[1](1)": "pass", "rowFails[2](2)": "fail+ fail+ fail", "rowFails[3](3)": "pass",
			"rowSkips[1](1)": "skip", "rowSkips[2](2)": "pass", "rowSkips[3](3)": "pass",
		},
		"gradle*.xml": {
			"givesUp":         "fail+ skip",
			"rowFlakes[0](1)": "pass", "rowFlakes[1](2)": "fail+ pass", "rowFlakes[2](3)": "pass",
			"rowFails[0](1)": "pass", "rowFails[1](2)": "fail+ fail+ fail", "rowFails[2](3)": "pass",
			"rowSkips[0](1)": "skip", "rowSkips[1](2)": "pass", "rowSkips[2](3)": "pass",
		},
	} {
		run := readData(t, "testng/"+files)
		maps.Copy(own, common)
		assert.Equal(t, own, attemptsByName(run), files)
		assert.Contains(t, run.Incomplete, "shop.CartTest depends was skipped, as it depends on a test that failed")
		assert.Contains(t, run.Incomplete, "later tests never ran (open)")
		assert.Contains(t, firstFailure(run, "saves").Message, "lock held")
		assert.Contains(t, firstFailure(run, "fails").Stack, "CartTest.java:9")
	}
	for _, own := range []string{"junitreports.xml", "suite.xml"} {
		assert.NotContains(t, outline(readData(t, "testng/"+own)), "+", "TestNG's own reporters cannot tell a row from a retry")
	}
}

func TestASkipThatIsOnlyASkip(t *testing.T) {
	skip := func(name, attributes, trace string) string {
		return fmt.Sprintf(`<testcase classname="C" name=%q><skipped %s>%s</skipped></testcase>`, name, attributes, trace)
	}
	const held, setUp = `message="lock held"`, "at org.testng.internal.invokers.ConfigInvoker.invokeConfigurationMethod(X.java:1)"
	const depends = `message="Method C.b() depends on not successfully finished methods [C.a() on instance C@1]"`
	for name, s := range map[string]struct{ input, want string }{
		"a retry":         {skip("a", held, "") + cases("", "a"), "a:fail+ a:pass"},
		"apart":           {skip("a", held, "") + cases("", "b", "a"), "a:skip b:pass a:pass"},
		"by its words":    {skip("a", `message="Skipping on arm"`, "") + cases("", "a"), "a:skip a:pass"},
		"with a count":    {skip("a", held, "") + cases("", "a", "a"), "a:skip a:pass a:pass"},
		"from a factory":  {skip("a", held, "") + cases("", "a", "b", "b"), "a:skip a:pass b:pass b:pass"},
		"a display name":  {skip("it works", held, "") + cases("", "it works"), "it works:skip it works:pass"},
		"not of TestNG":   {skip("a", `type="x.Off"`, "at org.junit.X.y(X.java:1)") + cases("", "a"), "a:skip a:pass"},
		"a set-up's copy": {skip("a", `type="x.Boom"`, setUp) + cases("", "a"), "a:skip a:pass"},
		"after a skip":    {skip("a", held, "") + skip("b", depends, "") + cases("<failure/>", "-c"), "a:skip b:skip c:fail"},
		"after a failure": {
			cases("<failure/>", "-a") + skip("a", `type="x.Boom"`, "at org.testng.X.y(X.java:1)") + cases("", "a"),
			"a:fail~ a:fail+~ a:pass~",
		},
	} {
		assert.Equal(t, s.want, outline(collect(t, "a.xml", "<testsuite>"+s.input+"</testsuite>")), name)
	}
}

func TestNextestsResults(t *testing.T) {
	run := readData(t, "nextest/flaky-result.xml")
	assert.Equal(t, map[string]string{
		"tests::passes": "pass", "tests::saves": "fail+ fail+ pass", "tests::fails": "fail+ fail+ fail",
	}, attemptsByName(run))
	assert.Contains(t, run.Incomplete, "nextest failed depot tests::saves for being flaky")

	assert.Equal(t, "saves:pass~/sample saves:fail~ saves:pass~/sample", outline(readData(t, "nextest/stress.xml")))
	assert.Equal(t, ":fail !", outline(readData(t, "nextest/setup.xml")))
	unretried := "<testsuite>" + cases(`<failure type="flaky failure"/>`, "-a") + "</testsuite>"
	assert.Equal(t, "a:fail", outline(collect(t, "a.xml", unretried)))
}

// trxOf writes a TRX with one test, and a result of it from each assembly. It fails in the first.
func trxOf(class string, assemblies ...string) string {
	var results, definitions string
	for i, file := range assemblies {
		outcome := map[bool]string{true: "Failed", false: "Passed"}[i == 0]
		results += fmt.Sprintf(`<UnitTestResult testId="t" executionId="e%d" testName="a" outcome=%q/>`, i, outcome)
		definitions += fmt.Sprintf(`<UnitTest id="t"><Execution id="e%d"/><TestMethod codeBase="%s" className=%q/></UnitTest>`, i, file, class)
	}
	return "<TestRun><Results>" + results + "</Results><TestDefinitions>" + definitions + "</TestDefinitions></TestRun>"
}

func TestTargetFrameworksAreVariantsWhereThereAreSeveral(t *testing.T) {
	const old, current = `C:\net6.0\bin\Debug\net472\win-x64\Shop.Net8.0.dll`, "/ci/artifacts/bin/debug_net8.0/Shop.dll"
	nunit := func(assembly string) string {
		return `<test-run><test-suite type="Assembly" fullname="` + assembly + `">` +
			`<test-case classname="C" name="a" result="Passed"/></test-suite></test-run>`
	}
	failed, passed := suiteOf("", "-a"), suiteOf("", "a")
	for name, s := range map[string]struct{ files, want []string }{
		"one":          {[]string{"a.trx", trxOf("C", current)}, []string{""}},
		"one for each": {[]string{"a.trx", trxOf("C", old), "b.trx", trxOf("D", current)}, []string{"", ""}},
		"two reports":  {[]string{"a.trx", trxOf("C", old), "b.trx", trxOf("C", current)}, []string{"net472", "net8.0"}},
		"one report":   {[]string{"a.trx", trxOf("C", old, current)}, []string{"net472", "net8.0"}},
		"NUnit": {
			[]string{"a.xml", nunit("/bin/net8.0-windows10.0.1/S.dll"), "b.xml", nunit("/bin/net8.0/S.dll")},
			[]string{"net8.0-windows10.0.1", "net8.0"},
		},
		"by the names": {
			[]string{"S.NETFramework48.xml", failed, "S.NETCoreApp100.xml", passed, "S-NETCoreApp31.xml", passed + " "},
			[]string{"net48", "net10.0", "netcoreapp3.1"},
		},
		"by the folders": {[]string{"net9.0/r.xml", failed, "r_net8.0_20260301.xml", passed}, []string{"net9.0", "net8.0"}},
		"other words":    {[]string{"subnet20/r.xml", failed, "net1/r.xml", passed, "net48/r.xml", passed + " "}, []string{"", "", ""}},
	} {
		var got []string
		for _, r := range collect(t, s.files...).Results {
			assert.False(t, r.Namesake, name)
			got = append(got, r.Variant)
		}
		assert.Equal(t, s.want, got, name)
	}
}
