package main

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/gittest"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

const shopTests = `package shop

import (
	"os"
	"syscall"
	"testing"
)

func TestTotal(t *testing.T) {
	if got := Total(2, 3); got != 6 {
		t.Fatalf("total: got %d, want 6", got)
	}
}

func TestCache(t *testing.T) {
	if os.Mkdir(os.Getenv("SHOP_COLD"), 0o755) == nil {
		t.Fatal("the cache was not warm yet")
	}
}

func TestArchive(t *testing.T) {
	if os.Getenv("SHOP_DISK_FULL") != "" {
		t.Fatal(&os.PathError{Op: "write", Path: "orders.zip", Err: syscall.ENOSPC})
	}
}
`

// TestRealGoTestOverCommits pipes the real go test into the command, which gets
// all that it knows of the run from git.
func TestRealGoTestOverCommits(t *testing.T) {
	testenv.SkipIfShort(t)
	goTool := testenv.Program(t, "go")
	repo := gittest.New(t)
	db := filepath.Join(t.TempDir(), "history.db")
	// triage runs go test once with each of the counts, and judges the events as one stream.
	triage := func(variable string, wantExit int, counts ...string) (a flakewarden.Assessment) {
		t.Helper()
		setting := variable + "=" + filepath.Join(t.TempDir(), "cache")
		var events []byte
		for _, count := range counts {
			tests := exec.CommandContext(t.Context(), goTool, "test", "-json", "-vet=off", count, "./...")
			tests.Dir, tests.Env = repo.Dir, append(tests.Environ(), setting)
			out, _ := tests.Output() // Its failures are the point.
			events = append(events, out...)
		}

		cmd := exec.CommandContext(t.Context(), "flakewarden", "triage", "--db", db, "--format", "json", "-")
		cmd.Dir, cmd.Stdin, cmd.Stderr = repo.Dir, bytes.NewReader(events), t.Output()
		cmd.Env = []string{"PATH=" + filepath.Dir(testenv.Program(t, "git")), "GORACE=atexit_sleep_ms=0"} // No CI system's variables.
		out, _ := cmd.Output()
		require.Equal(t, wantExit, cmd.ProcessState.ExitCode(), "%s", out)
		require.NoError(t, json.Unmarshal(out, &a))
		return a
	}
	only := func(a flakewarden.Assessment, name string, label evidence.Label) string {
		t.Helper()
		require.Len(t, a.Verdicts, 1)
		assert.Equal(t, name, a.Verdicts[0].Name)
		assert.Equal(t, label, a.Verdicts[0].Label)
		return strings.Join(a.Verdicts[0].Reasons, " ")
	}
	const sound = "package shop\n\nfunc Total(n, price int) int { return n * price }\n"

	first := repo.Commit("a@example.com", "Add the shop", map[string]string{"go.mod": "module shop\n\ngo 1.26\n", "shop.go": sound, "shop_test.go": shopTests})
	assert.Equal(t, first, triage("SHOP_FINE", 0, "-count=1").Commit)

	second := repo.Commit("a@example.com", "Describe the shop", map[string]string{"README.md": "A shop.\n"})
	only(triage("SHOP_COLD", 0, "-count=1", "-count=1"), "TestCache", evidence.Flaky)
	assert.Contains(t, only(triage("SHOP_COLD", 3, "-count=2"), "TestCache", evidence.Flaky), "samples, not retries")

	repo.Git("switch", "-c", "faster")
	repo.Commit("b@example.com", "Speed up totals", map[string]string{"shop.go": strings.Replace(sound, "*", "+", 1)})
	a := triage("SHOP_FINE", 1, "-count=1")
	assert.Equal(t, "faster", a.Branch)
	only(a, "TestTotal", evidence.RealDefect)
	assert.True(t, a.Verdicts[0].Unexplained())
	assert.Equal(t, "a@example.com", a.Verdicts[0].Owner)
	assert.Equal(t, "shop_test.go", a.Verdicts[0].File)
	repo.Commit("b@example.com", "Say so", map[string]string{"README.md": "A fast shop.\n"})
	assert.Contains(t, only(triage("SHOP_FINE", 1, "-count=1"), "TestTotal", evidence.RealDefect), second[:7])

	repo.Commit("b@example.com", "Multiply again", map[string]string{"shop.go": sound})
	only(triage("SHOP_DISK_FULL", 3, "-count=1"), "TestArchive", evidence.Environment)
}
