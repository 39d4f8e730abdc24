// Package process runs a program so that it, and all that it starts, can be stopped together.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// grace is how long processes get to end after a signal, and their output to arrive after their end.
const grace = 5 * time.Second

// Spec describes a process.
type Spec struct {
	Args []string
	// Env is the whole environment. Nil is that of this process.
	Env   Environment
	Dir   string
	Stdin io.Reader
	// Stdout and Stderr consume the output, each in a goroutine of its own.
	// If Stderr is nil, Stdout gets both streams, in the order in which they were written.
	Stdout, Stderr func(io.Reader)
}

// Run returns the program's exit status, once it and whatever it left running
// have ended. If ctx ends first, they all get the signal that stop returns, and
// the error is the context's cause.
func Run(ctx context.Context, spec Spec, stop func() os.Signal) (status int, err error) {
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	cmd := exec.Command(spec.Env.Find(spec.Args[0], spec.Dir), spec.Args[1:]...)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = spec.Dir, spec.Stdin, grace
	cmd.Env = spec.Env.In(spec.Dir)

	// With pipes of our own, Wait does not wait for a stray process that holds them.
	var output pipes
	defer output.drain()
	if cmd.Stdout, err = output.add(spec.Stdout); err != nil {
		return 0, err
	}
	if spec.Stderr == nil {
		cmd.Stderr = cmd.Stdout
	} else if cmd.Stderr, err = output.add(spec.Stderr); err != nil {
		return 0, err
	}
	group, err := start(cmd)
	if err != nil {
		return 0, fmt.Errorf("start %s: %w", spec.Args[0], err)
	}
	defer group.kill()

	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	select {
	case err = <-ended:
	case <-ctx.Done():
		group.stop(stop(), grace)
		<-ended
		return 0, context.Cause(ctx)
	}
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited && !errors.Is(err, exec.ErrWaitDelay) {
		return 0, err
	}
	return exitStatus(cmd.ProcessState), nil
}

type pipes struct {
	readers, writers []*os.File
	consumers        sync.WaitGroup
}

func (p *pipes) add(consume func(io.Reader)) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.readers, p.writers = append(p.readers, r), append(p.writers, w)
	p.consumers.Go(func() {
		consume(patientReader{r})
		_, _ = io.Copy(io.Discard, r)
	})
	return w, nil
}

// drain waits for the rest of the output, but not for a daemon that left the group with a pipe.
func (p *pipes) drain() {
	for _, w := range p.writers {
		w.Close()
	}
	for _, r := range p.readers {
		defer r.Close()
		defer time.AfterFunc(grace, func() { r.Close() }).Stop()
	}
	p.consumers.Wait()
}

// patientReader takes the closing of its pipe for the end of the output.
type patientReader struct{ pipe *os.File }

func (r patientReader) Read(p []byte) (int, error) {
	n, err := r.pipe.Read(p)
	if errors.Is(err, os.ErrClosed) {
		err = io.EOF
	}
	return n, err
}
