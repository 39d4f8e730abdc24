package ci_test

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/ci"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/gittest"
)

// fetched returns a checkout of one ref, made as actions/checkout makes it.
func fetched(t *testing.T, origin *gittest.Repo, refspec string, checkout ...string) *gittest.Repo {
	r := gittest.New(t)
	r.Git("remote", "add", "origin", "file://"+origin.Dir)
	r.Git("fetch", "--quiet", "--depth=1", "origin", refspec)
	r.Git(append([]string{"checkout", "--quiet"}, append(checkout, "FETCH_HEAD")...)...)
	return r
}

func TestAJobThatChecksOutOtherCode(t *testing.T) {
	r := gittest.New(t)
	old := r.Commit("a@example.com", "Start", files{"a.go": ""})
	main := r.Commit("a@example.com", "Go on", files{"a.go": "1"})
	r.Git("switch", "--create", "release")
	release := r.Commit("a@example.com", "Release", nil)
	r.Git("switch", "--detach", "main")
	pull := r.Commit("b@example.com", "Excuse itself", files{"excuse": ""})
	r.Git("update-ref", "refs/pull/7/head", pull)
	r.Git("switch", "main")

	on := func(name, event string) env {
		return onGitHub(t, main, `{"repository": {"default_branch": "main"}`+event+`}`).with(env{"GITHUB_EVENT_NAME": name})
	}
	after := func(event string) env {
		return on("workflow_run", `, "workflow_run": {"event": "`+event+`", "head_sha": "`+main+
			`", "head_branch": "main", "head_repository": {"full_name": "acme/shop"}}`)
	}
	comment := on("issue_comment", `, "issue": {"number": 7, "pull_request": {}}`)
	gitlab := env{"GITLAB_CI": "true", "CI_COMMIT_SHA": main, "CI_COMMIT_BRANCH": "main"}
	place := func(r *gittest.Repo, e env) []any {
		run := describe(t, r.Dir, e, evidence.Run{})
		return []any{run.Commit, run.Branch, run.Untrusted}
	}

	t.Run("a pull request is not main", func(t *testing.T) {
		shallow, whole := fetched(t, r, "refs/pull/7/head", "--detach"), r.Clone()
		whole.Git("pull", "--quiet", "--ff-only", "origin", "refs/pull/7/head") // The local main now has it.
		for _, clone := range []*gittest.Repo{shallow, whole} {
			assert.Equal(t, []any{pull, "checkout:pull/7", true}, place(clone, comment))
			for _, e := range []env{on("repository_dispatch", ""), on("workflow_dispatch", ""), after("push"), gitlab} {
				run := describe(t, clone.Dir, e, evidence.Run{})
				assert.Equal(t, pull, run.Commit)
				assert.Regexp(t, "^checkout:", run.Branch)
				assert.True(t, run.Untrusted)
				_, err := ci.ReadBase(t.Context(), ci.Options{Dir: clone.Dir, Getenv: e.get}, "excuse")
				assert.ErrorIs(t, err, map[*gittest.Repo]error{shallow: ci.ErrNoBase, whole: fs.ErrNotExist}[clone])
			}
		}
	})
	t.Run("nor is a fork's main", func(t *testing.T) {
		clone := fetched(t, r, "refs/pull/7/head:refs/remotes/origin/main", "-B", "main")
		clone.Git("remote", "set-url", "origin", "https://example.com/other/shop")
		assert.Equal(t, []any{pull, "checkout:pull/7", true}, place(clone, comment))
	})
	t.Run("nor a patch, nor what git cannot see", func(t *testing.T) {
		clone := r.Clone()
		assert.Equal(t, []any{main, "main", false}, place(clone, comment))
		unseen := []evidence.Run{
			describe(t, clone.Dir, after("issue_comment"), evidence.Run{}), describe(t, t.TempDir(), comment, evidence.Run{}),
		}
		clone.Write(files{"a.go": "patched"})
		for _, run := range append(unseen, describe(t, clone.Dir, comment, evidence.Run{})) {
			assert.NotEqual(t, main, run.Commit)
			assert.Regexp(t, "^checkout:", run.Branch)
			assert.True(t, run.Untrusted)
		}
	})
	t.Run("the base is not the pull request", func(t *testing.T) {
		clone := fetched(t, r, "main", "--detach")
		target := onGitHub(t, main, pullRequest("acme/shop", "topic", pull)).with(env{"GITHUB_EVENT_NAME": "pull_request_target"})
		assert.Equal(t, []any{main, "topic", false}, place(clone, target))

		e := on("workflow_run", `, "workflow_run": {"head_sha": "`+pull+`", "head_branch": "topic", "head_repository": {"full_name": "acme/shop"}}`)
		assert.Equal(t, []any{pull, "topic", false}, place(clone, e), "it reports on the other workflow's tests")
		var run evidence.Run
		require.NoError(t, ci.Describe(t.Context(), &run, ci.Options{Dir: clone.Dir, Getenv: e.get, TestedHere: true}))
		assert.Equal(t, []string{main, "main"}, []string{run.Commit, run.Branch})
	})
	t.Run("the project's own code stays trusted", func(t *testing.T) {
		clone := fetched(t, r, "release:refs/remotes/origin/release", "-B", "release")
		assert.Equal(t, []any{release, "release", false}, place(clone, on("schedule", "")))

		clone = r.Clone()
		clone.Git("switch", "--detach")
		bumped := clone.Commit("a@example.com", "Set the version", nil)
		assert.Equal(t, []any{bumped, "main", false}, place(clone, gitlab))
		clone.Git("switch", "--detach", old)
		assert.Equal(t, []any{old, "main", false}, place(clone, gitlab))
	})
	t.Run("another repository says nothing", func(t *testing.T) {
		clone := fetched(t, r, "release", "--detach")
		clone.Git("remote", "set-url", "origin", "https://example.com/acme/suites")
		assert.Equal(t, []any{main, "main", false}, place(clone, on("push", "")))
	})
}

