package history

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/evidence"
)

// history reads "." as a pass, "F" as a failure, "r" as one that passed on retry and "o" as another failure.
func strip(marks string) evidence.History {
	pass := evidence.Attempt{Outcome: evidence.Pass}
	fail := evidence.Attempt{Outcome: evidence.Fail, Signature: evidence.Signature{Exact: "sig"}}
	other := evidence.Attempt{Outcome: evidence.Fail, Signature: evidence.Signature{Exact: "other"}}
	var h evidence.History
	for i, mark := range marks {
		attempts := map[rune][]evidence.Attempt{'.': {pass}, 'F': {fail}, 'r': {fail, pass}, 'o': {other}}[mark]
		h = append(h, evidence.Observation{Run: &evidence.RunInfo{ID: strconv.Itoa(i), Time: time.Unix(int64(i), 0)}, Attempts: attempts})
	}
	return h
}

func TestPassesNeeded(t *testing.T) {
	for rate, want := range map[float64]int{0.05: 59, 0.01: 299, 0.1: 29, 0.2: 14, 1: 5, 0.9: 5, 0.001: 2995, 0: 59} {
		assert.Equal(t, want, PassesNeeded(rate), rate)
	}
	h := strip("..r....")
	h[5].Run.Untrusted, h[6].Attempts = true, []evidence.Attempt{{Outcome: evidence.Pass, Cached: true}}
	assert.Equal(t, 2, PassesSince(h))
}

func TestSteady(t *testing.T) {
	for _, tc := range []struct {
		rate          float64
		before, after string
		want          string
	}{
		{0.05, "..r", "FF", ""},
		{0.05, "..r", "FFF", "the last 3 runs all failed"},
		{0.05, "..r", "oFF", "the last 3 runs all failed"},
		{0.05, "..r", "rrrrrrF", ""},
		{0.05, "..r", "FFFF.", ""},
		{0.05, "..FF", "FF", ""},
		{0.05, "..FFFF", "F", "the last 5 runs all failed"},
		{0.05, "..r", "F.F.F.F", ""},
		{0.05, "..r", "F.F.F.F.F", "5 of the last 9 runs failed"},
		{0.05, "..r", "o.o.o.o.F", ""},
		{0.05, "..r", "FF.FF", "4 of the last 5 runs failed"},
		{0.3, "..r", "FFF", ""},
		{0.3, "..r", "FFFF", "the last 4 runs all failed"},
		{0.3, "..r", "F.F.F.F.F", ""},
		{1, "r", "FFFFF", "the last 5 runs all failed"},
	} {
		h := strip(tc.before + tc.after)
		last := h[len(tc.before)-1].Run
		q := Approval{Signature: "sig", FlakeRate: tc.rate, LastRun: last.ID, LastTime: last.Time}
		assert.Equal(t, tc.want, Steady(h, q), "%+v", tc)
	}
}

func TestSteadyWithin(t *testing.T) {
	fail := strip("F")[0].Attempts[0]
	o := evidence.Observation{Attempts: []evidence.Attempt{fail, fail, fail}}
	assert.Empty(t, SteadyWithin(o, Approval{FlakeRate: 0.05}))
	o.Attempts = append(o.Attempts, fail)
	assert.Equal(t, "all 4 attempts in this run failed", SteadyWithin(o, Approval{FlakeRate: 0.05}))
	assert.Empty(t, SteadyWithin(o, Approval{FlakeRate: 0.4}))
}

func TestAFlakeThatKeepsItsRateSeldomTrips(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for rate, most := range map[float64]float64{0.05: 0.01, 0.2: 0.06} {
		var marks strings.Builder
		for range 20000 {
			marks.WriteString(map[bool]string{true: "F", false: "."}[random.Float64() < rate])
		}
		h, tripped := strip(marks.String()), 0
		for n := range h {
			if Steady(h[max(n-maxWindow, 0):n+1], Approval{Signature: "sig", FlakeRate: rate}) != "" {
				tripped++
			}
		}
		share := float64(tripped) / float64(strings.Count(marks.String(), "F"))
		t.Logf("at %.0f%%, %.1f%% of failures trip", 100*rate, 100*share)
		assert.Less(t, share, most)
	}
}
