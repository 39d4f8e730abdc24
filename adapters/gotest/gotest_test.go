package gotest_test

import (
	"bytes"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/gotest"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

func TestWhatTheRealGoTestWrites(t *testing.T) {
	testenv.SkipIfShort(t)
	dir := t.TempDir()
	source := func(body string) string { return "package p\n\nimport \"testing\"\n\n" + body + "\n" }
	testenv.WriteFiles(t, dir, map[string]string{
		"go.mod":           "module m\n\ngo 1.26\n",
		"nested/a_test.go": source(`func TestA(t *testing.T) { t.Run("b", func(t *testing.T) { t.Error("got 3, want 4") }) }`),
		"panics/a_test.go": source("func TestA(t *testing.T) { var m map[int]int; m[0] = 1 }\nfunc TestNeverRuns(t *testing.T) {}"),
		"broken/a_test.go": source("func TestA(t *testing.T) { missing() }"),
		"sound/a_test.go":  source("func TestA(t *testing.T) {}"),
	})
	read := func(packages string) (evidence.Run, map[string]evidence.Result) {
		cmd := exec.CommandContext(t.Context(), testenv.Program(t, "go"), "test", "-json", "-vet=off", packages)
		cmd.Dir, cmd.Env = dir, append(cmd.Environ(), "GOFLAGS=-buildvcs=false")
		events, _ := cmd.Output() // Its failures are the point.
		run, err := gotest.Read(t.Context(), bytes.NewReader(events))
		require.NoError(t, err)
		results := map[string]evidence.Result{}
		for _, r := range run.Results {
			results[r.String()] = r
		}
		return run, results
	}

	run, results := read("./...")
	assert.Equal(t, evidence.Counts{Attempts: 5, Passed: 1, Failed: 4}, run.Counts())
	assert.Equal(t, "a_test.go:5: got 3, want 4", results["m/nested TestA/b"].Message)
	assert.Empty(t, results["m/nested TestA"].Message+results["m/nested TestA"].Stack, "a parent has no failure of its own")
	assert.Contains(t, results["m/panics TestA"].Message, "assignment to entry in nil map")
	assert.Equal(t, "m/panics.TestA", symptom.Frames(results["m/panics TestA"].Stack)[0].Function)
	assert.Contains(t, results["m/broken"].Message, "undefined: missing")
	assert.Contains(t, run.Incomplete, "m/panics crashed")
	assert.Contains(t, run.Incomplete, "m/broken did not build")
	assert.False(t, results["m/sound TestA"].Cached)

	run, results = read("./sound")
	assert.True(t, results["m/sound TestA"].Cached)
	assert.Empty(t, run.Incomplete)
}
