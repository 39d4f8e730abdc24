package scorer_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/scorer"
)

// strip reads the main branch's runs, a commit each: "." passed, "F" failed,
// "f" failed and passed on retry, and "X" failed in another way.
func strip(runs string) evidence.History {
	passed := evidence.Attempt{Outcome: evidence.Pass, Seconds: 1}
	failed := evidence.Attempt{Outcome: evidence.Fail, Signature: symptom.Sign(evidence.Result{Message: "the queue is empty"})}
	other := evidence.Attempt{Outcome: evidence.Fail, Signature: symptom.Sign(evidence.Result{Message: "the cart is closed"})}
	var h evidence.History
	for i, c := range runs {
		attempts := map[rune][]evidence.Attempt{'.': {passed}, 'F': {failed}, 'f': {failed, passed}, 'X': {other}}[c]
		h = append(h, evidence.Observation{Run: &evidence.RunInfo{ID: fmt.Sprint(i), Commit: fmt.Sprint("c", i), Branch: "main"}, Attempts: attempts})
	}
	return h
}

func scoreAfter(runs string) evidence.Score {
	failure := evidence.Result{Outcome: evidence.Fail, Seconds: 2.5, Signature: symptom.Sign(evidence.Result{Message: "the queue is empty"})}
	run := &evidence.Run{ID: "now", Commit: "now", Branch: "main"}
	return scorer.Rules{}.Score(history.NewCase(run, []evidence.Result{failure}, strip(runs), history.Options{}))
}

func TestOnlyClearCasesAreSettled(t *testing.T) {
	for runs, want := range map[string]evidence.Label{
		"":               "",
		"..........":     "",
		"...F...":        evidence.Flaky,
		"..FFFF..FFFF..": "", // Long failures that ended were fixed.
		"..X..X..X..":    "",
		"..f..F":         evidence.Flaky, // A flake can come twice.
		"..f..":          evidence.Flaky,
		"..F..F..":       evidence.Flaky,
		"..f..f..FF":     evidence.RealDefect,
	} {
		assert.Equal(t, want, scoreAfter(runs).Label, runs)
	}
}

func TestFeaturesAreExactAndAddUp(t *testing.T) {
	score := scoreAfter("..f..X...")
	values, sum := map[string]float64{}, 0.0
	for _, f := range score.Features {
		values[f.Name] = f.Value
		sum += f.Share
	}
	assert.Equal(t, map[string]float64{
		"short_streak": 1, "recovery": 0.5, "same_commit": 0, "few_failures": 1, "few_new_failures": 1, "main_passes": 1, "on_main": 1,
	}, values)
	assert.InDelta(t, sum, score.Value, 1e-3)
}

func TestTheScoreFallsWithEachFailureInARow(t *testing.T) {
	last := 1.0
	for _, runs := range []string{"..f..f..", "..f..", ".....", "....F", "...FF", "FFFFF"} {
		score := scoreAfter(runs).Value
		assert.Less(t, score, last, runs)
		last = score
	}
	assert.Less(t, last, 0.5)
	assert.InDelta(t, 0.5, scoreAfter("").Value, 0, "no history leans no way")
}

func TestAChangePointNamesItsCommits(t *testing.T) {
	for _, runs := range []string{strings.Repeat(".", 20) + "FFFFFF", "..f....f.....f..f...FFFFFFF", strings.Repeat(".", 20) + "fff.fff.ffff.ff"} {
		point, found := history.FindChangePoint(strip(runs))
		require.True(t, found, runs)
		assert.Equal(t, "c19..c20", point.Before.Commit+".."+point.After.Commit, runs)
	}
	for _, runs := range []string{"", "F", "..f....f.....f..f...f", strings.Repeat(".", 30) + "F", "FFFFFFFF........"} {
		_, found := history.FindChangePoint(strip(runs))
		assert.False(t, found, runs)
	}
}
