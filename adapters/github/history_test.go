package github_test

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/ci"
	"github.com/flakewarden/flakewarden/adapters/github"
	"github.com/flakewarden/flakewarden/internal/testutil/githubtest"
	"github.com/flakewarden/flakewarden/internal/testutil/gittest"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

// copyOf returns a saved copy whose store is only a word.
func copyOf(store string, from github.Fetched) githubtest.Artifact {
	list, _ := json.Marshal(from)
	return githubtest.Artifact{Name: "flakewarden-history", Files: map[string]string{"history.db": store, "fetched.json": string(list)}}
}

func (w *world) save(store string, from github.Fetched) *githubtest.WorkflowRun {
	return w.Upload(w.Push("main", "author"), "flakewarden.yml", "workflow_run", copyOf(store, from))
}

func (w *world) fetch(options github.FetchOptions) (stores []string, fetched github.Fetched, err error) {
	fetched, err = w.client.FetchHistory(w.t.Context(), func(_ context.Context, file string) error {
		store, err := os.ReadFile(file)
		stores = append(stores, string(store))
		return err
	}, options)
	return stores, fetched, err
}

func (w *world) mustFetch(want ...string) github.Fetched {
	w.t.Helper()
	stores, fetched, err := w.fetch(github.FetchOptions{Tidy: true})
	require.NoError(w.t, err)
	require.Equal(w.t, want, stores)
	return fetched
}

func TestHistoryComesOnlyFromTheDefaultBranchsWorkflow(t *testing.T) {
	w := newWorld(t)
	w.Validate()
	main := w.Push("main", "author")
	topic, fork := w.Push("topic", "author"), w.Push("visitor:main", "visitor")
	tag := *topic // A tag named main, on the branch's commit.
	tag.Branch = "main"
	sameCommit := *main
	sameCommit.Branch = "release"
	for _, c := range []struct {
		commit          *githubtest.Commit
		workflow, event string
	}{
		{fork, "flakewarden.yml", "pull_request"},
		{fork, "flakewarden.yml", "workflow_run"},
		{topic, "flakewarden.yml", "pull_request"},
		{topic, "flakewarden.yml", "push"},
		{topic, "flakewarden.yml", "merge_group"},
		{topic, "flakewarden.yml", "workflow_dispatch"},
		{&tag, "flakewarden.yml", "workflow_dispatch"},
		{&tag, "flakewarden.yml", "push"},
		{&sameCommit, "flakewarden.yml", "push"},
		{main, "flakewarden.yml", "pull_request_target"},
		{main, "ci.yml", "push"},
		{main, "preview.yml", "issue_comment"},
		{main, "not-flakewarden.yml", "schedule"},
	} {
		w.Upload(c.commit, c.workflow, c.event, copyOf("other", github.Fetched{}))
	}
	stores, _, err := w.fetch(github.FetchOptions{Tidy: true})
	assert.ErrorIs(t, err, github.ErrNoHistory)
	assert.Empty(t, stores)

	var fetched github.Fetched
	for _, event := range []string{"workflow_dispatch", "workflow_run", "issue_comment", "schedule", "push"} {
		w.Upload(main, "flakewarden.yml", event, copyOf(event, fetched))
		w.Upload(topic, "flakewarden.yml", "push", copyOf("later", github.Fetched{}))
		fetched = w.mustFetch(event)
		w.Push("main", "author")
	}
	stores, _, err = w.fetch(github.FetchOptions{Workflow: "preview.yml"})
	require.NoError(t, err)
	assert.Equal(t, []string{"other"}, stores)
}

func TestCopiesThatTheNewestLacksAreTakenToo(t *testing.T) {
	w := newWorld(t)
	w.save("first", github.Fetched{})
	both := w.mustFetch("first")
	w.save("left", both)
	w.save("right", both)
	w.save("joined", w.mustFetch("right", "left"))
	w.save("after a listing that was empty", github.Fetched{})
	w.save("whole", w.mustFetch("after a listing that was empty", "joined"))
	w.mustFetch("whole")
}

func TestOldCopiesAreDeletedButForASpare(t *testing.T) {
	w := newWorld(t)
	w.save("0", github.Fetched{})
	for _, store := range []string{"0", "1", "2", "3", "4"} {
		w.save(string(store[0]+1), w.mustFetch(store))
	}
	var left []string
	for _, run := range w.Runs {
		for _, artifact := range run.Artifacts() {
			left = append(left, artifact.Files["history.db"])
		}
	}
	assert.Equal(t, []string{"3", "4", "5"}, left)

	w.Requests, w.Writes = nil, nil
	_, _, err := w.fetch(github.FetchOptions{})
	require.NoError(t, err)
	assert.Len(t, w.Requests, 3, "every test job pays these")
	w.ReadOnly = true
	w.mustFetch("5")
	w.ReadOnly = false
	w.connect(func(c *github.Config) { c.Write = false })
	w.mustFetch("5")
	assert.Empty(t, w.Writes)
}

