//go:build unix

package process

import (
	"os"
	"os/exec"
	"syscall"
	"time"
)

// group is a process group, by its ID.
type group int

func start(cmd *exec.Cmd) (group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	return group(cmd.Process.Pid), nil
}

// stop gives the whole group time to clean up: `go test` ends at once, before its tests have.
func (g group) stop(signal os.Signal, grace time.Duration) {
	number, ok := signal.(syscall.Signal)
	if !ok {
		number = syscall.SIGTERM
	}
	deadline := time.Now().Add(grace)
	for err := syscall.Kill(-int(g), number); err == nil && time.Now().Before(deadline); err = syscall.Kill(-int(g), 0) {
		time.Sleep(10 * time.Millisecond)
	}
	g.kill()
}

func (g group) kill() { _ = syscall.Kill(-int(g), syscall.SIGKILL) }

func exitStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
