package ci_test

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/ci"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/git"
	"github.com/flakewarden/flakewarden/internal/testutil/gittest"
)

type files = map[string]string

func describe(t *testing.T, dir string, e env, run evidence.Run) evidence.Run {
	t.Helper()
	require.NoError(t, ci.Describe(t.Context(), &run, ci.Options{Dir: dir, Getenv: e.get}))
	return run
}

func TestDescribe(t *testing.T) {
	r := gittest.New(t)
	first := r.Commit("a@example.com", "Start", files{"start.go": ""})
	r.Git("switch", "-c", "topic")
	r.Commit("b@example.com", "One", files{"one.go": ""})
	tip := r.Commit("b@example.com", "Two", files{"two.go": ""})
	r.Git("switch", "main")
	r.Commit("a@example.com", "Three", files{"three.go": ""})
	main := r.Commit("a@example.com", "Four", files{"four.go": ""})
	r.Git("switch", "-c", "trial")
	r.Git("merge", "--no-ff", "--message=Merge", "topic")
	merge := r.Git("rev-parse", "HEAD")
	r.Git("switch", "main")
	var none evidence.Run

	t.Run("the commit, on main", func(t *testing.T) {
		assert.Equal(t, evidence.Run{
			Commit: main, Branch: "main", Author: "a@example.com", ChangedFiles: []string{"four.go"}, CommitMessages: []string{"Four"},
		}, describe(t, r.Dir, nil, none))
	})
	t.Run("the pushed range, on main", func(t *testing.T) {
		push := onGitHub(t, main, `{"before": "`+first+`"}`)
		run := describe(t, r.Dir, push, none)
		assert.Equal(t, []string{"four.go", "three.go"}, run.ChangedFiles)
		assert.Equal(t, []string{"Three", "Four"}, run.CommitMessages)
		assert.Nil(t, describe(t, r.Clone("--depth=2").Dir, push, none).ChangedFiles, "a part of the push is not the change")
	})
	t.Run("since the merge base, with what is uncommitted", func(t *testing.T) {
		clone := r.Clone("--branch=topic")
		clone.Write(files{"start.go": "edited", "report.xml": ""})
		run := describe(t, clone.Dir, nil, none)
		assert.Equal(t, []string{"one.go", "start.go", "two.go"}, run.ChangedFiles)
		assert.Equal(t, []string{"One", "Two"}, run.CommitMessages)
		assert.NotEqual(t, tip, run.Commit)
		assert.Equal(t, tip, git.Committed(run.Commit))
	})
	t.Run("no change is not unknown", func(t *testing.T) {
		clone := r.Clone()
		clone.Git("switch", "-c", "fresh")
		assert.Equal(t, []string{}, describe(t, clone.Dir, nil, none).ChangedFiles)
	})
	t.Run("unknown in a shallow clone, even with edits", func(t *testing.T) {
		for _, branch := range []string{"main", "topic"} {
			clone := r.Clone("--depth=1", "--branch="+branch)
			clone.Write(files{"start.go": "edited"})
			run := describe(t, clone.Dir, nil, none)
			assert.Nil(t, run.ChangedFiles)
			assert.Len(t, run.CommitMessages, 1)
		}
	})
	t.Run("a trial merge", func(t *testing.T) {
		pr := onGitHub(t, merge, pullRequest("acme/shop", "topic", tip))
		clone := r.Clone("--depth=2", "--branch=trial")
		run := describe(t, clone.Dir, pr, none)
		assert.Equal(t, []string{merge, "topic", "contributor"}, []string{run.Commit, run.Branch, run.Author})
		assert.Equal(t, []string{"one.go", "two.go"}, run.ChangedFiles)
		options := ci.Options{Dir: clone.Dir, Getenv: pr.get}
		content, err := ci.ReadBase(t.Context(), options, "start.go")
		require.NoError(t, err)
		assert.Equal(t, r.Git("show", main+":start.go"), strings.TrimSpace(string(content)))
		_, err = ci.ReadBase(t.Context(), options, "one.go")
		assert.ErrorIs(t, err, fs.ErrNotExist, "only the pull request has it")

		clone = r.Clone("--depth=1", "--branch=trial")
		run = describe(t, clone.Dir, pr, none)
		assert.Nil(t, run.ChangedFiles)
		assert.Nil(t, run.CommitMessages)
		_, err = ci.ReadBase(t.Context(), ci.Options{Dir: clone.Dir, Getenv: pr.get}, "start.go")
		assert.ErrorIs(t, err, ci.ErrNoBase)

		assert.Equal(t, tip, describe(t, r.Clone("--depth=1", "--branch=topic").Dir, pr, none).Commit, "the job checked out the tip instead")
	})
	t.Run("what is given wins", func(t *testing.T) {
		assert.Equal(t, evidence.Run{Commit: first}, describe(t, r.Dir, nil, evidence.Run{Commit: first}))
		given := evidence.Run{Commit: main[:7], Author: "c@example.com", ChangedFiles: []string{}}
		want := given
		want.Branch, want.CommitMessages = "main", []string{"Four"}
		assert.Equal(t, want, describe(t, r.Dir, nil, given))
	})
	t.Run("another workflow's tests", func(t *testing.T) {
		event := `{"workflow_run": {"head_sha": "` + tip + `", "head_branch": "topic", "head_repository": {"full_name": "acme/shop"}}}`
		run := describe(t, r.Dir, onGitHub(t, main, event), none)
		assert.Equal(t, tip, run.Commit)
		assert.Nil(t, run.ChangedFiles)
	})
	t.Run("the project", func(t *testing.T) {
		clone := r.Clone()
		opts := ci.Options{Dir: clone.Dir, Getenv: env{}.get}
		assert.Empty(t, ci.Project(t.Context(), opts))
		clone.Git("remote", "set-url", "origin", "ssh://git@example.com:22/acme/shop.git")
		assert.Equal(t, "acme/shop", ci.Project(t.Context(), opts))
	})
	t.Run("neither git nor CI", func(t *testing.T) {
		t.Setenv("PATH", t.TempDir())
		assert.Equal(t, none, describe(t, r.Dir, nil, none))
	})
}
