package history

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/memstore"
)

func TestWhatProvesAFlake(t *testing.T) {
	noCommit := func(_ int, run *evidence.RunInfo) { run.Commit = "" }
	for name, tc := range map[string]struct {
		h    evidence.History
		want string
	}{
		"a pass in the run":           {strip(".r."), "1"},
		"a later pass of the commit":  {strip("FFFF.", oneCommit), "0 1 2 3"},
		"an earlier pass":             {strip(".FF", oneCommit), "1 2"},
		"steady failure since a pass": {strip("F.FFF", oneCommit), "0"},
		"a pass of another commit":    {strip(".F."), ""},
		"runs of unknown commits":     {strip(".F.", noCommit), ""},
		"a fork's pass":               {strip("F.", oneCommit, at(untrusted, 1)), ""},
		"a fork's failure":            {strip("r.F", oneCommit, at(untrusted, 0, 2)), ""},
	} {
		assert.Equal(t, tc.want, ids(Proved(tc.h)), name)
	}
}

func TestARunProvesOtherRunsOfItsCommit(t *testing.T) {
	store := memstore.New()
	var got []string
	for _, o := range strip("F.FFF", oneCommit) {
		result := evidence.Result{Test: evidence.Test{Name: "T"}, Outcome: o.Attempts[0].Outcome}
		run, err := store.Record(t.Context(), evidence.Run{
			ID: o.Run.ID, Time: o.Run.Time, Commit: o.Run.Commit, Results: []evidence.Result{result},
		})
		require.NoError(t, err)
		proved, err := ProvedBy(t.Context(), store, &run)
		require.NoError(t, err)
		for _, f := range proved {
			got = append(got, run.ID+" proves "+f.Run.ID)
		}
	}
	assert.Equal(t, "1 proves 0, 2 proves 2, 3 proves 3", strings.Join(got, ", "), "the last failure is steady")
}

func TestOnlyAPlainRetryMakesUpForAFailure(t *testing.T) {
	type attempt = evidence.Attempt
	failure := attempt{Outcome: evidence.Fail, Report: "a", Host: "one"}
	retry := attempt{Outcome: evidence.Pass, Report: "a"}
	for name, tc := range map[string]struct {
		attempts []attempt
		want     bool
	}{
		"later in the report": {[]attempt{failure, failure, retry}, true},
		"a rerun":             {[]attempt{failure, {Outcome: evidence.Pass, Stage: evidence.StageRetry}}, true},
		"no failure":          {[]attempt{retry}, false},
		"a failure after it":  {[]attempt{failure, retry, failure}, false},
		"another report":      {[]attempt{failure, {Outcome: evidence.Pass, Report: "b"}}, false},
		"another host":        {[]attempt{failure, {Outcome: evidence.Pass, Report: "a", Host: "two"}}, false},
		"a moved clock":       {[]attempt{failure, {Outcome: evidence.Pass, Report: "a", Stage: evidence.StageLater}}, false},
		"a cache":             {[]attempt{failure, {Outcome: evidence.Pass, Report: "a", Cached: true}}, false},
		"a namesake":          {[]attempt{failure, {Outcome: evidence.Pass, Report: "a", Namesake: true}}, false},
	} {
		assert.Equal(t, tc.want, PassedOnRetry(evidence.Observation{Attempts: tc.attempts}), name)
	}
}
