package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/report"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

func TestEveryFailureOfAnAttemptIsKeptApart(t *testing.T) {
	junit := func(inner string) string {
		return `<testsuite name="s"><testcase classname="c" name="t">` + inner + `</testcase></testsuite>`
	}
	var noisy strings.Builder
	say := func(line string) {
		fmt.Fprintf(&noisy, `{"Action":"output","Package":"p","Test":"T","Output":%q}`+"\n", line+"\n")
	}
	noisy.WriteString(`{"Action":"run","Package":"p","Test":"T"}` + "\n")
	for i := range 3000 {
		say(fmt.Sprintf("    log.go:3: 2026-03-01T09:00:00Z INFO round %d", i))
		if i == 1500 {
			say("    a_test.go:9: lock held")
		}
	}
	noisy.WriteString(`{"Action":"fail","Package":"p","Test":"T"}` + "\n" + `{"Action":"fail","Package":"p"}` + "\n")

	for name, tc := range map[string]struct {
		report string
		want   []string
	}{
		"JUnit": {junit(`<failure message="lock held"/><error message="total is wrong">total is wrong</error>`), []string{"lock held", "total is wrong"}},
		"Jest": {
			`{"numTotalTests":1,"testResults":[{"name":"a.test.js","status":"failed","assertionResults":[{"title":"t","status":"failed",` +
				`"failureMessages":["Error: lock held\n    at a.test.js:2:1","Error: total is wrong\n    at a.test.js:3:1"]}]}]}`,
			[]string{"Error: lock held", "Error: total is wrong"},
		},
		"Playwright": {
			`{"config":{},"suites":[{"title":"a.spec.js","specs":[{"title":"t","tests":[{"results":[{"status":"failed",` +
				`"error":{"message":"Error: lock held","stack":"Error: lock held\n    at a.spec.js:2:1"},` +
				`"errors":[{"message":"Error: lock held"},{"message":"Error: total is wrong\n    at a.spec.js:3:1"}]}]}]}]}]}`,
			[]string{"Error: lock held", "Error: total is wrong"},
		},
		"Cucumber":      {junit("<failure message=\"timed out\">timed out</failure><system-out>Given a cart....passed\nWhen it is paid....failed</system-out>"), []string{"timed out\nin the step When it is paid"}},
		"a long Go log": {noisy.String(), []string{"a_test.go: lock held"}},
	} {
		run, err := report.Read(t.Context(), name, strings.NewReader(tc.report))
		require.NoError(t, err, name)
		var got []string
		for _, f := range symptom.Faults(run.Results[0]) {
			p := f.Pattern()
			p.At = nil
			got = append(got, symptom.DescribePattern(p))
			assert.False(t, f.Cut, name)
		}
		assert.Equal(t, tc.want, got, name)
	}
}