func TestMergeQueues(t *testing.T) {
	r := gittest.New(t)
	r.Commit("a@example.com", "Start", files{"rules": "old"})
	r.Git("switch", "--create", "queue")
	ahead := r.Commit("a@example.com", "The change ahead", files{"rules": "ahead"})
	head := r.Commit("b@example.com", "This change", files{"rules": "own", "own.go": ""})
	clone := r.Clone("--depth=2")
	clone.Git("remote", "set-url", "origin", t.TempDir()) // It does not answer.

	name := "gh-readonly-queue/release/1.x/pr-7"
	for branch, e := range map[string]env{
		name: onGitHub(t, head, `{"merge_group": {"base_sha": "`+ahead+`", "base_ref": "refs/heads/release/1.x"}}`).
			with(env{"GITHUB_EVENT_NAME": "merge_group", "GITHUB_REF_NAME": name + "-" + ahead}),
		"topic": {
			"GITLAB_CI": "true", "CI_COMMIT_SHA": head, "CI_MERGE_REQUEST_EVENT_TYPE": "merge_train",
			"CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": "topic", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "release/1.x",
			"CI_MERGE_REQUEST_TARGET_BRANCH_SHA": ahead,
		},
	} {
		run := describe(t, clone.Dir, e, evidence.Run{})
		assert.Equal(t, []any{head, branch, false}, []any{run.Commit, run.Branch, run.Untrusted})
		assert.Equal(t, []string{"own.go", "rules"}, run.ChangedFiles)
		rules, err := ci.ReadBase(t.Context(), ci.Options{Dir: clone.Dir, Getenv: e.get}, "rules")
		require.NoError(t, err)
		assert.Equal(t, "ahead", string(rules))
	}

	// Anyone who can push can name a branch so, and the hash in its name is not believed.
	e := env{"BUILDKITE": "true", "BUILDKITE_BRANCH": name + "-" + head}
	job, _ := ci.Detect(e.get)
	assert.Equal(t, []string{name, "release/1.x"}, []string{job.Branch, job.Base})
	_, err := ci.Base(t.Context(), ci.Options{Dir: clone.Dir, Getenv: e.get})
	assert.ErrorIs(t, err, ci.ErrNoBase)
}
