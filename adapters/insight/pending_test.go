package insight_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

var aDayOn = insight.Options{Now: func() time.Time { return start.AddDate(0, 0, 1) }}

func saying(name, message string) evidence.Result {
	r := fail("cart", name)
	r.Message = message
	return r
}

// retried is a run in which each failure was followed by a pass.
func retried(failures ...evidence.Result) evidence.Run {
	r := run(failures...)
	for _, f := range failures {
		r.Results = append(r.Results, pass("cart", f.Name))
	}
	return r
}

// propose queues a quarantine for each failure of the run. Its signature is not one that the store knows.
func propose(t *testing.T, e *flakewarden.Engine, runID string, failures ...evidence.Result) {
	for _, f := range failures {
		_, err := e.Queue().Submit(t.Context(), route.Proposal{
			Kind: route.KindQuarantine, Test: f.Test, Signature: "old " + f.Message, Message: f.Message,
			LastSeen: route.Sighting{Run: runID, Time: start},
		})
		require.NoError(t, err)
	}
}

func backlogOf(t *testing.T, e *flakewarden.Engine) insight.Backlog {
	backlog, err := insight.Pending(t.Context(), e.Store(), aDayOn)
	require.NoError(t, err)
	return backlog
}

func TestWhichProposalsHaveOneCause(t *testing.T) {
	type results = []evidence.Result
	const locked, slow = "the ledger is locked", "the basket was not saved"
	for name, tc := range map[string]struct {
		runs   []results
		groups int
	}{
		"one error in two tests":        {[]results{{saying("TestA", locked)}, {saying("TestB", locked)}}, 1},
		"two errors in one test":        {[]results{{saying("TestA", locked)}, {saying("TestA", slow)}}, 2},
		"a generic message":             {[]results{{saying("TestA", "exit status 1")}, {saying("TestB", "exit status 1")}}, 2},
		"other values in a subtest":     {[]results{{saying("TestA/x", "replica 1 lags")}, {saying("TestA/y", "replica 2 lags")}}, 1},
		"other values in another test":  {[]results{{saying("TestA", "replica 1 lags")}, {saying("TestB", "replica 2 lags")}}, 2},
		"subtests that met in one run":  {[]results{{saying("TestA/x", locked), saying("TestA/y", slow)}}, 1},
		"strangers that met in one run": {[]results{{saying("TestA", locked), saying("TestB", slow)}}, 2},
		"strangers that always meet":    {slices.Repeat([]results{{saying("TestA", locked), saying("TestB", slow)}}, 2), 1},
	} {
		var runs []evidence.Run
		for _, failures := range tc.runs {
			runs = append(runs, retried(failures...))
		}
		e := recorded(t, runs...)
		for i, failures := range tc.runs {
			propose(t, e, fmt.Sprint(i), failures...)
		}
		backlog := backlogOf(t, e)
		assert.Len(t, backlog, tc.groups, name)
		assert.Len(t, backlog.Proposals(), 2, name)
	}
}

func TestFiguresAreCurrentAndCountAFailureWhateverItsValues(t *testing.T) {
	lag := func(n int) evidence.Result { return saying("TestSync", fmt.Sprintf("replica %d lags", n)) }
	other, passed := saying("TestSync", "the ledger is locked"), run(pass("cart", "TestSync"))
	e := recorded(t, retried(other, lag(1)), passed, retried(lag(2)), retried(other), passed, run(lag(3)), passed,
		run(lag(4)), run(lag(4)), run(lag(4)), run(lag(4)), run(lag(4)))
	propose(t, e, "0", lag(1))

	got := backlogOf(t, e)[0].Members[0]
	assert.Equal(t, "replica 1 lags", got.Error)
	assert.Equal(t, "flaked in 3 of 12 runs and failed in 5 more, blocked 1 build, last seen 2026-03-01", got.Figures.String())
	assert.Equal(t, start.Add(11*time.Minute), got.Figures.LastFailed)

	to := evidence.Test{Suite: "cart", Name: "TestReplicas"}
	require.NoError(t, e.Rename(t.Context(), "", got.Test, to))
	alone, err := insight.Measure(t.Context(), e.Store(), got.Proposal, aDayOn)
	require.NoError(t, err)
	assert.Equal(t, got.Figures, alone.Figures)
}

func TestGroupsAreOrderedByTheImpactThatTopGives(t *testing.T) {
	rare, b, c := saying("TestA", "the basket was not saved"), saying("TestB", "the ledger is locked"), saying("TestC", "the ledger is locked")
	e := recorded(t, retried(rare), retried(b, c), retried(c))
	propose(t, e, "0", rare)
	propose(t, e, "1", b, c)
	ranking, err := insight.Top(t.Context(), e.Store(), aDayOn)
	require.NoError(t, err)

	backlog := backlogOf(t, e)
	require.Len(t, backlog, 2)
	assert.Equal(t, "TestC", backlog[0].Members[0].Name)
	assert.Equal(t, 2, backlog[0].Impact.Builds, "a build in which both failed counts once")
	for i, g := range backlog {
		assert.InDelta(t, ranking.Flakes[i].Score, g.Impact.Score, 1e-9)
	}
}

func TestTwoProposalsOfOneTestCountTheirWastedTimeOnce(t *testing.T) {
	first, second := saying("TestSync", "replica 1 lags"), saying("TestSync", "replica 2 lags")
	first.Seconds, second.Seconds = 10, 20
	e := recorded(t, retried(first), retried(second))
	propose(t, e, "0", first)
	propose(t, e, "1", second)
	assert.InDelta(t, 30, backlogOf(t, e)[0].Impact.Seconds, 1e-9)
}

func TestProposalsThatReadAlikeAreToldApart(t *testing.T) {
	from := func(function string) evidence.Result {
		r := saying("TestA", "the ledger is locked")
		r.Stack = "\tat shop.Ledger." + function + "(Ledger.java:7)"
		return r
	}
	e, err := flakewarden.New(flakewarden.WithClock(aDayOn.Now))
	require.NoError(t, err)
	for _, function := range []string{"open", "close"} {
		_, err := e.Triage(t.Context(), retried(from(function)))
		require.NoError(t, err)
	}
	var details []string
	for _, p := range backlogOf(t, e)[0].Members {
		details = append(details, p.Detail)
	}
	assert.ElementsMatch(t, []string{"at shop.Ledger.open", "at shop.Ledger.close"}, details)
}

func TestAHandleNamesExactlyWhatWasShown(t *testing.T) {
	a, b, stranger := saying("TestA", "the ledger is locked"), saying("TestB", "the ledger is locked"), saying("TestC", "the basket was not saved")
	e := recorded(t) // The runs are gone, as after pruning.
	propose(t, e, "0", a)
	shown := backlogOf(t, e)[0]
	assert.Equal(t, "no such failure is in the history", shown.Members[0].Figures.String())
	find := func() error {
		_, err := backlogOf(t, e).Group(shown.Handle)
		return err
	}
	propose(t, e, "0", stranger)
	require.NoError(t, find())

	_, err := e.Queue().Withdraw(t.Context(), shown.Proposals()[0], "reviewer", "")
	require.NoError(t, err)
	_, err = e.Queue().Reopen(t.Context(), shown.Proposals()[0], "reviewer", "")
	require.NoError(t, err)
	require.ErrorIs(t, find(), route.ErrStale, "a member changed")

	shown = backlogOf(t, e)[0]
	require.Equal(t, "TestA", shown.Members[0].Name)
	propose(t, e, "0", b)
	assert.ErrorIs(t, find(), route.ErrStale, "a member joined")
}
