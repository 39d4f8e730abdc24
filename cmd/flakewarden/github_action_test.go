package main

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/checkout"
	"github.com/flakewarden/flakewarden/internal/testutil/githubtest"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

type workflowStep struct {
	ID, If, Run, Uses string
	Dir               string `yaml:"working-directory"`
	Env, With         map[string]string
}

var (
	expression = regexp.MustCompile(`\$\{\{ (.*?) \}\}`)
	operand    = regexp.MustCompile(`'[^']*'|[a-z][\w.-]+`)
)

// expand fills in expressions of the forms "a" and "a || b".
func (j *ciJob) expand(text string) string {
	return expression.ReplaceAllStringFunc(text, func(whole string) (value string) {
		for name := range strings.SplitSeq(expression.FindStringSubmatch(whole)[1], " || ") {
			value = cmp.Or(value, j.outputs[name])
		}
		return value
	})
}

// holds evaluates a step's condition, which is Go once its operands are strings.
func (j *ciJob) holds(condition string) bool {
	source := operand.ReplaceAllStringFunc(condition, func(word string) string {
		if word[0] == '\'' {
			return strconv.Quote(strings.Trim(word, "'"))
		}
		return strconv.Quote(j.outputs[word])
	})
	result, err := types.Eval(token.NewFileSet(), nil, token.NoPos, source)
	require.NoError(j.t, err, condition)
	return result.Value.String() == "true"
}

// action runs the action's steps but for the build, and returns the job's log and exit code.
func (j *ciJob) action(with map[string]string) (log string, code int) {
	action := readYAML[struct {
		Inputs map[string]struct{ Default string }
		Runs   struct{ Steps []workflowStep }
	}](j.t, "action.yml")
	j.outputs = map[string]string{"github.token": githubtest.Token, "runner.temp": j.dir}
	for name := range with {
		require.Contains(j.t, action.Inputs, name)
	}
	for name, input := range action.Inputs {
		j.outputs["inputs."+name] = cmp.Or(with[name], j.expand(input.Default))
	}
	for _, step := range action.Runs.Steps {
		if code != 0 || step.ID == "prepare" || step.ID == "built" || !j.holds(step.If) {
			continue
		} else if step.Uses != "" {
			j.use(step)
			continue
		}
		var env []string
		for name, value := range step.Env {
			env = append(env, name+"="+j.expand(value))
		}
		testenv.WriteFiles(j.t, j.dir, map[string]string{"outputs": ""})
		var out string
		out, code = j.bash(fmt.Sprintf("cd %q\n%s", cmp.Or(j.expand(step.Dir), "."), step.Run), env...)
		log += out
		for line := range strings.Lines(j.read("outputs")) {
			name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
			j.outputs["steps."+step.ID+".outputs."+name] = value
		}
	}
	return log, code
}

// use stands in for GitHub's own actions. The cache cannot be written, as under most triggers.
func (j *ciJob) use(step workflowStep) {
	if local, ok := strings.CutPrefix(step.Uses, "./"); ok {
		dir, err := filepath.Rel(j.getenv("GITHUB_ACTION_PATH"), filepath.Join(j.dir, local))
		require.NoError(j.t, err)
		inner := readYAML[struct {
			Runs struct{ Steps []workflowStep }
		}](j.t, dir+"/action.yml").Runs.Steps[0]
		step.Uses, step.With = inner.Uses, inner.With
	}
	upload := "actions/upload-artifact@v3"
	if j.getenv("GITHUB_SERVER_URL") == "https://github.com" {
		upload = "actions/upload-artifact@v4"
	}
	switch {
	case step.Uses == "actions/cache/restore@v4":
		if j.cached != "" {
			testenv.WriteFiles(j.t, j.dir, map[string]string{step.With["path"]: j.cached})
		}
	case step.Uses != upload || j.refuseUploads:
		j.outputs["steps."+step.ID+".outcome"] = "failure"
	default:
		artifact := githubtest.Artifact{Name: j.expand(step.With["name"]), Files: map[string]string{}}
		folder := j.expand(step.With["path"])
		entries, err := os.ReadDir(folder)
		require.NoError(j.t, err)
		for _, entry := range entries {
			artifact.Files[entry.Name()] = j.read(filepath.Join(filepath.Base(folder), entry.Name()))
		}
		j.uploads = append(j.uploads, artifact)
	}
}

func (j *ciJob) getenv(name string) (value string) {
	for _, entry := range j.env {
		if rest, ok := strings.CutPrefix(entry, name+"="); ok {
			value = rest
		}
	}
	return value
}

// recipe runs a job of the flakewarden workflow. A step with a condition runs after a failure too.
func (j *ciJob) recipe(job string, env ...string) (log string, code int) {
	steps := readYAML[struct {
		Jobs map[string]struct{ Steps []workflowStep }
	}](j.t, "docs/recipes/flakewarden.yml").Jobs[job].Steps
	for _, step := range steps[1:] {
		out, stepCode := "", 0
		switch {
		case code != 0 && step.If == "":
		case step.Uses != "":
			out, stepCode = j.action(step.With)
		default:
			out, stepCode = j.bash(step.Run, append(env, "GITHUB_TOKEN="+githubtest.Token, "WORKFLOW="+step.Env["WORKFLOW"])...)
		}
		log, code = log+out, cmp.Or(code, stepCode)
	}
	return log, code
}

// keepHistory runs the job that keeps history on a new runner, and gives GitHub what it uploads.
func keepHistory(t *testing.T, hub *githubtest.Server, event string) string {
	j := newActionsJob(t, hub, "GITHUB_EVENT_NAME="+event)
	log, code := j.recipe("history", "SINCE=2d")
	require.Zero(t, code, log)
	require.Len(t, j.uploads, 1, log)
	hub.Upload(hub.Commits[0], "flakewarden.yml", event, j.uploads[0])
	return log
}

