package git

import (
	"os/exec"
	"syscall"
)

// detach takes the console away, on which ssh would ask for a passphrase.
func detach(cmd *exec.Cmd) {
	const createNoWindow = 0x08000000
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: createNoWindow}
}
