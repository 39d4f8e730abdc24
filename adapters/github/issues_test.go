package github_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/github"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/githubtest"
)

func (w *world) issues() {
	w.backfill()
	w.syncIssues(github.IssueOptions{})
}

// filed returns a world with an issue about test_a.
func filed(t *testing.T) (*world, *githubtest.Issue) {
	w := newWorld(t)
	w.costly("test_a")
	require.Equal(t, []string{"open"}, w.twice(w.issues))
	return w, w.Issues[0]
}

func flakeOf(score float64, names ...string) insight.Flake {
	f := insight.Flake{Impact: insight.Impact{Score: score}}
	for _, name := range names {
		f.Tests = append(f.Tests, evidence.Test{Suite: "cart", Name: name})
	}
	return f
}

func (w *world) file(options github.IssueOptions, flakes ...insight.Flake) {
	require.NoError(w.t, w.client.SyncIssues(w.t.Context(), w.engine, flakes, options))
}

func TestTheThresholdAndTheLimit(t *testing.T) {
	flakes := []insight.Flake{flakeOf(9, "a"), flakeOf(8, "b"), flakeOf(7, "c"), flakeOf(1.9, "d")}
	w := newWorld(t, func(c *github.Config) { c.Write = false })
	w.file(github.IssueOptions{Limit: 2}, flakes...)
	assert.Equal(t, []github.Change{
		{Action: "open", Summary: "open an issue: Flaky test: `cart a`"}, {Action: "open", Summary: "open an issue: Flaky test: `cart b`"},
	}, w.changes)
	assert.Empty(t, w.Writes)

	w.connect()
	w.LoseReplies = true
	for _, want := range []int{2, 3, 3} {
		w.file(github.IssueOptions{Limit: 2}, flakes...)
		assert.Len(t, w.Issues, want)
	}
}

func TestAnIssueCarriesTheDiagnosis(t *testing.T) {
	w, flake := newWorld(t), flakeOf(9, "a")
	flake.Diagnosis = &evidence.Diagnosis{
		Cause: evidence.Polluter, Command: "go test -run '^```$'", Reasons: []string{"It failed after @all."},
	}
	w.file(github.IssueOptions{}, flake)
	assert.Contains(t, w.Issues[0].Body, "**Cause:** `polluter`")
	assert.Contains(t, w.Issues[0].Body, "- It failed after `@all")
	assert.Contains(t, w.Issues[0].Body, "\n````sh\ngo test -run '^```$'\n````")
}

func TestNeverADuplicate(t *testing.T) {
	w := newWorld(t)
	w.file(github.IssueOptions{}, flakeOf(9, "a", "b"), flakeOf(8, "b"))
	w.file(github.IssueOptions{}, flakeOf(9, "c", "b/subtest"))
	assert.Len(t, w.Issues, 1, "the tests of one cause changed")

	w.Issues[0].Body = "Someone rewrote this."
	w.file(github.IssueOptions{}, flakeOf(9, "c"))
	assert.Len(t, w.Issues, 1, "the marker was edited out")

	w.forget()
	w.file(github.IssueOptions{}, flakeOf(9, "c"))
	w.file(github.IssueOptions{})
	require.Len(t, w.Issues, 1, "the store was lost")
	assert.Equal(t, "open", w.Issues[0].State)

	w.Issues[0].Author = "visitor"
	w.file(github.IssueOptions{}, flakeOf(9, "c"))
	assert.Len(t, w.Issues, 2, "someone else's marker counts for nothing")
}

func TestAShortListingMakesNoDuplicate(t *testing.T) {
	w := newWorld(t)
	w.Validate()
	proposal := w.propose("a", "a picture")
	step := func(why string) {
		w.connect()
		w.file(github.IssueOptions{}, flakeOf(9, "a"), flakeOf(8, "b"))
		_, err := w.client.GroupReviewer(w.engine.Store(), "").Review(t.Context(), proposal)
		require.NoError(t, err)
		require.Len(t, w.Titled(""), 3, why)
	}
	step("two flakes, and the proposals")
	for _, hidden := range []int{2, 3} {
		w.Unlisted, w.Unindexed = hidden, hidden
		step("the store knows the numbers")
		w.forget()
		w.Unindexed = 0
		step("the search does")
	}

	w.Issues[0].Deleted, w.Unlisted = true, 0
	w.file(github.IssueOptions{}, flakeOf(9, "a"))
	assert.Len(t, w.Issues, 4, "a deleted issue is replaced")

	w.Intercept = refusing(-1, "/search/", 503, "Unavailable")
	require.Error(t, w.client.SyncIssues(t.Context(), w.engine, []insight.Flake{flakeOf(9, "c")}, github.IssueOptions{}))
	assert.Len(t, w.Issues, 4, "it waits out an outage")

	w.Intercept = refusing(-1, "/search/", 422, "Validation Failed")
	w.LoseReplies, w.Unlisted = true, 9
	require.Error(t, w.client.SyncIssues(t.Context(), w.engine, []insight.Flake{flakeOf(9, "c")}, github.IssueOptions{}))
	assert.Len(t, w.Issues, 5, "the reply was lost, and nothing shows the issue yet")
}

