package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheGateBlocksTheDemoReport(t *testing.T) {
	assessment, err := triage(t.Context(), filepath.Join(t.TempDir(), "history.db"), []string{"../demo/report.xml"})
	require.NoError(t, err)
	assert.Equal(t, 1, assessment.ExitCode())
	assert.Len(t, assessment.Verdicts, 3)
}
