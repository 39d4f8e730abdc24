package scenario

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
)

// historySpy notes the runs in the history that the engine hands to its scorer.
type historySpy struct{ runs *[]string }

func (s historySpy) Score(c *evidence.Case) evidence.Score {
	for _, o := range c.History {
		*s.runs = append(*s.runs, o.Run.ID)
	}
	return evidence.Score{}
}

func TestARenamedTestIsJudgedOnItsOldHistory(t *testing.T) {
	ctx, now := context.Background(), time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	var seen []string
	e, err := flakewarden.New(flakewarden.WithScorer(historySpy{&seen}), flakewarden.WithClock(func() time.Time { return now }))
	require.NoError(t, err)
	named := func(name string) evidence.Test { return evidence.Test{Suite: "cart", Name: name} }
	run := func(id, name string, outcome evidence.Outcome) evidence.Run {
		now = now.Add(time.Hour)
		return evidence.Run{ID: id, Variant: "arm", Results: []evidence.Result{{Test: named(name), Outcome: outcome, Message: "the ledger is locked"}}}
	}
	historyOf := func(name string) []string {
		seen = nil
		_, err := e.Judge(ctx, run("now", name, evidence.Fail))
		require.NoError(t, err)
		return seen
	}

	require.NoError(t, e.Record(ctx, run("as A", "TestA/x", evidence.Pass)))
	require.NoError(t, e.Record(ctx, run("longer name", "TestAB/x", evidence.Pass)))
	require.NoError(t, e.Rename(ctx, "", named("TestA"), named("TestB")))
	require.NoError(t, e.Record(ctx, run("as B", "TestB/x", evidence.Pass)))
	require.NoError(t, e.Record(ctx, run("a new A", "TestA/x", evidence.Pass)))
	require.NoError(t, e.Rename(ctx, "", named("TestB"), named("TestC")))
	assert.Equal(t, []string{"as A", "as B"}, historyOf("TestC/x"))
	assert.Empty(t, historyOf("TestBB/x"))

	require.NoError(t, e.UndoRename(ctx, "", named("TestA"), named("TestB")))
	assert.Equal(t, []string{"as B"}, historyOf("TestC/x"))
	require.NoError(t, e.Rename(ctx, "", named("TestC"), named("TestB")))
	assert.Equal(t, []string{"as B"}, historyOf("TestB/x"), "a name may come back")

	assert.Error(t, e.Rename(ctx, "", named("TestA"), named("TestA")))
	assert.Error(t, e.Rename(ctx, "", named("TestA"), named("")))
}
