//go:build unix

package git

import (
	"os/exec"
	"syscall"
)

// detach takes the terminal away, which ssh would open to ask for a passphrase,
// and has the command's helpers end with it.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}
