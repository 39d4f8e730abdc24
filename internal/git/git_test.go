package git_test

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/internal/git"
	"github.com/flakewarden/flakewarden/internal/testutil/gittest"
)

type files = map[string]string

func open(t *testing.T, dir string) *git.Repo {
	t.Helper()
	repo, err := git.Open(t.Context(), dir)
	require.NoError(t, err)
	return repo
}

func TestOpenOutsideACheckout(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(dir))
	_, err := git.Open(t.Context(), dir)
	assert.ErrorIs(t, err, git.ErrNoCheckout)

	t.Setenv("PATH", dir)
	_, err = git.Open(t.Context(), "")
	assert.ErrorIs(t, err, git.ErrNoCheckout)
}

func TestHistory(t *testing.T) {
	ctx, r := t.Context(), gittest.New(t)
	first := r.Commit("a@example.com", "Start", files{"sub/a.go": "1\n2\n", "-odd näme*.go": "x"})
	r.Git("switch", "-c", "topic")
	second := r.Commit("b@example.com", "Change\n\nWhy.", files{"sub/a.go": "1\ntwo\n"})
	repo := open(t, filepath.Join(r.Dir, "sub"))

	changed, err := repo.ChangedFiles(ctx, "", first)
	require.NoError(t, err)
	assert.Equal(t, []string{"-odd näme*.go", "sub/a.go"}, changed)

	log, err := repo.Log(ctx, first, second, "sub")
	require.NoError(t, err)
	require.Len(t, log, 1)
	assert.Equal(t, git.Commit{Hash: second, Parents: []string{first}, Name: "b", Email: "b@example.com", Time: log[0].Time, Message: "Change\n\nWhy."}, log[0])
	log, err = repo.Log(ctx, first, second, "*")
	require.NoError(t, err)
	assert.Empty(t, log, "a path is not a pattern")

	tip, err := repo.BranchTip(ctx, "master", "main")
	require.NoError(t, err)
	assert.Equal(t, first, tip)

	content, err := repo.ReadFile(ctx, tip, "sub/a.go")
	require.NoError(t, err)
	assert.Equal(t, "1\n2\n", string(content))
	for _, missing := range []string{"b.go", "sub", "sub/"} {
		_, err = repo.ReadFile(ctx, tip, missing)
		assert.ErrorIs(t, err, fs.ErrNotExist, missing)
	}

	r.Write(files{"sub/a.go": "  1\ntwo\nnew\n"})
	lines, err := repo.Blame(ctx, "sub/a.go", 1, 0)
	require.NoError(t, err)
	require.Len(t, lines, 3)
	assert.Nil(t, lines[2], "it is not committed")
	assert.Equal(t, []string{"a@example.com", "b@example.com"}, []string{lines[0].Email, lines[1].Email})

	shallow := open(t, r.Clone("--depth=1").Dir)
	lines, err = shallow.Blame(ctx, "sub/a.go", 1, 2)
	require.NoError(t, err)
	assert.Equal(t, []*git.Commit{nil, nil}, lines, "a shallow clone would blame its oldest commit for everything")
	_, err = shallow.ChangedFiles(ctx, "", "HEAD")
	assert.ErrorIs(t, err, git.ErrUnknownRevision)
}

func TestRevisionsStayText(t *testing.T) {
	ctx, r := t.Context(), gittest.New(t)
	r.Commit("a@example.com", "Start", files{"a.go": ""})
	repo := open(t, r.Dir)
	for _, revision := range []string{"--output=written", "--all", "HEAD..HEAD", ":/Start", "^HEAD", "a.go", "a\nb", ""} {
		_, err := repo.Commit(ctx, revision)
		assert.ErrorIs(t, err, git.ErrUnknownRevision, revision)
		_, err = repo.Log(ctx, revision, "HEAD")
		assert.ErrorIs(t, err, git.ErrUnknownRevision, revision)
		_, err = repo.ChangedFiles(ctx, "HEAD", revision)
		assert.ErrorIs(t, err, git.ErrUnknownRevision, revision)
		_, err = repo.BranchTip(ctx, revision)
		assert.ErrorIs(t, err, git.ErrUnknownRevision, revision)
	}
	assert.NoFileExists(t, filepath.Join(r.Dir, "written"))
}

