package github_test

import (
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/github"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/githubtest"
	"github.com/flakewarden/flakewarden/route"
)

var approveCommand = regexp.MustCompile(`/flakewarden approve \w+`)

func conditions() map[string]func(*world) {
	return map[string]func(*world){
		"plain":                        func(*world) {},
		"a 502 after every write":      func(w *world) { w.LoseReplies = true },
		"against GitHub's description": func(w *world) { w.Validate() },
	}
}

func TestLifeOfAFlake(t *testing.T) {
	for name, prepare := range conditions() {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			prepare(w)
			lifeOfAFlake(t, w)
		})
	}
}

func lifeOfAFlake(t *testing.T, w *world) {
	const test = "test_save"
	var r *github.Report
	report := func(run *githubtest.WorkflowRun) func() {
		return func() {
			r = w.triage(run)
			require.NoError(t, w.client.Publish(t.Context(), r))
		}
	}
	var decided []route.Proposal
	review := func() {
		w.forget(flakewarden.WithStore(w.engine.Store()), flakewarden.WithReviewer(w.client), flakewarden.WithReviewerWait(time.Hour))
		more, err := w.engine.CollectReviews(t.Context(), nil)
		require.NoError(t, err)
		decided = append(decided, more...)
		w.forget(flakewarden.WithStore(w.engine.Store()))
	}
	issues := func() {
		w.backfill()
		w.syncIssues(github.IssueOptions{})
	}

	w.costly(test)
	assert.Empty(t, w.twice(func() { w.backfill() }))
	require.Len(t, w.stored(), 12)

	// It fails in a pull request: flaky, but blocking.
	commit := w.Push("discounts", "reader")
	pull := w.OpenPull(commit)
	assert.Equal(t, []string{"check", "comment"}, w.twice(report(w.Run(commit, w.Tests("test", test, flakeMessage+" in "+test)))))
	require.Equal(t, flakewarden.Retryable, r.Assessment.Status)
	assert.Equal(t, evidence.Flaky, r.Assessment.Verdicts[0].Label)
	assert.Contains(t, pull.Comments[0].Body, "Blocking: flaky")
	assert.Equal(t, "failure", w.Checks[0].Conclusion)

	assert.Equal(t, []string{"open"}, w.twice(issues))
	issue := w.Titled("Flaky test: `cart test_save`")[0]
	assert.Equal(t, []string{"author"}, issue.Assignees)

	// A person approves its quarantine, and the next run is green.
	assert.Equal(t, []string{"open", "ask"}, w.twice(review))
	require.Empty(t, decided)
	desk := w.Titled("Proposals")[0]
	w.Comment(desk, "reviewer", approveCommand.FindString(desk.Comments[0].Body)+" until the fix is in")
	assert.Empty(t, w.twice(review))
	require.Len(t, decided, 1)
	assert.Equal(t, route.Approved, decided[0].State)
	assert.Equal(t, "reviewer", decided[0].Decision.By)
	assert.Equal(t, "until the fix is in", decided[0].Decision.Why)

	w.pass(1, test)
	w.Run(w.Push("discounts", "reader"), w.Tests("test", test, "")) // A second failure in a row would block.
	w.backfill()
	assert.Equal(t, []string{"check", "comment"}, w.twice(report(w.Run(w.Push("discounts", "reader"), w.Tests("test", test, flakeMessage+" in "+test)))))
	assert.Equal(t, flakewarden.Green, r.Assessment.Status)
	assert.Equal(t, decided[0].ID, r.Assessment.Verdicts[0].Quarantine)
	require.Len(t, pull.Comments, 1)
	assert.Contains(t, pull.Comments[0].Body, "Not blocking: flaky")
	assert.Equal(t, "success", w.Checks[1].Conclusion)

	// It is fixed. A few passes prove little, and more close the issue.
	w.pass(2, test)
	assert.Equal(t, []string{"update"}, w.twice(issues))
	w.pass(12, test)
	assert.Equal(t, []string{"close"}, w.twice(issues))
	assert.Equal(t, "closed", issue.State)
	assert.Contains(t, issue.Body, "passed 14 runs since it last flaked")

	// It comes back on a later commit.
	w.flake(w.Push("main", "reviewer"), test)
	assert.Equal(t, []string{"reopen"}, w.twice(issues))
	assert.Equal(t, "open", issue.State)
	assert.Len(t, w.Titled("Flaky"), 1)
}
