package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
)

func isDated(t *testing.T, input string) bool {
	run := read(t, input)
	require.Len(t, run.Reports, 1, input)
	require.Equal(t, run.Reports[0], run.Results[0].Report, input)
	return strings.HasSuffix(run.Reports[0], evidence.DatedMark)
}

func TestAReportThatSaysWhenItRanIsDated(t *testing.T) {
	for _, layout := range []string{
		`<testsuite timestamp=%q><testcase name="a"/></testsuite>`,
		`<testsuites timestamp=%q><testsuite><testcase name="a"/></testsuite></testsuites>`,
		`{"Time":%q,"Action":"pass","Package":"p","Test":"A"}`,
		`{"Action": "pass", "Package": "p", "Test": "A", "Time": %q}`,
		`{"config":{},"suites":[{"specs":[{"title":"a","tests":[{}]}]}],"stats":{"startTime":%q}}`,
		`<TestRun><Times start=%q/><UnitTestResult testName="a" outcome="Passed"/></TestRun>`,
		`<TestRun><UnitTestResult testName="a" outcome="Passed" startTime=%q/></TestRun>`,
		`<test-run start-time=%q><test-case name="a" result="Passed"/></test-run>`,
	} {
		for stamp, want := range map[string]bool{
			"2026-03-01T09:00:00":           true,
			"2026-03-01T00:00:00.25+01:00":  true,
			"2026-03-01 09:00:00Z":          true,
			"Sun, 01 Mar 2026 09:00:00 GMT": true,
			"":                              false,
			"unknown":                       false,
			"2026-03-01":                    false,
			"2026-03-01T00:00:00.000+01:00": false,
			"1970-01-01T00:00:00":           false,
			"1969-12-31T16:00:00.2026":      false,
			"0001-01-01T01:00:00+01:00":     false,
		} {
			input := fmt.Sprintf(layout, stamp)
			assert.Equal(t, want, isDated(t, input), input)
		}
	}
	for _, layout := range []string{
		`{"numTotalTests":1,"startTime":%s,"testResults":[{"assertionResults":[{"title":"a","status":"passed"}]}]}`,
		`{"results":{"summary":{"start":%s},"tests":[{"name":"a","status":"passed"}]}}`,
	} {
		for stamp, want := range map[string]bool{"1772355600123": true, "0": false, "1500": false, "null": false, "{}": false} {
			input := fmt.Sprintf(layout, stamp)
			assert.Equal(t, want, isDated(t, input), input)
		}
	}
}

func TestADateInAMessageDatesNothing(t *testing.T) {
	for _, input := range []string{
		`<testsuite><testcase name="a"><failure><![CDATA[<x timestamp="2026-03-01T09:00:00"/>]]></failure></testcase></testsuite>`,
		events(`say {"Time":"2026-03-01T09:00:00Z"},pass A,pass`),
	} {
		assert.False(t, isDated(t, input), input)
	}
}
