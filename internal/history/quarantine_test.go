package history

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/evidence"
)

func TestTooSteadyForTheApprovedRate(t *testing.T) {
	for _, tc := range []struct {
		rate          float64
		before, after string
		want          string
	}{
		{0.05, "..r", "FF", ""},
		{0.05, "..r", "FFF", "the last 3 runs all failed"},
		{0.05, "..r", "oFF", "the last 3 runs all failed"},
		{0.05, "..r", "rrrrrrF", ""},
		{0.05, "..FF", "F", "the last 3 runs all failed"},
		{0.05, "..r", "F.F.F.F", ""},
		{0.05, "..r", "F.F.F.F.F", "5 of the last 9 runs failed"},
		{0.05, "F.F.F.", "F.F", ""},
		{0.05, "..r", "o.o.o.o.F", ""},
		{0.05, "..r", "FF.FF", "4 of the last 5 runs failed"},
		{0.3, "..r", "FFF", "the last 3 runs all failed"},
		{0.3, "..r", "F.F.F.F.F", ""},
	} {
		h := strip(tc.before + tc.after)
		last := h[len(tc.before)-1].Run
		approval := Approval{Signature: failed.Signature, FlakeRate: tc.rate, LastRun: last.ID, LastTime: last.Time}
		assert.Equal(t, tc.want, tooSteady(h, steadyRuns, approval), "%+v", tc)
	}
}

func TestWhereAFailureTurnedSteady(t *testing.T) {
	allAttempts := strip(".F")
	allAttempts[1].Attempts = slices.Repeat([]evidence.Attempt{failed}, 4)
	const three = "the last 3 runs all failed"
	for name, tc := range map[string]struct {
		h       evidence.History
		setting int
		how     string
		onMain  bool
	}{
		"on main":           {strip(".FFF"), 0, three + " on main", true},
		"on a branch":       {strip(".FF", onTopic), 0, "the last 2 runs all failed on topic", false},
		"once on a branch":  {strip(".F", onTopic), 0, "", false},
		"twice on main":     {strip(".FF"), 0, "", false},
		"on a fork's main":  {strip(".FFF", untrusted), 0, three + " on main", false},
		"after main":        {strip(".FFF", at(onTopic, 3)), 0, three + ", counting the main branch's and this one", false},
		"across branches":   {strip(".FFF", branchEach), 0, three + " across branches", false},
		"within the run":    {allAttempts, 0, "all 4 attempts in this run failed", false},
		"a lower setting":   {strip(".FF"), 2, "the last 2 runs all failed on main", true},
		"a higher setting":  {strip(".FFF"), 9, three + " on main", true},
		"it passed too":     {strip(".FFr"), 0, "", false},
		"only forks failed": {strip(".FFF", at(untrusted, 1, 2)), 0, "", false},
	} {
		c := lastAsCase(tc.h, Options{SteadyRuns: tc.setting})
		how, onMain := TurnedSteady(c, tc.h, Approval{Signature: failed.Signature, FlakeRate: 0.5})
		assert.Equal(t, tc.how, how, name)
		assert.Equal(t, tc.onMain, onMain, name)
	}
}

func TestAFlakeThatKeepsItsRateSeldomTrips(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, tc := range []struct{ rate, most float64 }{{0.05, 0.01}, {0.2, 0.06}} {
		var marks strings.Builder
		for range 20000 {
			marks.WriteString(map[bool]string{true: "F", false: "."}[random.Float64() < tc.rate])
		}
		h, failures, tripped := strip(marks.String()), 0, 0
		for n, o := range h {
			if !o.Failed() {
				continue
			}
			failures++
			if tooSteady(h[max(n-longestStretch, 0):n+1], steadyRuns, Approval{Signature: failed.Signature, FlakeRate: tc.rate}) != "" {
				tripped++
			}
		}
		share := ratio(tripped, failures)
		t.Logf("at %.0f%%, %.1f%% of failures trip", 100*tc.rate, 100*share)
		assert.Less(t, share, tc.most)
	}
}
