//go:build unix

package rerun

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

// stray starts a process that holds the pipe named "held" for as long as it lives.
const stray = "exec 9>held; sleep 1000 & exec 9>&-\n"

// watchStray returns a function that waits until the stray process has gone.
func watchStray(t *testing.T, dir string) (wait func()) {
	path := filepath.Join(dir, "held")
	require.NoError(t, syscall.Mkfifo(path, 0o600))
	gone := make(chan error)
	go func() {
		_, err := os.ReadFile(path)
		gone <- err
	}()
	return func() { require.NoError(t, <-gone) }
}

func shellRunner(t *testing.T, script string) Runner {
	runner, err := NewTemplate(Template{Command: []string{"sh", "-c", script}})
	require.NoError(t, err)
	return runner
}

func TestNoProcessIsLeftBehind(t *testing.T) {
	dir := t.TempDir()
	defer watchStray(t, dir)()
	result, err := Run(t.Context(), shellRunner(t, stray+"exit 7"), Options{Dir: dir})
	require.NoError(t, err)
	assert.Equal(t, 7, result.Status)
}

func TestSignalReachesTheTests(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	defer watchStray(t, dir)()
	ctx, cancel := context.WithCancelCause(t.Context())
	ready := writerFunc(func(p []byte) (int, error) { cancel(Interrupted{syscall.SIGUSR1}); return len(p), nil })
	_, err := Run(ctx, shellRunner(t, stray+"trap 'echo yes >signalled' USR1; echo ready; wait"), Options{Dir: dir, Stdout: ready})
	assert.ErrorAs(t, err, &Interrupted{})
	assert.Equal(t, "yes\n", read(t, dir, "signalled"))
}

func TestWaitsWhereTheClockCannotBeMoved(t *testing.T) {
	sh := testenv.Program(t, "sh")
	t.Setenv("PATH", t.TempDir())
	script := `echo '<testsuite><testcase classname="p" name="a"><failure/></testcase></testsuite>' >"$0"; exit 1`
	runner, err := NewTemplate(Template{Command: []string{sh, "-c", script, "{report}"}})
	require.NoError(t, err)
	said := ""
	result, err := Run(t.Context(), runner, Options{Dir: t.TempDir(), Stages: 2, Retries: 1, Wait: 1, Progress: func(s string) { said += s }})
	require.NoError(t, err)
	assert.Equal(t, "-a0 -a1 -a2", trace(result.Run))
	assert.Contains(t, said, "waiting 1ns instead")
}

// Both kinds of prefix: one that passes its arguments on, and one that gives them to a shell as ssh does.
func TestNamesStayTextOnAnotherHost(t *testing.T) {
	const name = "a 'b' \"c\" $(touch ran) `touch ran`; \\ *"
	for _, prefix := range [][]string{{"env"}, {"sh", "-c", `exec sh -c "$*"`, "sh"}} {
		dir := t.TempDir()
		runner, err := NewTemplate(Template{
			Command: []string{"true"},
			Suite:   []string{"sh", "-c", `printf %s "$1" >got; printf '<testsuite><testcase classname="p" name="a"/></testsuite>' >"$2"`, "sh", "{name}", "{report}"},
		})
		require.NoError(t, err)
		x, err := newExecutor(runner, Options{Dir: dir, Elsewhere: prefix})
		require.NoError(t, err)
		require.NoError(t, x.connect(t.Context()))
		out, err := x.execute(t.Context(), Job{Stage: evidence.StageElsewhere, Scope: Suites, Tests: []evidence.Result{{Test: evidence.Test{Name: name}}}})
		require.NoError(t, err)
		assert.Equal(t, "+a3", trace(out.Run), out.log)
		assert.Equal(t, name, read(t, dir, "got"))
		assert.NoFileExists(t, filepath.Join(dir, "ran"))
		assert.Empty(t, strings.TrimSpace(out.log))
	}
}
