//go:build unix

package main

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestInterruptEndsAWaitForInput(t *testing.T) {
	for _, name := range []string{"triage", "replay"} {
		t.Run(name, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), "flakewarden", name, "-")
			var stderr bytes.Buffer
			cmd.Dir, cmd.Stderr = t.TempDir(), &stderr
			stdin, err := cmd.StdinPipe()
			require.NoError(t, err)
			require.NoError(t, cmd.Start())

			// This is more than a pipe holds, so the command is reading by the time it is written.
			_, err = stdin.Write([]byte(`{"Action":"output","Package":"cart","Output":"` + strings.Repeat("x", 1<<20)))
			require.NoError(t, err)
			require.NoError(t, cmd.Process.Signal(os.Interrupt))

			require.EqualError(t, cmd.Wait(), "exit status 130")
			require.Equal(t, "flakewarden: stopped by a signal (interrupt)\n", stderr.String())
			require.NoDirExists(t, cmd.Dir+"/.flakewarden")
		})
	}
}
