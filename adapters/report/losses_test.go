package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/report"
)

func TestLossesThatAReportShows(t *testing.T) {
	oldGo := strings.Replace(gotestsumSuite("TestA"), "1.26", "1.23", 1)
	for input, want := range map[string]string{
		suiteOf(`name="s" errors="1"`, "a"):                                                                          "the totals of s show 1 failure that no test case has",
		suiteOf(`name="s" errors="1" failures="1"`, "-a"):                                                            "1 failure that no test case has",
		`<testsuites failures="2">` + suiteOf("", "a") + "</testsuites>":                                             "the totals of the report show 2 failures",
		`<testsuites errors="1">` + oldGo + "</testsuites>":                                                          "no test case has",
		suiteOf("", "~cart > adds", "~cart > in > pays", "ok", "-cart"):                                              "C cart failed, and its tests were skipped",
		suiteOf("", "-setUp", "~adds"):                                                                               "C setUp failed, and its tests were skipped",
		`<testsuite><testcase name="a"><failure type="cancelledByParent"/></testcase></testsuite>`:                   "cancelled",
		`<TestRun><UnitTestResult testName="a" outcome="NotRunnable"/></TestRun>`:                                    "a could not be started",
		`<TestRun><UnitTestResult outcome="Passed"/><ResultSummary><Counters failed="1"/></ResultSummary></TestRun>`: "no test did",
		`<test-run><test-case name="a" result="Skipped" runstate="NotRunnable"/></test-run>`:                         "a could not be started",
		`{"results":{"summary":{"failed":1},"tests":[{"name":"a","status":"passed"}]}}`:                              "1 failure that no test has",
		`{"success":false,"testResults":[{"assertionResults":[{"title":"a","status":"passed"}]}]}`:                   "no test did",
		events("fail A,say FAIL\tp\t1s,fail"):                                                                        "exited before its tests had ended",
		events("fail A,say FAIL,say exit status 3,fail"):                                                             "failed after its tests too (exit status 3)",
		events("pass A,pass") + `{"Action":"build-output","Output":"# q"}`:                                           "in the middle of a build",
	} {
		assert.Contains(t, read(t, input).Incomplete, want, input)
	}
}

func TestReportsThatLostNothing(t *testing.T) {
	for _, input := range []string{
		suiteOf(`errors="1" failures="0" tests="9"`, "-a"),
		suiteOf(`errors="NaN" failures=""`, "a"),
		`<testsuite failures="2"><testcase name="a"><failure/><rerunFailure/></testcase></testsuite>`,
		`<testsuites errors="1">` + gotestsumSuite("TestA") + "</testsuites>", // a linker's warning
		suiteOf("", "cart > adds", "~cart > pays", "-cart"),
		suiteOf("", "-adds", "~adds two"),
		suiteOf("", "-setUp", "adds", "~pays"),
		gotestsumSuite("-TestA", "~TestA/b"),
		`<testsuite><testcase name="DISABLED_a" classname="C" status="notrun" result="suppressed"/></testsuite>`,
		events("fail A,say FAIL,say stopping the database,say exit status 1,say FAIL\tp\t1s,fail"),
	} {
		assert.Empty(t, read(t, input).Incomplete, input)
	}
}

func TestShardsMustAddUp(t *testing.T) {
	// A shard is its number of 3, and then its project.
	for shards, want := range map[string]string{
		"2a":                "",
		"2a 2b":             "",
		"1a 2a 3a":          "",
		"1a 2a 3a 1a 2a 3a": "",
		"1a 3a":             "expects 3",
		"1a 2a 3a 1b":       "expects 6",
		"1a 2a 2a":          "shard 2 of 3 came more often than others; give one report of each",
		"1a 1a 2a 3a":       "shard 1 of 3 came more often than others; give one report of each",
	} {
		var reports report.Collector
		for i, shard := range strings.Fields(shards) {
			content := fmt.Sprintf(`{"config":{"shard":{"current":%[1]c,"total":3}},"suites":[{"file":"%[1]c.ts",
				"specs":[{"tests":[{"projectName":"%[2]c","results":[{"status":"passed","duration":%[3]d}]}]}]}]}`, shard[0], shard[1], i)
			require.NoError(t, reports.Add(t.Context(), shard, strings.NewReader(content)))
		}
		run := reports.Run()
		got := run.Incomplete
		if run.ExpectedReports > 0 {
			got += fmt.Sprint("expects ", run.ExpectedReports)
		}
		assert.Equal(t, want, got, shards)
	}
}
