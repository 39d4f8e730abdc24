package intake

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
)

var (
	now     = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	options = Options{Now: func() time.Time { return now }}
)

func TestPreparingTwiceChangesNothingAndLeavesTheCallersRun(t *testing.T) {
	secret := "ghp_" + strings.Repeat("a1B2", 9)
	given := evidence.Run{Variant: "linux", Reports: []string{"a"}, Log: secret, Results: []evidence.Result{
		{Test: evidence.Test{Name: "T/" + secret, Variant: "arm"}, Outcome: evidence.Pass, Message: "noise", Seconds: math.NaN()},
		{Test: evidence.Test{Name: "U"}, Outcome: evidence.Fail, Message: "the lock is held\n" + strings.Repeat("x ", maxMessage)},
	}}
	run, err := Prepare(given, options)
	require.NoError(t, err)
	assert.Equal(t, now, run.Time)
	assert.NotContains(t, run.Log, secret)
	assert.Equal(t, evidence.Result{
		Test: evidence.Test{Name: "T/[REDACTED]", Variant: "linux/arm"}, Outcome: evidence.Pass, Namesake: true,
	}, run.Results[0])
	assert.LessOrEqual(t, len(run.Results[1].Message), maxMessage)
	assert.NotEmpty(t, run.Results[1].Signature.Exact)
	assert.Equal(t, "noise", given.Results[0].Message)

	again, err := Prepare(run, options)
	require.NoError(t, err)
	assert.Equal(t, run, again)
}

func TestEveryPartOfALargeRunIsPrepared(t *testing.T) {
	results := slices.Repeat([]evidence.Result{{Outcome: evidence.Pass}}, 3*resultsPerCore+1)
	run, err := Prepare(evidence.Run{Variant: "linux", Results: results}, options)
	require.NoError(t, err)
	assert.False(t, slices.ContainsFunc(run.Results, func(r evidence.Result) bool { return r.Variant != "linux" }))

	results[len(results)-1].Outcome = "broken"
	_, err = Prepare(evidence.Run{Results: results}, options)
	assert.ErrorContains(t, err, `the outcome is "broken"`)
}
