package checkout_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/checkout"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

func TestAFileThatJestJUnitLeavesOutIsLost(t *testing.T) {
	testenv.SkipIfShort(t)
	dir := t.TempDir()
	t.Setenv("TMPDIR", t.TempDir())
	require.NoError(t, os.Symlink(testenv.NodeModules(t), filepath.Join(dir, "node_modules")))
	testenv.WriteFiles(t, dir, map[string]string{
		"package.json":  `{"jest": {"reporters": [["jest-junit", {"outputDirectory": "reports"}]]}}`,
		"cart.test.js":  "require('./renamed'); test('adds up', () => {})",
		"menu.test.js":  "test('opens', () => {})",
		"later.test.js": "test.skip('closes', () => {})",
		"other.xml":     `<testsuites><testsuite tests="1" time="900"><testcase name="a"/></testsuite></testsuites>`,
	})
	jest := func(args ...string) error {
		cmd := exec.CommandContext(t.Context(), "node_modules/.bin/jest", append(args, "-i")...)
		cmd.Dir = dir
		return cmd.Run()
	}
	lost := func(job checkout.Job, report string) string {
		repo, err := checkout.Load(t.Context(), checkout.Options{
			Dir: dir, Getenv: func(string) string { return "" },
			Override: func(s *checkout.Settings) { s.DB = filepath.Join(t.TempDir(), "history.db") },
		})
		require.NoError(t, err)
		job.Reports = []string{filepath.Join(dir, report)}
		a, err := repo.Triage(t.Context(), job)
		require.NoError(t, err)
		return a.Incomplete
	}

	require.Error(t, jest())
	assert.Contains(t, lost(checkout.Job{}, "reports/junit.xml"), "cart.test.js")
	assert.Contains(t, lost(checkout.Job{}, "reports"), "cart.test.js")
	assert.Empty(t, lost(checkout.Job{}, "other.xml"), "another tool's report")

	require.NoError(t, jest("menu"))
	assert.Empty(t, lost(checkout.Job{ExitCodeKnown: true}, "reports"), "a chosen few that succeeded")

	require.NoError(t, os.Remove(filepath.Join(dir, "cart.test.js")))
	assert.Empty(t, lost(checkout.Job{}, "reports"), "the file was deleted")
}
