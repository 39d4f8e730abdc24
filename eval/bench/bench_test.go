//go:build unix

package main

import (
	"bytes"
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/report"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

// If a report's tests were not those in the store, a triage would be timed with no history to read.
func TestReportsHoldTheRunsThatFillTheStore(t *testing.T) {
	want := shape{600, 0.05}.run(3)
	for _, name := range []string{"run.json", "run.xml"} {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, writeReport(path, want))
		got, err := report.ReadFiles(t.Context(), path)
		require.NoError(t, err)
		assert.Empty(t, got.Incomplete)
		assert.Equal(t, want.Counts(), got.Counts())
		assert.ElementsMatch(t, want.Failed(), got.Failed())
	}
}

func TestDistinctMessagesHaveDistinctSignatures(t *testing.T) {
	seen := map[string]bool{}
	for n := range 500 {
		seen[symptom.Sign(evidence.Result{Message: distinctMessage(n * 40)}).Exact] = true
	}
	assert.Len(t, seen, 500)
}

func TestATargetIsMissedByTheMedian(t *testing.T) {
	var out bytes.Buffer
	b := &bench{out: &out, repeat: 3}
	taking := func(seconds ...float64) work {
		return work{"work", func(context.Context) (cost, error) {
			c := cost{Wall: seconds[0], CPU: 1, MiB: 1}
			seconds = seconds[1:]
			return c, nil
		}}
	}
	require.NoError(t, b.growth(t.Context(), taking(99, 1, 1, 50), taking(0, 2, 0, 2), 1.5))
	assert.Equal(t, 1, b.missed)
	assert.Contains(t, strings.Join(strings.Fields(out.String()), " "), "wall time, ratio 2.00 at most 1.5: MISSED")
}
