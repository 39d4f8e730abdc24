package report_test

import (
	"slices"
	"strings"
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
		"plain":  "fail~ pass~", // Another method's run could have that name.
		"merged": "fail+ pass/narrowed",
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
			for _, v := range a.Verdicts {
				assert.True(t, v.Blocking, "%s has not come and gone before", v.Test())
			}
			got := map[string]string{}
			for _, r := range run.Results {
				if slices.Contains(run.Failed(), r.Test) && r.Suite != "shop.BrokenSetUpTest" {
					got[r.String()] = strings.TrimSpace(got[r.String()] + " " + marks(r))
				}
			}
			assert.Equal(t, map[string]string{
				"shop.CartTest flakes()": "fail+ pass/narrowed",
				"shop.CartTest fails()":  "fail+ fail+ fail",
				"shop.CartTest [2] 2":    invocation,
				"shop.SetUpTest":         "fail+ pass/narrowed",
				"shop.TearDownTest":      "fail+ pass/narrowed",
			}, got)
		})
	}
}
