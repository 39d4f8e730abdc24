//go:build unix

package rerun

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/gittest"
)

func harness(t *testing.T, reports ...string) Harness {
	engine, err := flakewarden.New()
	require.NoError(t, err)
	return Harness{Engine: engine, Runner: &scripted{reports: reports}, Options: Options{Dir: t.TempDir(), Stages: evidence.StageRetry}}
}

func TestAHarnessLearnsTheRateOfItsOwnVariant(t *testing.T) {
	h, test := harness(t, "-a", "+a"), evidence.Test{Suite: "p", Name: "a"}
	h.Run = evidence.Run{Project: "shop", Variant: "linux"}
	run, err := h.Gather(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "-a0 +a1", trace(run))
	assert.Regexp(t, "^local-", run.ID)
	require.NoError(t, h.Engine.Record(t.Context(), run))
	rate := h.FlakeRate(t.Context(), test)
	assert.Positive(t, rate)

	v, err := h.VerifyFix(t.Context(), "a", 0)
	require.NoError(t, err)
	assert.True(t, v.Verified)
	assert.InDelta(t, rate, v.FlakeRate, 0)
	assert.Greater(t, v.Needed, 1)

	h.Run.Variant = "windows"
	assert.Zero(t, h.FlakeRate(t.Context(), test))
	_, err = h.VerifyFix(t.Context(), "a", 0)
	assert.ErrorContains(t, err, "no failure")
}

func TestTheMergeBaseIsTriedInTheSameFolder(t *testing.T) {
	r := gittest.New(t)
	r.Git("switch", "--quiet", "--create", "master")
	base := r.Commit("a@example.com", "Start", map[string]string{"service/a.txt": ""})
	r.Git("switch", "--quiet", "--create", "topic")
	tip := r.Commit("a@example.com", "Change", nil)

	now := time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	h := harness(t, "-a", "-a", "-a", "+a")
	h.Run, h.MergeBase = evidence.Run{ID: "7", Commit: tip, Branch: "topic"}, true
	h.Options.Dir, h.Now = filepath.Join(r.Dir, "service"), func() time.Time { return now }
	_, err := h.Gather(t.Context())
	require.NoError(t, err)

	there := h.Runner.(*scripted).jobs[3].Dir
	assert.Equal(t, "service", filepath.Base(there))
	assert.False(t, strings.HasPrefix(there, r.Dir))
	var recorded []string
	for run, err := range h.Engine.Store().Runs(t.Context(), evidence.RunQuery{}) {
		require.NoError(t, err)
		assert.Equal(t, now.Add(-time.Millisecond), run.Time)
		recorded = append(recorded, run.ID, run.Branch, run.Commit, trace(run))
	}
	assert.Equal(t, []string{"7-merge-base", "master", base, "+a0"}, recorded)
}
