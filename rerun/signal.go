package rerun

import (
	"context"
	"os"
	"os/signal"
)

// Interrupted is a cause with which to cancel a context. It names the signal
// to send to the tests. Otherwise they get SIGTERM. Five seconds later they are killed.
type Interrupted struct{ Signal os.Signal }

func (i Interrupted) Error() string { return "stopped by a signal (" + i.Signal.String() + ")" }

// UntilSignal returns a context that the first of the signals ends, with [Interrupted] as its cause.
// The tests are a process group of their own, and get no signal in any other way.
func UntilSignal(parent context.Context, wanted ...os.Signal) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(parent)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, wanted...)
	go func() {
		select {
		case s := <-signals:
			cancel(Interrupted{Signal: s})
		case <-ctx.Done():
		}
	}()
	return ctx, func() { signal.Stop(signals); cancel(nil) }
}
