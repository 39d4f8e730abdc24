package main

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/internal/testutil/uipathtest"
)

func TestAFlakeIsQuarantinedThroughActionCenter(t *testing.T) {
	const approver = "reviewer@example.com"
	fake := uipathtest.New(t)
	fake.Now = fake.Now.Add(-time.Hour)
	for name, value := range fake.Env() {
		t.Setenv(name, value)
	}
	store := filepath.Join(t.TempDir(), "history.db")
	exitCode := func(e *uipathtest.Execution) int {
		assessment, err := run(t.Context(), store, uipathtest.Prefix, e.ID, approver)
		require.NoError(t, err)
		return assessment.ExitCode()
	}
	flake := uipathtest.Failed("Pay", "Could not find the user-interface element <webctrl id='pay'/> within the timeout")

	e := fake.Execute(flake)
	assert.Equal(t, 1, exitCode(e))
	fake.Retry(e, uipathtest.Passed("Pay"))
	assert.Equal(t, 0, exitCode(e))
	assert.Equal(t, []string{"flakewarden-flaky"}, fake.Labels(e.Logs[0].ID))

	require.Len(t, fake.Tasks(), 1)
	fake.Complete(fake.Tasks()[0], "approve", approver)
	fake.Now = time.Now().Add(time.Minute) // The approval is of a proposal made just now.
	assert.Equal(t, 0, exitCode(fake.Execute(flake)))
	assert.Equal(t, []string{"flakewarden-quarantined"}, fake.Labels(uipathtest.CaseID("Pay")))
}
