package ci_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/ci"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/gittest"
)

func TestTheBaseIsReadAtItsTrueTip(t *testing.T) {
	r := gittest.New(t)
	old := r.Commit("a@example.com", "Start", files{"rules": "old"})
	r.Git("branch", "old")
	tip := r.Commit("a@example.com", "Revoke", files{"rules": "new"})
	r.Git("switch", "--create", "early", old)
	early := r.Commit("b@example.com", "Work", files{"work.go": ""})
	r.Git("switch", "--create", "trial", old)
	r.Git("merge", "--no-ff", "--message=Merge", "early")
	merge := r.Git("rev-parse", "HEAD")
	r.Git("switch", "--create", "late", tip)
	r.Commit("b@example.com", "Work", files{"work.go": ""})

	// kept returns a clone from before the revocation, which has since fetched only the branch.
	kept := func(branch string, flags ...string) *gittest.Repo {
		clone := r.Clone(append(flags, "--single-branch", "--branch=old")...)
		clone.Git("update-ref", "refs/remotes/origin/main", old)
		clone.Git("fetch", "--quiet", "origin", branch)
		clone.Git("checkout", "--quiet", "--detach", "FETCH_HEAD")
		return clone
	}
	silence := func(clone *gittest.Repo) *gittest.Repo {
		clone.Git("remote", "set-url", "origin", filepath.Join(t.TempDir(), "secret"))
		return clone
	}
	base := func(clone *gittest.Repo, e env) (string, error) {
		return ci.Base(t.Context(), ci.Options{Dir: clone.Dir, Getenv: e.get})
	}
	wantBase := func(t *testing.T, want string, clone *gittest.Repo, e env, why ...any) {
		t.Helper()
		got, err := base(clone, e)
		require.NoError(t, err, why...)
		assert.Equal(t, want, got, why...)
	}
	jenkins := env{"JENKINS_URL": "https://ci.example.com", "BUILD_NUMBER": "1", "CHANGE_BRANCH": "work", "CHANGE_TARGET": "main"}

	for name, e := range map[string]env{
		"Jenkins":   jenkins,
		"Buildkite": {"BUILDKITE": "true", "BUILDKITE_BRANCH": "work", "BUILDKITE_PULL_REQUEST_BASE_BRANCH": "main"},
		"GitLab": {
			"GITLAB_CI": "true", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": "work", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
			"CI_MERGE_REQUEST_DIFF_BASE_SHA": old,
		},
		"a push on GitHub": onGitHub(t, early, "{}").with(env{"GITHUB_REF_NAME": "work"}),
		"another system":   {"CI": "1"},
	} {
		t.Run(name, func(t *testing.T) {
			clone := kept("early", "--depth=1")
			state := func() string {
				return clone.Git("log", "--all", "--format=%H %D") + clone.Git("rev-parse", "FETCH_HEAD")
			}
			before := state()
			rules, err := ci.ReadBase(t.Context(), ci.Options{Dir: clone.Dir, Getenv: e.get}, "rules")
			require.NoError(t, err)
			assert.Equal(t, "new", string(rules))
			assert.Equal(t, before, state(), "later steps see the clone as it was")

			_, err = ci.ReadBase(t.Context(), ci.Options{Dir: silence(kept("early")).Dir, Getenv: e.get}, "rules")
			require.ErrorIs(t, err, ci.ErrStaleBase)
			assert.ErrorContains(t, err, "git fetch origin +main:refs/remotes/origin/main")
			assert.NotContains(t, err.Error(), "secret")
		})
	}
	t.Run("a laptop asks nobody", func(t *testing.T) {
		wantBase(t, old, kept("early"), nil)
	})
	t.Run("a job asks once", func(t *testing.T) {
		clone := kept("late")
		wantBase(t, tip, clone, jenkins)
		wantBase(t, tip, silence(clone), jenkins)
		assert.Equal(t, []string{"work.go"}, describe(t, clone.Dir, jenkins, evidence.Run{}).ChangedFiles)
		_, err := base(clone, jenkins.with(env{"BUILD_NUMBER": "2"}))
		assert.ErrorIs(t, err, ci.ErrStaleBase)
	})
	t.Run("the job's own fetch stands in for origin", func(t *testing.T) {
		clone := kept("early")
		clone.Git("fetch", "--quiet", "origin", "+main:refs/remotes/origin/main")
		wantBase(t, tip, silence(clone), jenkins)
		yesterday := time.Now().AddDate(0, 0, -1)
		require.NoError(t, os.Chtimes(filepath.Join(clone.Dir, ".git", "FETCH_HEAD"), yesterday, yesterday))
		_, err := base(clone, jenkins)
		assert.ErrorIs(t, err, ci.ErrStaleBase)
	})
	t.Run("a trial merge is current only at first", func(t *testing.T) {
		clone, pr := r.Clone("--depth=2", "--branch=trial"), onGitHub(t, merge, pullRequest("acme/shop", "early", early))
		wantBase(t, old, clone, pr)
		wantBase(t, tip, clone, pr.with(env{"GITHUB_RUN_ATTEMPT": "2"}))
	})
}
