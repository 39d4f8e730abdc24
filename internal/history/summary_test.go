package history

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/evidence"
)

func summary(h evidence.History) evidence.Summary { return lastAsCase(h, Options{}).Summary }

func TestASummaryKeepsTheChangesOwnRunsApart(t *testing.T) {
	h := strip("r.o.F.rFF", at(onTopic, 6, 7, 8))
	assert.Equal(t, evidence.Summary{
		FailedAttempts: 1, Streak: 1, LastMainPass: h[5].Run,
		Runs: 6, Failures: 3, Alike: 2,
		RecentRuns: 6, RecentFailures: 2, SoundRuns: 1, OwnFailures: 2,
		Recoveries: 2, Proved: 1, LastRecovery: h[4].Run, Familiar: true, CameAndWent: true,
		Objection: "It has now failed in 2 runs in a row on this branch.",
	}, summary(h))
}

func TestWhatCountsAsARecovery(t *testing.T) {
	amongMany := func(_ int, run *evidence.RunInfo) { run.Failed = crowd + 1 }
	muchLater := func(_ int, run *evidence.RunInfo) { run.Time = run.Time.AddDate(0, 0, 366) }
	monthsLater := func(_ int, run *evidence.RunInfo) { run.Time = run.Time.AddDate(0, 0, 91) }
	threeBranches := func(i int, run *evidence.RunInfo) { run.Branch = []string{"a", "b", "c"}[i%3] }
	for name, tc := range map[string]struct {
		h                  evidence.History
		recoveries, proved int
	}{
		"a pass on retry":             {strip(".r.F"), 1, 1},
		"a streak that a retry ended": {strip(".Fr.F"), 1, 1},
		"a pass of the same commit":   {strip("FFFF.F", at(oneCommit, 0, 1, 2, 3, 4)), 1, 1},
		"a later commit":              {strip(".F.FF.F"), 2, 0},
		"not over yet":                {strip(".FF"), 0, 0},
		"steady, so a fix":            {strip(".FFF.F"), 0, 0},
		"on every branch, so a fix":   {strip("FFF...F", at(threeBranches, 0, 1, 2, 3, 4, 5)), 0, 0},
		"among many, so a fix":        {strip(".F.F", amongMany), 0, 0},
		"proved among many":           {strip(".r.F", amongMany), 1, 1},
		"long ago":                    {strip(".F.F", at(muchLater, 3)), 0, 0},
		"months ago on main":          {strip(".F.F", at(monthsLater, 3)), 1, 0},
		"months ago on a branch":      {strip(".F.F", at(onTopic, 1, 2), at(monthsLater, 3)), 0, 0},
		"proved long ago":             {strip(".r.F", at(muchLater, 3)), 1, 1},
		"another failure":             {strip(".o.F"), 0, 0},
		"the change's own":            {strip("rr.F", onTopic), 0, 0},
		"a fork's":                    {strip("rr.F", at(untrusted, 0, 1)), 0, 0},
		"broken from outside":         {strip(".FFF.F", at(oneCommit, 0, 1, 2, 3)), 0, 0},
	} {
		s := summary(tc.h)
		assert.Equal(t, [2]int{tc.recoveries, tc.proved}, [2]int{s.Recoveries, s.Proved}, name)
	}
}

// Each of these reads one number, so the setting moves them all.
func TestSteadyIsTheSameLengthEverywhere(t *testing.T) {
	for setting, length := range map[int]int{0: 3, 2: 2, 5: 5} {
		for _, n := range []int{length - 1, length} {
			marks, want := "."+strings.Repeat("F", n), n == length
			of := func(edits ...edit) evidence.Summary {
				return lastAsCase(strip(marks, edits...), Options{SteadyRuns: setting}).Summary
			}
			assert.Equal(t, want, of(onTopic).Steady, "on a branch: %d of %d", n, length)
			assert.Equal(t, want, of(at(onTopic, n)).SteadyOnMain, "on main: %d of %d", n, length)
			assert.Equal(t, want, !of(oneCommit).ProvedOnCommit, "on a commit: %d of %d", n, length)
			assert.Equal(t, want, of(branchEach).Objection != "", "across branches: %d of %d", n, length)
		}
	}
}

func TestObjections(t *testing.T) {
	withAttempts := func(attempts ...evidence.Attempt) evidence.History {
		h := strip("r.F")
		h[2].Attempts = attempts
		return h
	}
	for want, h := range map[string]evidence.History{
		"2 runs in a row":        strip("r.FF", at(onTopic, 2, 3)),
		"all 4 attempts":         withAttempts(failed, failed, failed, failed),
		"in another way":         withAttempts(failed, another),
		"last 2 runs elsewhere":  strip("r.FFF", branchEach),
		"14 of its last 20 runs": strip(strings.Repeat("FFFFFFF...", 2)+"F", branchEach),
	} {
		assert.Contains(t, summary(h).Objection, want)
	}
	assert.Empty(t, summary(withAttempts(failed, failed, failed)).Objection)
}

func TestSeenBefore(t *testing.T) {
	for name, tc := range map[string]struct {
		h    evidence.History
		want bool
	}{
		"on main":                       {strip(".F.F"), true},
		"only in another way":           {strip(".o.F"), false},
		"on another branch":             {strip(".F.F", branchEach), true},
		"on this branch":                {strip(".F.F", onTopic), false},
		"on the branch that was merged": {strip(".F.F", at(onTopic, 1)), false},
		"on two branches":               {strip("FF.F", at(branchEach, 0, 1)), true},
	} {
		assert.Equal(t, tc.want, SeenBefore(lastAsCase(tc.h, Options{}), failed.Signature), name)
	}
}