func TestEachEditIsAVersionOfItsOwn(t *testing.T) {
	r := gittest.New(t)
	head := r.Commit("a@example.com", "Start", files{"a b.go": "1"})
	repo := open(t, r.Dir)
	version := func(edit files) string {
		r.Write(edit)
		s, err := repo.Status(t.Context(), true)
		require.NoError(t, err)
		assert.Equal(t, head, git.Committed(s.Version))
		return s.Version
	}

	assert.Equal(t, head, version(files{"report.xml": "<testsuite/>"}))
	edited := version(files{"a b.go": "2"})
	r.Git("add", "a b.go")
	assert.Equal(t, edited, version(nil), "staging changes no code")
	seen := map[string]bool{head: true, edited: true}
	for _, edit := range []files{{"a b.go": "3"}, {"new/b.go": "1"}, {"new/b.go": "2"}} {
		v := version(edit)
		assert.False(t, seen[v], edit)
		seen[v] = true
	}
}

func TestWorkTreeIsRemovedAfterCancelling(t *testing.T) {
	r := gittest.New(t)
	first := r.Commit("a@example.com", "Start", files{"a.go": "old"})
	r.Commit("a@example.com", "Change", files{"a.go": "new"})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	dir, remove, err := open(t, r.Dir).WorkTree(ctx, first)
	require.NoError(t, err)
	content, err := os.ReadFile(filepath.Join(dir, "a.go"))
	require.NoError(t, err)
	assert.Equal(t, "old", string(content))

	cancel()
	require.NoError(t, remove())
	assert.NoDirExists(t, filepath.Dir(dir))
	assert.NotContains(t, r.Git("worktree", "list"), "detached")
}

func TestChangesSinceFollowsRenames(t *testing.T) {
	r := gittest.New(t)
	base := r.Commit("a@example.com", "Start", files{"same": "1\n", "edited": "2\n", "sub/old": "3\n"})
	r.Git("mv", "sub/old", "sub/new")
	r.Commit("a@example.com", "Change", files{"added": "4\n"})
	r.Write(files{"edited": "two\n", "untracked": "5\n"})

	changes, err := open(t, filepath.Join(r.Dir, "sub")).ChangesSince(t.Context(), base)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"added": "", "edited": "edited", "sub/new": "sub/old"}, changes)
}

func TestAFolderInACheckout(t *testing.T) {
	r := gittest.New(t)
	r.Commit("a@example.com", "Start", files{".gitignore": "built/\n*.log\n", "sub/a.go": "x"})
	r.Write(files{"sub/built/b.go": "x", "sub/c.log": "x", "d.log": "x"})
	sub := filepath.Join(r.Dir, "sub")

	ignored, err := git.Ignored(t.Context(), sub)
	require.NoError(t, err)
	assert.Equal(t, []string{"built/", "c.log"}, ignored)

	prefix, err := git.Prefix(t.Context(), sub)
	require.NoError(t, err)
	assert.Equal(t, "sub/", prefix)
}

func TestACheckoutsFileSystemMonitorIsNotRun(t *testing.T) {
	r := gittest.New(t)
	r.Commit("a@example.com", "Start", files{"a.go": "x"})
	r.Git("config", "core.fsmonitor", "echo >monitor-ran")
	mark := filepath.Join(r.Dir, "monitor-ran")

	_, err := open(t, r.Dir).Status(t.Context(), false)
	require.NoError(t, err)
	assert.NoFileExists(t, mark)

	r.Git("status")
	assert.FileExists(t, mark, "plain git runs it")
}
