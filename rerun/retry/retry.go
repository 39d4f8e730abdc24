// Package retry runs the body of a Go test again, in the same process, when it
// fails. Each failed attempt is written into the output of `go test -json` or -v,
// and so into the JUnit XML of gotestsum and go-junit-report. flakewarden reads it
// there, so that the flake is on record although the test passes.
//
// It needs only the standard library.
package retry

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/flakewarden/flakewarden/rerun/internal/retried"
)

// Run calls body until an attempt passes, at most attempts times. The last
// attempt gets t itself. An earlier one gets a stand-in, whose cleanups run and
// whose context ends when that attempt does. A panic is not retried, and a
// report of the race detector fails the test whatever the attempts do.
func Run(t testing.TB, attempts int, body func(t testing.TB)) {
	t.Helper()
	for n := 1; n < attempts; n++ {
		start := time.Now()
		a := &attempt{TB: t}
		a.ctx, a.cancel = context.WithCancel(t.Context())
		a.run(body)
		switch {
		case a.panicked != "":
			t.Fatal(a.panicked)
		case a.Failed():
			// The log comes first: under -v it names the test whose turn it is to print, and an attribute does not.
			t.Logf("attempt %d of %d failed:\n%s", n, attempts, a.said())
			t.Attr(retried.Attr(a.said(), "", time.Since(start).Seconds()))
			continue
		case a.Skipped():
			t.Skip(a.said())
		case a.said() != "":
			t.Log(a.said())
		}
		return
	}
	body(t)
}

// attempt is a testing.TB whose failure is not the test's.
type attempt struct {
	testing.TB
	ctx    context.Context
	cancel context.CancelFunc

	mu              sync.Mutex
	lines           []string
	helpers         []string
	cleanups        []func()
	failed, skipped bool
	panicked        string
}

func (a *attempt) run(body func(testing.TB)) {
	a.call(func() { body(a) })
	a.cancel()
	for {
		var cleanup func()
		a.locked(func() {
			if n := len(a.cleanups); n > 0 {
				cleanup, a.cleanups = a.cleanups[n-1], a.cleanups[:n-1]
			}
		})
		if cleanup == nil {
			return
		}
		a.call(cleanup)
	}
}

// call gives f a goroutine of its own, which FailNow and SkipNow end.
func (a *attempt) call(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		returned := false
		defer func() {
			if r := recover(); r != nil {
				a.panicked = fmt.Sprintf("panic: %v\n\n%s", r, debug.Stack())
			} else if !returned && !a.Skipped() {
				a.Fail()
			}
		}()
		f()
		returned = true
	}()
	<-done
}

func (a *attempt) locked(f func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	f()
}

func (a *attempt) said() (s string) {
	a.locked(func() { s = strings.Join(a.lines, "\n") })
	return s
}

// callers returns the stack above the method that called its caller.
func callers() *runtime.Frames {
	pcs := make([]uintptr, 32)
	return runtime.CallersFrames(pcs[:runtime.Callers(4, pcs)])
}

// log starts a line with its place in the source, as package testing does.
func (a *attempt) log(s string) {
	frames := callers()
	a.locked(func() {
		frame, more := frames.Next()
		for more && slices.Contains(a.helpers, frame.Function) {
			frame, more = frames.Next()
		}
		line := fmt.Sprintf("%s:%d: %s", filepath.Base(frame.File), frame.Line, strings.TrimSuffix(s, "\n"))
		a.lines = append(a.lines, line)
	})
}

func (a *attempt) Helper() {
	if pc, _, _, ok := runtime.Caller(1); ok {
		frame, _ := runtime.CallersFrames([]uintptr{pc + 1}).Next()
		a.locked(func() { a.helpers = append(a.helpers, frame.Function) })
	}
}

func (a *attempt) Log(args ...any)                   { a.log(fmt.Sprintln(args...)) }
func (a *attempt) Logf(format string, args ...any)   { a.log(fmt.Sprintf(format, args...)) }
func (a *attempt) Error(args ...any)                 { a.log(fmt.Sprintln(args...)); a.Fail() }
func (a *attempt) Errorf(format string, args ...any) { a.log(fmt.Sprintf(format, args...)); a.Fail() }
func (a *attempt) Fatal(args ...any)                 { a.log(fmt.Sprintln(args...)); a.FailNow() }
func (a *attempt) Fatalf(format string, args ...any) {
	a.log(fmt.Sprintf(format, args...))
	a.FailNow()
}
func (a *attempt) Skip(args ...any)                 { a.log(fmt.Sprintln(args...)); a.SkipNow() }
func (a *attempt) Skipf(format string, args ...any) { a.log(fmt.Sprintf(format, args...)); a.SkipNow() }

func (a *attempt) Fail()    { a.locked(func() { a.failed = true }) }
func (a *attempt) FailNow() { a.Fail(); runtime.Goexit() }
func (a *attempt) SkipNow() { a.locked(func() { a.skipped = true }); runtime.Goexit() }

func (a *attempt) Failed() (failed bool) {
	a.locked(func() { failed = a.failed })
	return failed
}

func (a *attempt) Skipped() (skipped bool) {
	a.locked(func() { skipped = a.skipped })
	return skipped
}

func (a *attempt) Context() context.Context { return a.ctx }

func (a *attempt) Cleanup(f func()) { a.locked(func() { a.cleanups = append(a.cleanups, f) }) }

func (a *attempt) Setenv(key, value string) {
	old, had := os.LookupEnv(key)
	a.TB.Setenv(key, value)
	a.Cleanup(func() {
		if had {
			_ = os.Setenv(key, old)
		} else {
			_ = os.Unsetenv(key)
		}
	})
}

func (a *attempt) Chdir(dir string) {
	old, err := os.Getwd()
	if err != nil {
		a.Fatal(err)
	}
	a.TB.Chdir(dir)
	a.Cleanup(func() { a.TB.Chdir(old) })
}
