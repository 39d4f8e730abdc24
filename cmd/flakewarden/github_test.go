package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/flakewarden/flakewarden/adapters/checkout"
	"github.com/flakewarden/flakewarden/internal/testutil/githubtest"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

// ciJob runs the scripts of the action and the recipes, in a folder of its own.
type ciJob struct {
	t   *testing.T
	dir string
	env []string
	hub *githubtest.Server // nil outside GitHub

	// outputs are those of the action's steps, as "steps.ID.outputs.NAME", and uploads its artifacts.
	outputs map[string]string
	uploads []githubtest.Artifact
	// cached is the store in GitHub's cache, and refuseUploads fails every upload.
	cached        string
	refuseUploads bool
}

func newCIJob(t *testing.T, env ...string) *ciJob {
	dir := t.TempDir()
	return &ciJob{t: t, dir: dir, env: append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GORACE=atexit_sleep_ms=0", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir)}, env...)}
}

func newActionsJob(t *testing.T, hub *githubtest.Server, env ...string) *ciJob {
	j := newCIJob(t, "GITHUB_ACTIONS=true", "GITHUB_REPOSITORY="+githubtest.Repository, "GITHUB_API_URL="+hub.URL, "GITHUB_RUN_ATTEMPT=1", "GITHUB_JOB=test",
		"GITHUB_SERVER_URL=https://github.com", "GITHUB_EVENT_NAME=push", "GITHUB_WORKFLOW_REF=acme/shop/.github/workflows/flakewarden.yml@refs/heads/main")
	source, err := filepath.Abs("../..")
	require.NoError(t, err)
	j.env = append(j.env, "GITHUB_ACTION_PATH="+source, "GITHUB_STEP_SUMMARY="+j.dir+"/summary.md", "GITHUB_OUTPUT="+j.dir+"/outputs",
		"GITHUB_EVENT_PATH="+j.dir+"/event.json", "RUNNER_TEMP="+j.dir)
	j.env, j.hub = append(j.env, env...), hub
	return j
}

func (j *ciJob) bash(script string, env ...string) (output string, code int) {
	cmd := exec.CommandContext(j.t.Context(), testenv.Program(j.t, "bash"), "--noprofile", "--norc", "-eo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = j.dir, append(append([]string{}, j.env...), env...)
	if j.hub != nil {
		j.hub.Handover()
		defer j.hub.Handover()
	}
	out, err := cmd.CombinedOutput()
	require.NotNil(j.t, cmd.ProcessState, err)
	return string(out), cmd.ProcessState.ExitCode()
}

func (j *ciJob) read(name string) string {
	data, err := os.ReadFile(filepath.Join(j.dir, name))
	require.NoError(j.t, err)
	return string(data)
}

func readYAML[T any](t *testing.T, name string) (value T) {
	data, err := os.ReadFile(filepath.Join("../..", name))
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(data, &value))
	return value
}

func (j *ciJob) copyFrom(other *ciJob, name string) {
	testenv.WriteFiles(j.t, j.dir, map[string]string{name: other.read(name)})
}

const basketFailure = "TimeoutError: the basket was not saved within 5 seconds"

func newHub(t *testing.T) *githubtest.Server {
	hub := githubtest.New(t, time.Now().Add(-3*time.Hour))
	hub.Permissions = map[string]string{"author": "write", "reviewer": "write"}
	return hub
}

// pullRequestJob returns a job of the commit's pull request, whose tests have written a report.
func pullRequestJob(t *testing.T, hub *githubtest.Server, commit *githubtest.Commit, test, failure string) *ciJob {
	j := newActionsJob(t, hub, "GITHUB_RUN_ID="+fmt.Sprint(len(hub.Runs)), "GITHUB_EVENT_NAME=pull_request", "GITHUB_SHA="+strings.Repeat(commit.SHA[:4], 10))
	owner := cmp.Or(commit.Fork, "acme")
	testenv.WriteFiles(t, j.dir, map[string]string{
		"reports/junit.xml": hub.Tests("test", test, failure).Artifacts[0].Files["out/junit.xml"],
		"event.json": fmt.Sprintf(`{"pull_request": {"head": {"sha": %q, "ref": %q, "label": "%s:%[2]s", "repo": {"full_name": "%[3]s/shop"}}, "base": {"ref": "main"}}}`,
			commit.SHA, commit.Branch, owner),
	})
	return j
}

func TestTheGitHubRecipe(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	hub := newHub(t)
	for _, person := range []string{"author", "reviewer", "reader"} {
		hub.Run(hub.Push("main", person), hub.Tests("test", "test_save", ""))
		hub.Attempt(hub.Run(hub.Push("main", person), hub.Tests("test", "test_save", basketFailure)), hub.Tests("test", "test_save", ""))
	}
	keeper := newActionsJob(t, hub)
	out, code := keeper.bash("flakewarden github backfill; flakewarden github issues; flakewarden github review --format json", "GH_TOKEN="+githubtest.Token)
	require.Zero(t, code, out)
	assert.Contains(t, out, "Read 6 new workflow runs, which gave 9 runs of tests.")
	assert.Contains(t, out, "Would open an issue for author: Flaky test: `cart test_save`\nNothing was changed")
	assert.Contains(t, out, `"written": false`)
	require.Empty(t, hub.Writes)
	out, _ = keeper.bash("flakewarden github backfill --db cells.db --artifacts '^reports-(?P<variant>[a-z]+)'; flakewarden top --db cells.db", "GH_TOKEN="+githubtest.Token)
	assert.Contains(t, out, "test_save [test]")

	assert.Contains(t, keepHistory(t, hub, "workflow_dispatch"), "::warning::flakewarden.yml has saved no history yet")

	commit := hub.Push("discounts", "reader")
	pull := hub.OpenPull(commit)
	test := func(commit *githubtest.Commit) (*ciJob, int) {
		j := pullRequestJob(t, hub, commit, "test_save", basketFailure)
		_, code := j.action(map[string]string{"reports": "reports\n", "exit-code": "1"})
		job := githubtest.Job{Name: "test", Artifacts: j.uploads}
		if code != 0 {
			job.Conclusion = "failure"
		}
		out, reported := newActionsJob(t, hub).recipe("report", fmt.Sprint("RUN=", hub.Run(commit, job).ID))
		require.Zero(t, reported, out)
		return j, code
	}
	j, code := test(commit)
	assert.Equal(t, 3, code)
	assert.Equal(t, "retryable", j.outputs["steps.report.outputs.status"])
	assert.Contains(t, j.read("summary.md"), "Blocking: flaky")
	assert.Contains(t, pull.Comments[0].Body, "Blocking: flaky")

	assert.Contains(t, keepHistory(t, hub, "workflow_run"), "Read 1 new workflow run,")
	assert.Equal(t, []string{"author"}, hub.Titled("Flaky test")[0].Assignees)
	desk := hub.Titled("Proposals")[0]
	hub.Advance(time.Since(hub.Now()).Truncate(time.Second)) // The command has the real clock, and an answer must follow its proposal.
	hub.Comment(desk, "reviewer", regexp.MustCompile(`/flakewarden approve \w+`).FindString(desk.Comments[0].Body))
	writes := len(hub.Writes)
	assert.Contains(t, keepHistory(t, hub, "issue_comment"), "was approved by reviewer")
	assert.Len(t, hub.Writes, writes)
	assert.NotContains(t, keepHistory(t, hub, "schedule"), "was approved", "the approval was saved")
	assert.Len(t, desk.Comments, 2)
	assert.Len(t, hub.Writes, writes+1, "the oldest copy is deleted")

	commit = hub.Push("coupons", "reader") // On the first branch it would be a second failure in a row.
	pull = hub.OpenPull(commit)
	j, code = test(commit)
	assert.Zero(t, code, j.read("summary.md"))
	require.Len(t, pull.Comments, 1)
	assert.Contains(t, pull.Comments[0].Body, "Not blocking: flaky")

	// Whoever fixes the flake has a clone, a run of their own, and gh's login.
	laptop := newCIJob(t, "GITHUB_API_URL="+hub.URL)
	laptop.hub = hub
	testenv.WriteFiles(t, laptop.dir, map[string]string{
		"bin/gh":   "#!/bin/sh\necho " + githubtest.Token + "\n",
		"mine.xml": `<testsuite><testcase classname="cart" name="test_mine"/></testsuite>`,
	})
	out, code = laptop.bash(`chmod +x bin/gh; PATH=$PWD/bin:$PATH
		git init -q; git remote add origin git@github.com:acme/shop.git
		flakewarden github fetch --db fresh/history.db; flakewarden explain --db fresh/history.db test_save
		flakewarden triage mine.xml; flakewarden github fetch; flakewarden github fetch
		flakewarden export | grep -c test_mine; flakewarden quarantine list`)
	require.Zero(t, code, out)
	assert.Contains(t, out, "fresh/history.db now has the history of")
	assert.Contains(t, out, basketFailure)
	assert.Regexp(t, `(?s)\n1\n.*test_save`, out)
}

func TestTheAction(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	const name = "a`b | @victim\n::error::boom ##[error]boom"
	hub := newHub(t)
	commit := hub.Push("visitor:topic", "visitor")
	pull := hub.OpenPull(commit)
	with := map[string]string{"reports": "reports", "write": "true", "history": "none", "name": "test"}

	hub.ReadOnly = true
	j := pullRequestJob(t, hub, commit, name, name)
	log, code := j.action(with)
	assert.Equal(t, 1, code)
	assert.Contains(t, log, "the token is read-only")
	assert.Contains(t, j.read("summary.md"), "Blocking: unexplained")
	assert.NotContains(t, log, "##[")
	assert.Equal(t, []string{"::error file"}, regexp.MustCompile(`(?m)^\s*::[\w -]*`).FindAllString(log, -1))

	hub.ReadOnly = false
	log, _ = pullRequestJob(t, hub, commit, name, name).action(with)
	require.Len(t, pull.Comments, 1, log)
	assert.Equal(t, commit.SHA, hub.Checks[0].HeadSHA, "not the trial merge")

	for want, with := range map[int]map[string]string{
		0: {"reports": "reports"},
		1: {"reports": "reports", "exit-code": "2"},
		2: {"reports": "elsewhere"},
	} {
		log, code := pullRequestJob(t, hub, commit, "test_a", "").action(with)
		assert.Equal(t, want, code, log)
	}
	for want, with := range map[int]map[string]string{
		0: {"reports": "elsewhere/*.xml", "allow-empty": "true", "exit-code": "0"},
		2: {"reports": "elsewhere/*.xml", "allow-empty": "true"},
	} {
		log, code := pullRequestJob(t, hub, commit, "test_a", "").action(with)
		assert.Equal(t, want, code, log)
	}
	log, code = j.action(map[string]string{"verdicts": "missing.json", "token": "unused"})
	assert.NotZero(t, code, log)
}

func TestTheGitLabRecipe(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	type job struct {
		Script      []string
		AfterScript []string `yaml:"after_script"`
	}
	recipe := readYAML[struct {
		Test    job
		Shared  job `yaml:".flakewarden"`
		History job `yaml:"flakewarden-history"`
	}](t, "docs/recipes/gitlab-ci.yml")
	const install = `mkdir -p .flakewarden/bin; ln -sf "$(command -v flakewarden)" .flakewarden/bin/; FLAKEWARDEN=.flakewarden/bin/flakewarden` + "\n"
	test := strings.Replace(strings.Join(recipe.Test.Script, "\n"), "-- go test ./...", "--stages 1 --report junit.xml -- sh run-tests", 1)
	history := newCIJob(t)
	for id, c := range []struct {
		failure string
		code    int
	}{{"", 0}, {`<failure message="` + basketFailure + `"/>`, 3}} {
		j := newCIJob(t, "GITLAB_CI=true", fmt.Sprint("CI_JOB_ID=", id), "CI_COMMIT_SHA=9f8e7d6", "CI_COMMIT_BRANCH=main")
		testenv.WriteFiles(t, j.dir, map[string]string{
			"run-tests":         "cp reports/junit.xml .\n! grep -q failure junit.xml\n",
			"reports/junit.xml": `<testsuite><testcase classname="cart" name="test_save">` + c.failure + `</testcase></testsuite>`,
		})
		if id > 0 { // Only the cached pass on this commit can make the failure flaky.
			j.copyFrom(history, checkout.DefaultDB)
		}
		out, code := j.bash(install + test)
		require.Equal(t, c.code, code, out)
		j.bash(strings.Join(recipe.Shared.AfterScript, "\n"))
		history.copyFrom(j, fmt.Sprintf(".flakewarden/shards/%d.db", id))
		out, code = history.bash(install + strings.Join(recipe.History.Script, "\n"))
		require.Zero(t, code, out)
		assert.Contains(t, out, "1 new run")
	}
}

func TestTheRecipesPassActionlint(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "actionlint")
	testenv.Program(t, "shellcheck")
	source := &ciJob{t: t, dir: "../.."}
	files := map[string]string{".git/HEAD": "", "action.yml": source.read("action.yml")}
	for _, name := range []string{"ci.yml", "flakewarden.yml"} { // As a local action, its inputs are checked too.
		files[".github/workflows/"+name] = strings.ReplaceAll(source.read("docs/recipes/"+name), "YOUR_ORG/flakewarden@main", "./")
	}
	// actionlint does not look into an action's steps, so they are checked as a workflow's.
	action := readYAML[struct {
		Inputs map[string]any
		Runs   struct{ Steps []any }
	}](t, "action.yml")
	for name := range action.Inputs {
		action.Inputs[name] = map[string]string{"type": "string"}
	}
	steps, err := yaml.Marshal(map[string]any{
		"on":   map[string]any{"workflow_call": map[string]any{"inputs": action.Inputs}},
		"jobs": map[string]any{"action": map[string]any{"runs-on": "ubuntu-latest", "steps": action.Runs.Steps}},
	})
	require.NoError(t, err)
	files[".github/workflows/action.yml"] = string(steps)

	j := newCIJob(t)
	testenv.WriteFiles(t, j.dir, files)
	out, code := j.bash("actionlint -verbose")
	assert.Zero(t, code, out)
	assert.Contains(t, out, "Found 0 errors in 3 files")
	scripts, err := exec.CommandContext(t.Context(), "sh", "-c", "shellcheck ../../action/*.sh").CombinedOutput()
	assert.NoError(t, err, "%s", scripts)
}
