package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/internal/stream"
	"github.com/flakewarden/flakewarden/rerun"
)

// forwardSignals makes the command's context end with the other signals that tests must get too.
func forwardSignals(cmd *cobra.Command) (stop func()) {
	wanted := []os.Signal{syscall.SIGQUIT}
	if !signal.Ignored(syscall.SIGHUP) { // As under nohup.
		wanted = append(wanted, syscall.SIGHUP)
	}
	// Without this, a reader that goes away would end flakewarden and leave the tests running.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := rerun.UntilSignal(cmd.Context(), wanted...)
	cmd.SetContext(ctx)
	return stop
}

// stopped exits as a shell reports a signal, if one came.
func (a *app) stopped(ctx context.Context, err error) error {
	interrupted, ok := errors.AsType[rerun.Interrupted](context.Cause(ctx))
	if !ok || err == nil {
		return err
	}
	a.notef("%v", interrupted)
	number, _ := interrupted.Signal.(syscall.Signal)
	return exitCode(128 + int(number))
}

// input returns standard input, for reading to its end. It takes nothing before the
// first read, since otherwise the input may be meant for the tests.
func (a *app) input() io.Reader {
	return lazyReader(sync.OnceValue(func() io.Reader { return stream.Until(a.interrupted, a.stdin) }))
}

type lazyReader func() io.Reader

func (open lazyReader) Read(p []byte) (int, error) { return open().Read(p) }
