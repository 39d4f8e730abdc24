// Command flakewarden tells real defects from flaky tests and environment faults.
// Run "flakewarden help" for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/escape"
	"github.com/flakewarden/flakewarden/rerun"
)

// exitUnusable is the exit code for bad usage, and for input or a store that cannot be read.
const exitUnusable = 2

// exitCode is the error by which a command that has said all it has to say sets the exit code.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := rerun.UntilSignal(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, interrupted: ctx.Done()}
	err := a.rootCommand().ExecuteContext(ctx)
	if _, said := errors.AsType[exitCode](err); !said {
		err = a.stopped(ctx, err)
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	} else if err == nil {
		return 0
	}
	message := redact.Secrets(strings.TrimSpace(text.Clean(err.Error())))
	for line := range strings.Lines("flakewarden: " + message + "\n") {
		fmt.Fprint(a.stderr, escape.Inert(line))
	}
	return exitUnusable
}
