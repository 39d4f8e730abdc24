package process

import (
	"os"
	"os/exec"
	"time"

	"golang.org/x/sys/windows"
)

// group is a job object, which holds a process and its descendants.
type group struct {
	job     windows.Handle
	process *os.Process
}

func start(cmd *exec.Cmd) (group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return group{}, err
	}
	if err := cmd.Start(); err != nil {
		_ = windows.CloseHandle(job)
		return group{}, err
	}
	// Where nested jobs are forbidden, the process itself can still be ended.
	_ = cmd.Process.WithHandle(func(handle uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(handle)) })
	return group{job, cmd.Process}, nil
}

// stop sends no signal, as Windows has none. Ctrl-C has reached the tests through their console.
func (g group) stop(signal os.Signal, grace time.Duration) {
	if signal == os.Interrupt {
		_ = g.process.WithHandle(func(handle uintptr) {
			_, _ = windows.WaitForSingleObject(windows.Handle(handle), uint32(grace.Milliseconds()))
		})
	}
	_ = windows.TerminateJobObject(g.job, 1)
	_ = g.process.Kill()
}

func (g group) kill() {
	_ = windows.TerminateJobObject(g.job, 1)
	_ = windows.CloseHandle(g.job)
}

func exitStatus(state *os.ProcessState) int { return state.ExitCode() }
