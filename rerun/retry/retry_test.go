package retry_test

import (
	"bytes"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/gotest"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

func TestAttemptsAreRecorded(t *testing.T) {
	testenv.SkipIfShort(t)
	output, err := exec.Command("go", "test", "-json", "-vet=off", "./testdata/planted").Output()
	require.Error(t, err)
	run, err := gotest.Read(t.Context(), bytes.NewReader(output))
	require.NoError(t, err)
	outcomes := map[string]string{}
	for _, r := range run.Results {
		outcomes[r.Name] += string(r.Outcome) + " "
	}
	assert.Equal(t, map[string]string{
		"TestFlaky": "fail fail pass ", "TestBroken": "fail fail ", "TestSkips": "skip ", "TestPanics": "fail ", "TestCleansUp": "fail pass ",
	}, outcomes)
	assert.Contains(t, run.Results[0].Message+run.Results[0].Stack, "planted_test.go:15")
	assert.True(t, run.Results[0].Retried)
}
