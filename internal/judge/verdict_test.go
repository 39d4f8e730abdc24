package judge

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
)

func TestTheClassifierIsWantedOnlyForAnOpenCase(t *testing.T) {
	race := evidence.Run{Results: results(fail("WARNING: DATA RACE"))}
	for name, tc := range map[string]struct {
		situation
		want bool
	}{
		"the scorer abstains": {situation{run: outright}, true},
		"a hint":              {situation{run: outright, history: runs("main", pass), scorer: flaky}, true},
		"a hint, but a retry": {situation{run: retried, history: runs("main", pass), scorer: flaky}, false},
		"a clear case":        {situation{run: outright, scorer: flaky}, false},
		"a quarantine":        {situation{run: outright, quarantines: quarantineOf(lockHeld)}, false},
		"a race":              {situation{run: race}, false},
		"it has failed":       {situation{run: outright, classifier: Opinion{Fault: "It failed"}}, false},
	} {
		assert.Equal(t, tc.want, Rules().NeedsClassifier(tc.prepare(Rules()).Failures[0]), name)
	}
}

func TestWithNoOpinionARetriedFailureIsADefect(t *testing.T) {
	got, _ := situation{run: retried}.outcome(Rules())
	assert.Equal(t, guardedDefect, got)
}

func TestAQuarantineMustCoverEveryFailedAttempt(t *testing.T) {
	s := situation{run: evidence.Run{Results: results(fail(lockHeld), fail(wrongTotal))}, scorer: flaky}
	s.quarantines = quarantineOf(lockHeld)
	got, _ := s.outcome(Rules())
	assert.Equal(t, unprovedFlake, got)

	s.quarantines = append(s.quarantines, quarantineOf(wrongTotal)...)
	_, verdicts := s.verdicts(Rules())
	assert.False(t, verdicts[0].Blocking)
	assert.Equal(t, s.quarantines[0].ID(), verdicts[0].Quarantine)
}

func TestWhatMayBeQuarantined(t *testing.T) {
	suitesOwn := changed(fail(lockHeld), func(r *evidence.Result) { r.Name = "" })
	lost := changed(fail(lockHeld), func(r *evidence.Result) { r.Element = &evidence.Element{Fate: evidence.Renamed} })
	race := changed(fail(lockHeld), func(r *evidence.Result) { r.Stack = "WARNING: DATA RACE" })
	for name, tc := range map[string]struct {
		situation
		want bool
	}{
		"a failure":         {situation{run: outright}, true},
		"a lost element":    {situation{run: evidence.Run{Results: results(lost)}}, false},
		"a barred suite":    {situation{run: outright, never: true}, false},
		"a generic attempt": {situation{run: evidence.Run{Results: results(fail(lockHeld), fail("exit status 1"))}}, false},
		"a suite's own":     {situation{run: evidence.Run{Results: results(suitesOwn)}}, false},
		"a race":            {situation{run: evidence.Run{Results: results(race)}}, false},
		"a fork's":          {situation{run: evidence.Run{Results: outright.Results, Untrusted: true}}, false},
	} {
		tc.scorer = flaky
		r, verdicts := tc.verdicts(Rules())
		why := r.Failures[0].Unquarantinable()
		assert.Equal(t, tc.want, why == "", name)
		if verdicts[0].Label == evidence.Flaky && !tc.want {
			assert.Contains(t, verdicts[0].Reasons, "No quarantine can be proposed: "+why+".", name)
		}
	}
}

func TestARouterGetsOnlyAnActionThatFits(t *testing.T) {
	pending := []string{"id"}
	f := situation{run: outright}.prepare(Rules()).Failures[0]
	for _, tc := range []struct {
		verdict     evidence.Verdict
		asked, want evidence.Action
	}{
		{evidence.Verdict{Label: evidence.RealDefect, Blocking: true}, evidence.NoAction, evidence.Escalate},
		{evidence.Verdict{Label: evidence.RealDefect, Blocking: true}, evidence.Review, evidence.Escalate},
		{evidence.Verdict{Label: evidence.RealDefect, Blocking: true, Proposals: pending}, "", evidence.Escalate},
		{evidence.Verdict{Label: evidence.RealDefect, Blocking: true, Proposals: pending}, evidence.Review, evidence.Review},
		{evidence.Verdict{Label: evidence.Flaky, Blocking: true}, evidence.NoAction, evidence.Retry},
		{evidence.Verdict{Label: evidence.Flaky, Blocking: true}, evidence.Escalate, evidence.Escalate},
		{evidence.Verdict{Label: evidence.Flaky, Proposals: pending}, "", evidence.Review},
		{evidence.Verdict{Label: evidence.Flaky}, evidence.Review, evidence.NoAction},
		{evidence.Verdict{Label: evidence.Environment, Blocking: true}, "", evidence.Retry},
		{evidence.Verdict{Label: evidence.Environment}, "", evidence.NoAction},
	} {
		assert.Equal(t, tc.want, f.Action(tc.verdict, tc.asked), "%+v", tc)
	}
}

func TestASilentParentFollowsItsWorstSubtest(t *testing.T) {
	named := func(name string, r evidence.Result) evidence.Result {
		r.Name = name
		return r
	}
	s := situation{scorer: flaky, run: evidence.Run{Results: results(
		named("T/a", fail(lockHeld)), named("T/a", pass), named("T/b/c/d", fail(wrongTotal)),
		named("T/b", fail("")), named("T", fail("")),
	)}}
	_, verdicts := s.verdicts(Rules())
	require.Len(t, verdicts, 4)
	for i, name := range []string{"T", "T/b", "T/b/c/d", "T/a"} {
		assert.Equal(t, name, verdicts[i].Name)
		assert.Equal(t, i < 3, verdicts[i].Blocking, name)
		assert.Equal(t, i < 2, verdicts[i].FollowsSubtests, name)
	}
}