func TestWhoIsAssigned(t *testing.T) {
	for owner, want := range map[string][]string{
		"author":                                {"author"},
		"@reviewer":                             {"reviewer"},
		"123+reviewer@users.noreply.github.com": {"reviewer"},
		"author@example.com":                    {"author"},
		"a@example.com":                         nil,
		"@acme/checkout":                        nil,
		"visitor":                               nil,
		"":                                      nil,
	} {
		w := newWorld(t)
		f := flakeOf(9, "a")
		f.Owner, f.Commit = owner, w.Push("main", "author").SHA
		w.file(github.IssueOptions{}, f)
		assert.Equal(t, want, w.Issues[0].Assignees, owner)
	}
}

func TestOnlyALaterCommitReopens(t *testing.T) {
	w, issue := filed(t)
	stale := w.Push("stale", "reader")
	fix := w.Push("main", "author")
	w.Close(issue, "completed")
	for _, commit := range []*githubtest.Commit{w.Commits[2], stale, fix, w.Push("stale", "reader"), w.Push("visitor:topic", "visitor")} {
		w.flake(commit, "test_a")
	}
	assert.Empty(t, w.twice(w.issues))
	w.flake(w.Push("fresh", "reader"), "test_a")
	assert.Equal(t, []string{"reopen"}, w.twice(w.issues))

	w.Close(issue, "not_planned")
	w.flake(w.Push("main", "reader"), "test_a")
	assert.Empty(t, w.twice(w.issues))
}

func TestAnIssueFollowsARename(t *testing.T) {
	w, issue := filed(t)
	ranking, err := insight.Top(t.Context(), w.engine.Store(), insight.Options{})
	require.NoError(t, err)
	from := ranking.Flakes[0]
	to := evidence.Test{Suite: from.Suite, Name: "test_b"}
	require.NoError(t, w.engine.Rename(t.Context(), from.Project, from.Test, to))

	w.flake(w.Push("main", "author"), "test_b")
	assert.Equal(t, []string{"update"}, w.twice(w.issues))
	assert.Contains(t, issue.Body, "test_b")
	w.pass(12, "test_b")
	assert.Equal(t, []string{"close"}, w.twice(w.issues))
}

func TestWhenAnIssueCloses(t *testing.T) {
	t.Run("not on a fork's passes", func(t *testing.T) {
		w, issue := filed(t)
		for range 12 {
			w.Run(w.Push("visitor:main", "visitor"), w.Tests("test", "test_a", ""))
		}
		w.issues()
		assert.Equal(t, "open", issue.State)
	})
	t.Run("once, if a person reopens it", func(t *testing.T) {
		w, issue := filed(t)
		w.pass(12, "test_a")
		require.Equal(t, []string{"close"}, w.twice(w.issues))
		issue.State = "open"
		assert.Empty(t, w.twice(w.issues))
	})
	t.Run("when the test is removed", func(t *testing.T) {
		w, issue := filed(t)
		w.Advance(31 * 24 * time.Hour)
		assert.Empty(t, w.twice(w.issues), "nothing at all has run")
		w.pass(1, "test_b")
		assert.Equal(t, []string{"close"}, w.twice(w.issues))
		assert.Contains(t, issue.Body, "has not run for 30 days")
	})
}

func TestADefectOnTheMainBranchIsEscalated(t *testing.T) {
	for name, broken := range map[string]func(*world) githubtest.Job{
		"a test": func(w *world) githubtest.Job { return w.Tests("test", "test_a", defectMessage) },
		"a suite": func(*world) githubtest.Job {
			return githubtest.Job{Name: "test", Conclusion: "failure", Artifacts: []githubtest.Artifact{
				runFile(`{"id": "a", "results": [{"suite": "cart", "name": "", "outcome": "fail", "message": "cart.go:3: undefined: total"}]}`),
			}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.pass(3, "test_a")
			w.triage(w.Run(w.Push("topic", "reader"), broken(w)))
			assert.Empty(t, w.twice(w.issues), "a branch's defect is its own")

			w.triage(w.Run(w.Push("main", "reviewer"), broken(w)))
			w.triage(w.Run(w.Push("main", "author"), broken(w)))
			require.Equal(t, []string{"open"}, w.twice(w.issues))
			assert.Contains(t, w.Issues[0].Title, "Broken on the main branch")
			assert.Equal(t, []string{"reviewer"}, w.Issues[0].Assignees)

			w.Run(w.Push("fix", "reviewer"), w.Tests("test", "test_a", ""))
			assert.Empty(t, w.twice(w.issues), "the fix is not merged")
			w.pass(1, "test_a")
			assert.Equal(t, []string{"close"}, w.twice(w.issues))
		})
	}
}
