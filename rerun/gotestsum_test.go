//go:build unix

package rerun

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/report"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

// assertAsTriaged checks that the run's first failure has the name and the signature that triage gives it in a report.
func assertAsTriaged(t *testing.T, run evidence.Run, path ...string) {
	t.Helper()
	triaged, err := report.ReadFiles(t.Context(), filepath.Join(path...))
	require.NoError(t, err)
	firstFailure := func(results []evidence.Result) evidence.Result {
		for _, r := range results {
			if failed(r) {
				return r
			}
		}
		require.Fail(t, "nothing failed")
		return evidence.Result{}
	}
	want, got := firstFailure(triaged.Results), firstFailure(run.Results)
	assert.Equal(t, want.Test, got.Test)
	assert.Equal(t, symptom.Sign(want), symptom.Sign(got), "%s\n%s\n---\n%s\n%s", want.Message, want.Stack, got.Message, got.Stack)
}

func TestGotestsum(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	program := testenv.Program(t, "gotestsum")
	const flaky, steady = "func TestA(t *testing.T) { if once() { t.Fatal(\"held\") } }\n", "func TestB(t *testing.T) {}"
	later := fmt.Sprintf("func TestA(t *testing.T) { if time.Now().Unix() < %d { t.Fatal(1) } }", time.Now().Add(24*time.Hour).Unix())
	for name, c := range map[string]struct {
		tests, args, want string
		exit              int
	}{
		"its own reruns":   {flaky + steady, "--rerun-fails --packages ./... -- -vet=off", "-TestA0 +TestB0 +TestA0n +TestA1", 0},
		"its limit":        {flaky + steady, "--max-fails 1 -f dots -- -vet=off -failfast .", "-TestA0 +TestA1 +TestB1", 0},
		"raw go test":      {flaky + steady, "--raw-command -- go test -json -vet=off", "-TestA0 +TestB0 +TestA1", 0},
		"raw script":       {flaky + steady, "--raw-command -- env go test -json -vet=off .", "-TestA0 +TestB0 +TestA1", 0},
		"gives up":         {"func TestA(t *testing.T) { if once() { panic(1) } }\n" + steady, "--rerun-fails=1 --packages=. -- -vet=off", "-TestA0 +TestA1 +TestB1", 0},
		"failing hook":     {flaky + steady, "--post-run-command false -- -vet=off", "-TestA0 +TestB0 +TestA1", 1},
		"build failure":    {"func TestA(t *testing.T) { missing() }", "", "-0", 1},
		"moves Go's clock": {later, "-- -vet=off", "-TestA0 -TestA1 +TestA2", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run, _ := runIn(t, goModule(t, c.tests), Options{Stages: 2, Retries: 1}, append([]string{program}, strings.Fields(c.args)...)...)
			assert.Equal(t, c.want, trace(run))
			assert.Equal(t, c.exit, min(exitCode(t, run), 1), run.Incomplete)
		})
	}

	t.Run("keeps reports", func(t *testing.T) {
		t.Parallel()
		dir := goModule(t, flaky)
		run, log := runIn(t, dir, Options{}, "GOTESTSUM_JUNITFILE=r.xml", program, "--jsonfile", "r.json", "--format=testname",
			"--post-run-command", "echo hooked", "--", "-vet=off")
		assert.Equal(t, "-TestA0 +TestA1", trace(run))
		assertAsTriaged(t, run, dir, "r.xml")
		assertAsTriaged(t, run, dir, "r.json")
		assert.Contains(t, log, "PASS TestA")
		assert.Equal(t, 1, strings.Count(log, "hooked"))
	})
}

func TestGotestsumBehindGo(t *testing.T) {
	t.Setenv("GOFLAGS", "-mod=mod")
	test := []evidence.Result{{Test: evidence.Test{Suite: "m/p", Name: "TestA"}}}
	for line, want := range map[string]string{
		"go tool gotestsum --junitfile r.xml": "go tool gotestsum --packages=m/p --jsonfile=S/events.json -- -json -count=1 -failfast=false",
		"go run -modfile t.mod gotest.tools/gotestsum@v1.13.0 -f dots -- -race ./... -db x": "go run -modfile t.mod gotest.tools/gotestsum@v1.13.0 " +
			"-f dots --jsonfile=S/events.json -- -race -json -count=1 -failfast=false m/p -db x",
	} {
		runner, err := New(strings.Fields(line))
		require.NoError(t, err)
		command, err := runner.Command(t.Context(), Job{Stage: evidence.StageRetry, Scope: Suites, Scratch: "S", Tests: test})
		require.NoError(t, err)
		assert.Equal(t, want, strings.Join(command.Args, " "))
	}

	events := filepath.Join(t.TempDir(), "events.json")
	require.NoError(t, os.WriteFile(events, []byte(`{"Action":"fail","Package":"m","Test":"TestA"}`+"\n"+`{"Action":"fail","Package":"m"}`+"\n"), 0o600))
	runner, err := New(strings.Fields("go run gotest.tools/gotestsum@latest"))
	require.NoError(t, err)
	r := runner.Read(t.Context(), Job{}, Output{Status: 1, Reports: []string{events}, Log: "ERROR post run command failed: exit status 1\nexit status 3\n"})
	assert.Contains(t, r.Run.Incomplete, "post run command failed", "go run hides the status")
	assert.Zero(t, r.Redo)
}
