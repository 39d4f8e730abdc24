package report_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/report"
	"github.com/flakewarden/flakewarden/evidence"
)

// Gradle 8.11 wrote these reports, with test-retry 1.6.2 and two retries, without and with mergeReruns.
func TestGradlesRetries(t *testing.T) {
	for folder, invocation := range map[string]string{
		"plain":  "real_defect true", // Another method's run could have that name.
		"merged": "flaky false",
	} {
		t.Run(folder, func(t *testing.T) {
			run, err := report.ReadFiles(t.Context(), "testdata/gradle/"+folder)
			require.NoError(t, err)
			engine, err := flakewarden.New()
			require.NoError(t, err)
			a, err := engine.Judge(t.Context(), run)
			require.NoError(t, err)

			assert.Equal(t, evidence.Counts{Attempts: 20, Passed: 10, Failed: 10}, a.Counts)
			assert.Equal(t, "shop.BrokenSetUpTest failed outside its tests (java.lang.IllegalStateException: no config)", a.Incomplete)
			got := map[string]string{}
			for _, v := range a.Verdicts {
				got[v.Test().String()] = fmt.Sprint(v.Label, " ", v.Blocking)
			}
			assert.Equal(t, map[string]string{
				"shop.CartTest flakes()": "flaky false",
				"shop.CartTest fails()":  "real_defect true",
				"shop.CartTest [2] 2":    invocation,
				"shop.SetUpTest":         "flaky false",
				"shop.TearDownTest":      "flaky false",
				"shop.BrokenSetUpTest":   "real_defect true",
			}, got)
		})
	}
}
