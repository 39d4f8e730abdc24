// Package launch finds the test runners that a command starts, such as make, npm or tox.
//
// A [Trap] gives the command shims on PATH, and hooks that Node and Python load. Where a
// runner would start, a small shell script hands its command line over instead, and stands
// in for it. The command is none the wiser: it gets that output and that exit status, and
// goes on. So a runner can be run again and again, while every other step is run once.
package launch

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/flakewarden/flakewarden/rerun/internal/process"
)

// Call is a program that the command was about to start, and that may be a test runner.
type Call struct {
	Dir  string
	Args []string
	// Env is what the program would have had with no trap.
	Env process.Environment
	// Stdout and Stderr lead to where its own would have.
	Stdout, Stderr io.Writer
}

// A Handler runs a call, and returns the exit status for the command to see, or [Pass].
// It may be called from several goroutines. A status is withheld if the context has ended.
type Handler func(context.Context, Call) (status int)

// Pass has the program started after all, as it would have been.
const Pass = -1

// Trap takes the calls of the processes that have its settings.
type Trap struct {
	// Settings are to be added to the command's environment.
	Settings []string

	home     string
	calls    *os.File
	cancel   context.CancelFunc
	closed   chan struct{}
	handlers sync.WaitGroup

	mu   sync.Mutex
	errs []error
}

// Start sets a trap for a command with that environment. Once ctx ends, the command waits at
// each runner until the caller has stopped it, so it takes no further step in the meantime.
// On a system without a POSIX shell, the error wraps [errors.ErrUnsupported].
func Start(ctx context.Context, env process.Environment, handle Handler) (_ *Trap, err error) {
	t := &Trap{closed: make(chan struct{})}
	if t.home, err = os.MkdirTemp("", homePrefix); err != nil {
		return nil, err
	}
	if t.Settings, err = install(t.home, env); err == nil {
		// With a writer of our own, the pipe does not end between two calls.
		t.calls, err = os.OpenFile(filepath.Join(t.home, "calls"), os.O_RDWR, 0)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(t.home))
	}
	ctx, t.cancel = context.WithCancel(ctx)
	t.handlers.Go(func() {
		for names := bufio.NewScanner(t.calls); names.Scan() && names.Text() != ""; {
			folder := filepath.Join(t.home, filepath.Base(names.Text()))
			t.handlers.Go(func() { t.note(t.serve(ctx, folder, handle)) })
		}
	})
	return t, nil
}

func (t *Trap) note(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.errs = append(t.errs, err)
}

// Close is for when the command has ended. It stops the handlers that are
// still at work. The error names the calls whose answers nobody waited for.
func (t *Trap) Close() error {
	t.cancel()
	close(t.closed)
	_, _ = t.calls.WriteString("\n") // Closing would not end a read on every system.
	t.handlers.Wait()
	t.calls.Close()
	_ = os.RemoveAll(t.home) // It is in the temporary folder.
	return errors.Join(t.errs...)
}

// serve answers the script ask, which has left its call in the folder.
func (t *Trap) serve(ctx context.Context, folder string, handle Handler) error {
	args, argsErr := readWords(filepath.Join(folder, "args"))
	env, envErr := readWords(filepath.Join(folder, "env"))
	if err := errors.Join(argsErr, envErr); err != nil || len(args) < 2 {
		return errors.Join(err, t.reply(ctx, folder, func(io.Writer, io.Writer) int { return Pass }))
	}
	err := t.reply(ctx, folder, func(stdout, stderr io.Writer) int {
		return handle(ctx, Call{Dir: args[0], Args: args[1:], Env: Unhooked(env), Stdout: stdout, Stderr: stderr})
	})
	if err != nil {
		return fmt.Errorf("the command did not wait for %s to end", filepath.Base(args[1]))
	}
	return nil
}

func readWords(path string) ([]string, error) {
	data, err := os.ReadFile(path)
	return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00"), err
}

// reply gives the script what work writes, and then the status that it returns.
func (t *Trap) reply(ctx context.Context, folder string, work func(stdout, stderr io.Writer) int) error {
	var pipes []*os.File
	for _, name := range []string{"out", "err", "status"} {
		pipe, err := t.openWhenRead(filepath.Join(folder, name))
		if err != nil {
			return err
		}
		defer pipe.Close()
		pipes = append(pipes, pipe)
	}
	stdout, stderr, answers := pipes[0], pipes[1], pipes[2]
	// A reader that has stopped reading must not keep the work from ending.
	defer context.AfterFunc(ctx, func() { stdout.Close(); stderr.Close() })()

	answer := "pass"
	if status := work(stdout, stderr); status != Pass {
		if ctx.Err() != nil {
			<-t.closed // The end of the pipe would let the script go on, as any answer would.
			return ctx.Err()
		}
		answer = strconv.Itoa(status)
	}
	_, err := answers.WriteString(answer + "\n")
	return err
}

// openWhenRead opens a named pipe for writing. A plain open would wait for ever if the script was killed.
func (t *Trap) openWhenRead(path string) (*os.File, error) {
	for {
		probe, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		if err == nil {
			defer probe.Close()
			return os.OpenFile(path, os.O_WRONLY, 0) // On macOS, Go cannot wait on a named pipe that does not block.
		} else if !errors.Is(err, syscall.ENXIO) {
			return nil, err
		}
		select {
		case <-t.closed:
			return nil, os.ErrClosed
		case <-time.After(time.Millisecond):
		}
	}
}
