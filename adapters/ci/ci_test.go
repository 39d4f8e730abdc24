package ci_test

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/ci"
)

type env map[string]string

func (e env) get(name string) string { return e[name] }

func (e env) with(more env) env {
	e = maps.Clone(e)
	maps.Copy(e, more)
	return e
}

func onGitHub(t *testing.T, commit, event string) env {
	path := filepath.Join(t.TempDir(), "event.json")
	require.NoError(t, os.WriteFile(path, []byte(event), 0o600))
	return env{
		"GITHUB_ACTIONS": "true", "GITHUB_RUN_ID": "7", "GITHUB_RUN_ATTEMPT": "1", "GITHUB_JOB": "test", "GITHUB_ACTOR": "actor",
		"GITHUB_REPOSITORY": "acme/shop", "GITHUB_SHA": commit, "GITHUB_REF_NAME": "main", "GITHUB_EVENT_PATH": path,
	}
}

func pullRequest(source, branch, tip string) string {
	return `{"pull_request": {"user": {"login": "contributor"}, "base": {"ref": "main", "repo": {"full_name": "acme/shop"}},
		"head": {"ref": "` + branch + `", "sha": "` + tip + `", "repo": {"full_name": "` + source + `"}}}}`
}

func TestDetect(t *testing.T) {
	for _, tc := range []struct {
		env    env
		id     string
		url    string
		others []env // each makes another job
		fork   env
	}{{
		env: onGitHub(t, "c0ffee", `{"head_commit": {"author": {"email": "a@example.com"}}}`),
		id:  "github-7-1-test", url: "https://github.com/acme/shop/actions/runs/7/attempts/1",
		others: []env{{"GITHUB_RUN_ATTEMPT": "2"}, {"GITHUB_JOB": "e2e"}, {"RUNNER_NAME": "b"}, {"RUNNER_TRACKING_ID": "github_1"}},
		fork:   onGitHub(t, "c0ffee", pullRequest("other/shop", "main", "beef")),
	}, {
		env: env{
			"GITLAB_CI": "true", "CI_JOB_ID": "7", "CI_PROJECT_PATH": "acme/shop", "CI_COMMIT_SHA": "c0ffee",
			"CI_COMMIT_BRANCH": "main", "CI_COMMIT_AUTHOR": "A <a@example.com>", "CI_JOB_URL": "https://ci.example.com/7",
		},
		id: "gitlab-7", url: "https://ci.example.com/7", others: []env{{"CI_JOB_ID": "8"}},
		fork: env{"CI_MERGE_REQUEST_SOURCE_PROJECT_PATH": "other/shop", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": "main"},
	}, {
		env: env{
			"BUILDKITE": "true", "BUILDKITE_JOB_ID": "7", "BUILDKITE_REPO": "git@example.com:acme/shop.git",
			"BUILDKITE_PULL_REQUEST_REPO": "https://example.com/acme/shop", "BUILDKITE_COMMIT": "c0ffee", "BUILDKITE_BRANCH": "main",
			"BUILDKITE_BUILD_AUTHOR_EMAIL": "a@example.com", "BUILDKITE_BUILD_URL": "https://ci.example.com/1",
		},
		id: "buildkite-7", url: "https://ci.example.com/1#7", others: []env{{"BUILDKITE_JOB_ID": "8"}},
		fork: env{"BUILDKITE_PULL_REQUEST_REPO": "https://example.com/other/shop.git"},
	}, {
		env: env{
			"CIRCLECI": "true", "CIRCLE_BUILD_NUM": "7", "CIRCLE_NODE_INDEX": "0", "CIRCLE_PROJECT_USERNAME": "acme",
			"CIRCLE_PROJECT_REPONAME": "shop", "CIRCLE_SHA1": "c0ffee", "CIRCLE_BRANCH": "main", "CIRCLE_USERNAME": "a@example.com",
		},
		id: "circleci-7-0", others: []env{{"CIRCLE_BUILD_NUM": "8"}, {"CIRCLE_NODE_INDEX": "1"}},
		fork: env{"CIRCLE_PR_NUMBER": "3", "CIRCLE_PR_USERNAME": "other"},
	}, {
		env: env{
			"JENKINS_URL": "https://ci.example.com", "JOB_NAME": "shop", "BUILD_NUMBER": "7", "GIT_COMMIT": "c0ffee",
			"GIT_URL": "https://user:secret@example.com/acme/shop.git", "GIT_BRANCH": "origin/main", "CHANGE_AUTHOR_EMAIL": "a@example.com",
		},
		id: "jenkins-shop-7", others: []env{{"BUILD_NUMBER": "8"}, {"STAGE_NAME": "e2e"}, {"EXECUTOR_NUMBER": "1"}},
		fork: env{"CHANGE_FORK": "other", "CHANGE_BRANCH": "main", "BRANCH_NAME": "PR-3"},
	}} {
		t.Run(tc.id, func(t *testing.T) {
			job, ok := ci.Detect(tc.env.get)
			require.True(t, ok)
			assert.Regexp(t, "^"+job.System+"-", tc.id)
			want := ci.Job{System: job.System, RunID: tc.id, Project: "acme/shop", Commit: "c0ffee", Branch: "main", Author: "a@example.com", URL: tc.url}
			assert.Empty(t, cmp.Diff(want, job, cmpopts.IgnoreUnexported(ci.Job{})))

			for _, change := range tc.others {
				other, _ := ci.Detect(tc.env.with(change).get)
				assert.NotEqual(t, job.RunID, other.RunID, change)
			}
			fork, _ := ci.Detect(tc.env.with(tc.fork).get)
			assert.True(t, fork.Untrusted)
			assert.Equal(t, "other:main", fork.Branch)
		})
	}
	_, ok := ci.Detect(env{"CI": "true"}.get)
	assert.False(t, ok)
}

func TestNothingElsePassesForTheMainBranch(t *testing.T) {
	for want, e := range map[string]env{
		"tags/main":  onGitHub(t, "c0ffee", "{}").with(env{"GITHUB_REF": "refs/tags/main"}),
		"fork:main":  onGitHub(t, "c0ffee", "cut off").with(env{"GITHUB_HEAD_REF": "main"}),
		"fork:gone":  onGitHub(t, "c0ffee", pullRequest("", "gone", "beef")),
		"other:main": onGitHub(t, "c0ffee", `{"workflow_run": {"head_branch": "main", "head_repository": {"full_name": "other/shop"}}}`),
	} {
		job, _ := ci.Detect(e.get)
		assert.Equal(t, want, job.Branch)
	}
}

func TestJenkinsPluginsNameForks(t *testing.T) {
	for source, e := range map[string]env{
		"ghprbAuthorRepoGitUrl": {
			"ghprbPullId": "3", "ghprbGhRepository": "acme/shop", "ghprbSourceBranch": "main", "ghprbTargetBranch": "release",
		},
		"gitlabSourceRepoHttpUrl": {
			"gitlabMergeRequestId": "3", "gitlabTargetRepoHttpUrl": "https://example.com/acme/shop.git",
			"gitlabSourceBranch": "main", "gitlabTargetBranch": "release",
		},
	} {
		for url, want := range map[string]string{
			"https://example.com/acme/shop.git": "main", "https://example.com/other/shop.git": "other:main", "": "fork:main",
		} {
			job, _ := ci.Detect(e.with(env{"JENKINS_URL": "https://ci.example.com", "GIT_BRANCH": "main", source: url}).get)
			assert.Equal(t, []any{want, "release", want != "main"}, []any{job.Branch, job.Base, job.Untrusted}, source)
		}
	}
}
