package github_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/github"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

// outage triages a run in which the tests numbered from first to last all met one error, and passed on retry.
func (w *world) outage(first, last int) {
	run := evidence.Run{ID: fmt.Sprint(first)}
	for i := first; i <= last; i++ {
		test := evidence.Test{Suite: "cart", Name: fmt.Sprintf("test_%02d", i)}
		run.Results = append(run.Results, evidence.Result{Test: test, Outcome: evidence.Fail, Message: flakeMessage},
			evidence.Result{Test: test, Outcome: evidence.Pass})
	}
	_, err := w.engine.Triage(w.t.Context(), run)
	require.NoError(w.t, err)
}

// reviewGroups returns the tests whose proposals were decided, by state.
func (w *world) reviewGroups() map[route.State][]string {
	store := w.engine.Store()
	e, err := flakewarden.New(flakewarden.WithStore(store), flakewarden.WithClock(w.Now),
		flakewarden.WithReviewer(w.client.GroupReviewer(store, "")), flakewarden.WithReviewerWait(time.Hour))
	require.NoError(w.t, err)
	decided, err := e.CollectReviews(w.t.Context(), nil)
	require.NoError(w.t, err)
	tests := map[route.State][]string{}
	for _, p := range decided {
		tests[p.State] = append(tests[p.State], p.Name)
	}
	return tests
}

func TestOneCauseIsOneQuestion(t *testing.T) {
	w := newWorld(t)
	w.outage(1, 22)
	assert.Equal(t, []string{"open", "ask"}, w.twice(func() { w.reviewGroups() }))
	desk := w.Issues[0]
	question := desk.Comments[0].Body
	assert.Equal(t, 1, strings.Count(question, "the basket was not saved"))
	assert.Equal(t, 22, strings.Count(question, "flaked in 1 of 1 run"))

	w.outage(23, 23)
	own := regexp.MustCompile("test_07.*Code: `(\\w+)`").FindStringSubmatch(question)[1]
	w.Comment(desk, "reviewer", approveCommand.FindString(question)+"\n/flakewarden reject "+own)
	decided := w.reviewGroups()
	assert.Equal(t, []string{"test_07"}, decided[route.Rejected])
	assert.Len(t, decided[route.Approved], 21)
	assert.NotContains(t, decided[route.Approved], "test_23", "the question did not show it")
	assert.Contains(t, desk.Comments[2].Body, "test_23")
}

func TestAnEditedGroupQuestionApprovesNothing(t *testing.T) {
	w := newWorld(t)
	w.outage(1, 3)
	w.reviewGroups()
	desk := w.Issues[0]
	question := desk.Comments[0].Body
	w.Edit(desk.Comments[0], strings.Replace(question, "test_02", "test_harmless", 1))
	w.Comment(desk, "reviewer", approveCommand.FindString(question))
	assert.Empty(t, w.reviewGroups())
	assert.Empty(t, w.reviewGroups(), "nor once it has been put again")
}

func TestALargeGroupIsSplitAlsoWithoutWriting(t *testing.T) {
	for _, write := range []bool{true, false} {
		w := newWorld(t, func(c *github.Config) { c.Write = write })
		w.outage(1, 30)
		w.reviewGroups()
		require.Len(t, w.changes, 3)
		assert.Contains(t, w.changes[1].Summary, "and 24 more")
		assert.Contains(t, w.changes[2].Summary, "and 4 more")
	}
}
