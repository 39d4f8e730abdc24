package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
	"github.com/flakewarden/flakewarden/scan"
)

// In this made-up project the tests that use a mock flake and those that sleep
// do not, which is the opposite of what the embedded model believes.
func TestTrainingOnOwnHistory(t *testing.T) {
	testenv.SkipIfShort(t)
	python := testenv.Variable(t, "FLAKEWARDEN_TEST_CATBOOST_PYTHON", "a Python with eval/trainscan/requirements.txt installed")
	dir := t.TempDir()
	files := map[string]string{}
	var results []string
	for i := range 15 {
		files[fmt.Sprintf("p%d/a_test.go", i)] = "package a\nimport \"time\"\n" +
			"func TestMocked(t *testing.T) { mock.EXPECT() }\nfunc TestSleeps(t *testing.T) { time.Sleep(time.Second) }\nfunc TestBroken(t *testing.T) {}\n"
		for _, r := range [][2]string{{"TestMocked/sub", "fail"}, {"TestMocked/sub", "pass"}, {"TestSleeps", "pass"}, {"TestBroken", "fail"}} {
			results = append(results, fmt.Sprintf(`{"suite": "example.com/p%d", "name": %q, "outcome": %q}`, i, r[0], r[1]))
		}
	}
	files["history.jsonl"] = `{"id": "1", "results": [` + strings.Join(results, ",") + "]}\n"
	files["short.jsonl"] = `{"id": "1", "results": [` + strings.Join(results[:4], ",") + "]}\n"
	testenv.WriteFiles(t, dir, files)

	// testscript has put this test binary on the PATH as flakewarden.
	train := func(history, out string) (string, error) {
		cmd := exec.CommandContext(t.Context(), python, "-B", "../../eval/trainscan/train.py", "--trees", "60",
			"--history", filepath.Join(dir, history), "--checkout", dir, "--out", filepath.Join(dir, out))
		cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	output, err := train("history.jsonl", "model.json")
	require.NoError(t, err, output)
	assert.Contains(t, output, "labelled 30 of the checkout's 45 tests")

	scanned, err := exec.CommandContext(t.Context(), "flakewarden", "scan", "--format", "json", "--model", filepath.Join(dir, "model.json"), filepath.Join(dir, "p0")).Output()
	require.NoError(t, err)
	var result scan.Result
	require.NoError(t, json.Unmarshal(scanned, &result))
	assert.Equal(t, "TestMocked", result.Tests[0].Name)
	assert.Greater(t, result.Tests[0].Risk, 0.5)
	assert.Less(t, result.Tests[2].Risk, 0.5)

	output, err = train("short.jsonl", "none.json")
	assert.Error(t, err)
	assert.Contains(t, output, "found 1 flaky tests and need 10")
}