func TestHistoryIsNeverReplacedInSilence(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	hub := newHub(t)
	hub.Run(hub.Push("main", "author"), hub.Tests("test", "test_save", ""))
	keepHistory(t, hub, "schedule")
	saved := hub.Runs[1]
	keep := func(env ...string) (*ciJob, string, int) {
		j := newActionsJob(t, hub, append([]string{"GITHUB_EVENT_NAME=workflow_run"}, env...)...)
		log, code := j.recipe("history", "SINCE=2d")
		return j, log, code
	}
	test := func() string {
		log, code := pullRequestJob(t, hub, hub.Commits[0], "test_save", "").action(map[string]string{"reports": "reports"})
		assert.Zero(t, code, log)
		return log
	}

	for status, warning := range map[int]string{http.StatusForbidden: "the permission actions: read", http.StatusNotFound: "quarantines may not apply"} {
		hub.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
			refused := strings.HasSuffix(r.URL.Path, "/actions/artifacts")
			if refused {
				w.WriteHeader(status)
			}
			return refused
		}
		j, log, code := keep()
		assert.NotZero(t, code, log)
		assert.Empty(t, j.uploads)
		assert.Contains(t, test(), warning)
	}
	hub.Intercept = nil

	j, log, code := keep("GITHUB_WORKFLOW_REF=acme/shop/.github/workflows/renamed.yml@refs/heads/main")
	assert.NotZero(t, code)
	assert.Contains(t, log, "history is taken only from flakewarden.yml")
	assert.Empty(t, j.uploads)

	j = newActionsJob(t, hub)
	j.refuseUploads = true
	log, code = j.recipe("history", "SINCE=2d")
	assert.NotZero(t, code)
	assert.Contains(t, log, "::error::history was not saved")

	hub.Expire(saved)
	j, log, code = keep()
	assert.NotZero(t, code)
	assert.Contains(t, log, "run flakewarden.yml by hand to start anew")
	assert.Empty(t, j.uploads)
	assert.Contains(t, test(), "::warning::the saved history has expired")
	j, log, code = keep("GITHUB_EVENT_NAME=workflow_dispatch", "GITHUB_SERVER_URL=https://github.example.com")
	assert.Zero(t, code, log)
	assert.Len(t, j.uploads, 1, "also on Enterprise Server")
}

func TestTheActionTakesNoStoreFromAChange(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	hub := newHub(t)
	commit := hub.Push("main", "author")
	other := pullRequestJob(t, hub, commit, "test_elsewhere", "")
	other.action(map[string]string{"reports": "reports"})
	holdsOther := func(prepare string, cached bool) bool {
		j := newActionsJob(t, hub)
		if cached {
			j.cached = other.read(checkout.DefaultDB)
		} else {
			j.copyFrom(other, checkout.DefaultDB)
		}
		out, code := j.bash("git init -q; " + prepare)
		require.Zero(t, code, out)
		j.action(nil)
		out, _ = j.bash("flakewarden export")
		return strings.Contains(out, "test_elsewhere")
	}
	assert.True(t, holdsOther("", false), "the job put it there")
	assert.False(t, holdsOther("git add .flakewarden", false))
	assert.False(t, holdsOther("mv .flakewarden data; ln -s data .flakewarden; git add .flakewarden data", false))

	assert.True(t, holdsOther("", true), "the cache serves until history is saved")
	hub.Run(commit, hub.Tests("test", "test_save", ""))
	keepHistory(t, hub, "schedule")
	assert.False(t, holdsOther("", true))
}

func TestTheActionRunsACommand(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	hub := newHub(t)
	j := pullRequestJob(t, hub, hub.Push("topic", "author"), "test_save", "")
	testenv.WriteFiles(t, j.dir, map[string]string{"my app/tests": `env; echo "got $1"; cp ../reports/junit.xml .`})
	with := map[string]string{"run": "sh tests \\\n  \"$GITHUB_JOB one\" # a comment\n", "reports": "junit.xml", "working-directory": "my app"}
	log, code := j.action(with)
	assert.Zero(t, code, log)
	assert.Contains(t, log, "got test one")
	assert.NotContains(t, log, githubtest.Token)
	require.Len(t, j.uploads, 1)
	assert.Contains(t, j.uploads[0].Files["flakewarden-run.jsonl"], "test_save")

	for _, several := range []string{"sh tests && false", "sh tests\nfalse", "sh tests | cat"} {
		with["run"] = several
		log, code := j.action(with)
		assert.Equal(t, 2, code)
		assert.Contains(t, log, "takes one command")
	}
}

func TestTheRecipeReportsItsOwnRetry(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	hub := newHub(t)
	run := hub.Run(hub.Push("topic", "author"), hub.Tests("test", "test_save", "OSError: [Errno 28] No space left on device: 'cart.db'"))
	api, err := url.Parse(strings.TrimSuffix(hub.URL, "/api/v3"))
	require.NoError(t, err)
	quick := httputil.NewSingleHostReverseProxy(api)
	quick.ModifyResponse = func(r *http.Response) error { // The retry passes at once, and raises no event.
		if strings.HasSuffix(r.Request.URL.Path, "/rerun-failed-jobs") {
			hub.Attempt(run, hub.Tests("test", "test_save", ""))
			hub.Handover()
		}
		return nil
	}
	proxy := httptest.NewServer(quick)
	defer proxy.Close()

	log, code := newActionsJob(t, hub, "GITHUB_API_URL="+proxy.URL).recipe("report", fmt.Sprint("RUN=", run.ID))
	require.Zero(t, code, log)
	assert.Equal(t, "success", hub.Checks[len(hub.Checks)-1].Conclusion, log)
}