func TestAFaultIsNotTakenForNoHistory(t *testing.T) {
	w := newWorld(t)
	sound := w.save("sound", github.Fetched{})
	fetched := w.mustFetch("sound")
	for _, path := range []string{"/actions/artifacts", "/actions/runs/", "/zip", "/blobs/"} {
		w.Intercept = func(reply http.ResponseWriter, r *http.Request) bool {
			if strings.Contains(r.URL.Path, path) {
				reply.WriteHeader(http.StatusBadGateway)
			}
			return strings.Contains(r.URL.Path, path)
		}
		_, _, err := w.fetch(github.FetchOptions{})
		require.Error(t, err, path)
		assert.NotErrorIs(t, err, github.ErrNoHistory)
	}
	w.Intercept = nil

	altered := copyOf("altered", fetched)
	altered.Digest = "sha256:00"
	for _, damaged := range []githubtest.Artifact{altered, copyOf("", fetched), {Name: altered.Name, Archive: []byte("no zip")}} {
		run := w.Upload(w.Commits[0], "flakewarden.yml", "schedule", damaged)
		stores, _, err := w.fetch(github.FetchOptions{Tidy: true})
		assert.ErrorContains(t, err, "delete the artifact")
		assert.Equal(t, []string{"sound"}, stores)
		w.Expire(run)
	}
	w.mustFetch("sound")
	assert.Empty(t, w.Writes)

	w.Expire(sound)
	_, _, err := w.fetch(github.FetchOptions{})
	assert.ErrorIs(t, err, github.ErrHistoryExpired)
}

func TestAwaitRetry(t *testing.T) {
	w := newWorld(t)
	run := w.Run(w.Push("topic", "author"), w.Tests("test", "test_save", diskFull))
	report := w.triage(run)
	started, err := w.client.Retry(t.Context(), report)
	require.NoError(t, err)
	require.True(t, started)
	ended, err := w.client.AwaitRetry(t.Context(), report, 90*time.Second)
	require.NoError(t, err)
	assert.False(t, ended)
	assert.Equal(t, []time.Duration{time.Minute, 30 * time.Second}, w.waits)

	w.client.SetSleep(func(time.Duration) { w.Attempt(run, w.Tests("test", "test_save", "")) })
	ended, err = w.client.AwaitRetry(t.Context(), report, time.Hour)
	require.NoError(t, err)
	assert.True(t, ended)
}

func TestATokenGoesOnlyToItsOwnHost(t *testing.T) {
	testenv.Program(t, "sh")
	bin := t.TempDir()
	const gh = `#!/bin/sh
case $3 in --hostname=github.com | --hostname=git.example.com) echo "for ${3#*=}" ;; *) echo "${GH_ENTERPRISE_TOKEN:?}" ;; esac`
	require.NoError(t, os.WriteFile(filepath.Join(bin, "gh"), []byte(gh), 0o755))
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("GH_ENTERPRISE_TOKEN", "for any host")
	repo := gittest.New(t)
	for _, c := range []struct {
		origin     string
		env        map[string]string
		url, token string
	}{
		{"https://github.com/acme/shop.git", nil, "", "for github.com"},
		{"git@work-alias:acme/shop.git", nil, "", "for github.com"},
		{"ssh://git@Git.example.com:2222/acme/shop", nil, "https://git.example.com", "for git.example.com"},
		{"https://git.example.com/acme/shop", map[string]string{"GH_TOKEN": "given"}, "", "given"},
		{"https://github.com/acme/shop", map[string]string{"GITHUB_API_URL": "https://api.github.com"}, "https://api.github.com", "for github.com"},
		{"https://github.com/acme/shop", map[string]string{"GITHUB_API_URL": "https://other.example.com"}, "https://other.example.com", ""},
		{"https://github.com/acme/shop", map[string]string{"GITHUB_ACTIONS": "true"}, "", ""},
	} {
		repo.Git("config", "remote.origin.url", c.origin)
		config := github.FindConfig(t.Context(), ci.Options{Dir: repo.Dir, Getenv: func(name string) string { return c.env[name] }})
		assert.Equal(t, github.Config{Repository: "acme/shop", URL: c.url, Token: c.token}, config, c)
	}
}
