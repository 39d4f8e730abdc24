package github_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/github"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/adapters/owners"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/githubtest"
)

const (
	flakeMessage  = "TimeoutError: the basket was not saved within 5 seconds"
	defectMessage = "AssertionError: the total is 3, want 4"
	diskFull      = "OSError: [Errno 28] No space left on device: '/home/runner/work/cart.db'"
)

// world is a fake GitHub, and a client and an engine that work with it.
type world struct {
	*githubtest.Server
	t       *testing.T
	client  *github.Client
	engine  *flakewarden.Engine
	changes []github.Change
	waits   []time.Duration
}

func newWorld(t *testing.T, changes ...func(*github.Config)) *world {
	w := &world{Server: githubtest.New(t, time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)), t: t}
	w.PageSize = 3
	w.Permissions = map[string]string{"author": "write", "reviewer": "write", "reader": "read"}
	w.connect(changes...)
	w.forget()
	return w
}

// connect makes a new client, as another process would.
func (w *world) connect(changes ...func(*github.Config)) {
	config := github.Config{
		Repository: githubtest.Repository, Token: githubtest.Token, URL: w.URL, Write: true, Now: w.Now,
		OnChange: func(c github.Change) { w.changes = append(w.changes, c) },
	}
	for _, change := range changes {
		change(&config)
	}
	var err error
	w.client, err = github.New(config)
	require.NoError(w.t, err)
	w.client.SetSleep(func(d time.Duration) { w.waits = append(w.waits, d) })
}

// forget makes an engine with an empty store.
func (w *world) forget(options ...flakewarden.Option) {
	var err error
	w.engine, err = flakewarden.New(append(options, flakewarden.WithClock(w.Now))...)
	require.NoError(w.t, err)
}

func (w *world) backfill() github.Backfilled {
	done, err := w.client.Backfill(w.t.Context(), w.engine, github.BackfillOptions{})
	require.NoError(w.t, err)
	return done
}

func (w *world) triage(run *githubtest.WorkflowRun) *github.Report {
	r, err := w.client.Triage(w.t.Context(), w.engine, run.ID, github.ReadOptions{})
	require.NoError(w.t, err)
	return r
}

func (w *world) syncIssues(options github.IssueOptions) {
	ranking, err := insight.Top(w.t.Context(), w.engine.Store(), insight.Options{})
	require.NoError(w.t, err)
	for i := range ranking.Flakes {
		ranking.Flakes[i].Suggestion = owners.Suggestion{Owner: "author@example.com", Commit: w.Commits[0].SHA}
	}
	require.NoError(w.t, w.client.SyncIssues(w.t.Context(), w.engine, ranking.Flakes, options))
}

func (w *world) stored() (runs []evidence.Run) {
	for run, err := range w.engine.Store().Runs(w.t.Context(), evidence.RunQuery{}) {
		require.NoError(w.t, err)
		runs = append(runs, run)
	}
	return runs
}

// flake has the test fail on the commit, and pass on a second attempt.
func (w *world) flake(commit *githubtest.Commit, test string) {
	w.Attempt(w.Run(commit, w.Tests("test", test, flakeMessage+" in "+test)), w.Tests("test", test, ""))
}

func (w *world) pass(n int, test string) {
	for range n {
		w.Run(w.Push("main", "author"), w.Tests("test", test, ""))
	}
}

// costly gives the test a history in which it flaked for three people.
func (w *world) costly(test string) {
	for _, person := range []string{"author", "reviewer", "reader"} {
		w.pass(2, test)
		w.flake(w.Push("main", person), test)
	}
}

// twice does a step, then again with a new client, which must change nothing.
// It returns the actions of the first time.
func (w *world) twice(step func()) (actions []string) {
	w.t.Helper()
	w.changes, w.Writes = nil, nil
	step()
	for _, change := range w.changes {
		actions = append(actions, change.Action)
	}
	require.Len(w.t, w.Writes, len(actions), "each change is one write: %v", w.changes)
	writes, runs, records := slices.Clone(w.Writes), w.stored(), w.records()
	w.connect()
	step()
	require.Equal(w.t, writes, w.Writes)
	require.Len(w.t, w.changes, len(actions))
	require.Equal(w.t, runs, w.stored())
	require.Equal(w.t, records, w.records())
	return actions
}

func (w *world) records() map[string]string {
	records, err := w.engine.Store().List(w.t.Context(), "")
	require.NoError(w.t, err)
	// A run that is recorded again is logged again, and summed up again.
	records = slices.DeleteFunc(records, func(r evidence.Record) bool {
		return strings.HasPrefix(r.Key, "changes/") || strings.HasPrefix(r.Key, "summary/")
	})
	values := map[string]string{}
	for _, r := range records {
		values[r.Key] = string(r.Value)
	}
	return values
}
