package sarif_test

import (
	"bytes"
	"testing"

	gosarif "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/scan"
	"github.com/flakewarden/flakewarden/scan/sarif"
)

// validated writes a result and checks it against the SARIF 2.1.0 schema.
func validated(t *testing.T, result *scan.Result) (*gosarif.Run, string) {
	t.Helper()
	var out bytes.Buffer
	require.NoError(t, sarif.Write(&out, result))
	report, err := gosarif.FromBytes(out.Bytes())
	require.NoError(t, err)
	require.NoError(t, report.Validate())
	return report.Runs[0], out.String()
}

func TestFindingsAndProblems(t *testing.T) {
	run, _ := validated(t, &scan.Result{
		Findings: []scan.Finding{
			{File: "a b/c#_test.go", Line: 7, Rule: "network", Severity: scan.Critical, Confidence: 0.9, Reason: "Calls [x](y).", Fix: "Stop."},
			{File: "d_test.go", Line: 1, Rule: "sleep", Severity: scan.Low, Confidence: 0.5, Reason: "Sleeps."},
		},
		Problems: []scan.Problem{{File: "e_test.go", Message: "permission denied"}},
	})
	first := run.Results[0]
	assert.Equal(t, "error", first.Level)
	assert.Equal(t, "network", *run.Tool.Driver.Rules[first.RuleIndex].ID)
	assert.Equal(t, `Calls \[x\](y). Stop.`, *first.Message.Text)
	assert.Equal(t, "a%20b/c%23_test.go", *first.Locations[0].PhysicalLocation.ArtifactLocation.URI)
	assert.Equal(t, 7, *first.Locations[0].PhysicalLocation.Region.StartLine)
	assert.Equal(t, "note", run.Results[1].Level)
	assert.Equal(t, "permission denied", *run.Invocations[0].ToolExecutionNotifications[0].Message.Text)
}

// To code scanning, no list of results means that the tool failed, and an empty one that all is fixed.
func TestCleanScanHasEmptyResults(t *testing.T) {
	_, text := validated(t, &scan.Result{})
	assert.Contains(t, text, `"results": []`)
}
