package main

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

// TestMain lets go vet run this test binary as the tool.
func TestMain(m *testing.M) {
	if os.Getenv("FLAKEWARDEN_TEST_AS_VETTOOL") != "" {
		main()
	}
	os.Exit(m.Run())
}

func TestGoVet(t *testing.T) {
	testenv.SkipIfShort(t)
	tool, err := os.Executable()
	require.NoError(t, err)
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, map[string]string{
		"go.mod":    "module example.com/a\n",
		"a_test.go": "package a\n\nimport (\n\t\"os\"\n\t\"testing\"\n)\n\nfunc TestA(t *testing.T) { os.Chdir(\"..\") }\n",
	})
	vet := exec.CommandContext(t.Context(), testenv.Program(t, "go"), "vet", "-vettool="+tool, ".")
	vet.Dir, vet.Env = dir, append(os.Environ(), "FLAKEWARDEN_TEST_AS_VETTOOL=1", "GORACE=atexit_sleep_ms=0")
	out, err := vet.CombinedOutput()
	assert.Error(t, err)
	assert.Contains(t, string(out), "a_test.go:8:1: working-directory (medium)")
}
