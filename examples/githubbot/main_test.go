package main

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/github"
	"github.com/flakewarden/flakewarden/internal/testutil/githubtest"
)

func TestTheBotReportsAFlakeAndAsksAboutIt(t *testing.T) {
	const failure = "TimeoutError: the basket was not saved within 5 seconds"
	hub := githubtest.New(t, time.Now().Add(-time.Hour))
	hub.Attempt(hub.Run(hub.Push("main", "author"), hub.Tests("test", "test_save", failure)), hub.Tests("test", "test_save", ""))
	commit := hub.Push("discounts", "author")
	pull := hub.OpenPull(commit)
	run := hub.Run(commit, hub.Tests("test", "test_save", failure))

	config := github.Config{Repository: githubtest.Repository, Token: githubtest.Token, URL: hub.URL, Write: true}
	path := filepath.Join(t.TempDir(), "history.db")
	var first, second strings.Builder
	require.NoError(t, handle(t.Context(), config, path, run.ID, &first))
	assert.Contains(t, first.String(), "ask about proposal")
	require.Len(t, pull.Comments, 1)
	assert.Contains(t, pull.Comments[0].Body, "Blocking: flaky")

	require.NoError(t, handle(t.Context(), config, path, run.ID, &second))
	assert.Equal(t, "status: retryable\n", second.String())
}
