package rerun

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/rerun/internal/goout"
)

// GoBinary returns a runner for the compiled tests of the Go package with that import path. The command
// is the binary and its arguments. It shows the tests' output as -test.v=test2json has it, and names
// and signs failures as under go test. It cannot be built again, so it suits no [Harness] experiment.
func GoBinary(importPath string, command []string) (Runner, error) {
	if importPath == "" || len(command) == 0 {
		return nil, errors.New("a compiled test needs its package's import path, and the binary to run")
	}
	return goBinary{pkg: importPath, program: command[0], args: pinShuffle(command[1:])}, nil
}

type goBinary struct {
	pkg, program string
	args         []string
}

func (g goBinary) Command(_ context.Context, job Job) (Command, error) {
	if job.Shift != 0 {
		return Command{}, fmt.Errorf("%w in a compiled test", errFixedClock)
	}
	flags := []string{"-test.v=test2json"}
	if job.Stage != evidence.StageFirst {
		flags = append(flags, "-test.failfast=false")
		// The profiles stay as the first run wrote them. Coverage adds up, since a crash writes none.
		for _, name := range goOutputFlags {
			if name != "coverprofile" && goFlagValue(g.args, name) != "" {
				flags = append(flags, "-test."+name+"=")
			}
		}
	}
	if job.Scope == Alone {
		flags = append(flags, "-test.run="+goPattern(job.Tests[0].Name))
	}
	if len(job.Skip) > 0 {
		flags = append(flags, "-test.skip="+goSkipPattern(goFlagValue(g.args, "skip"), job.Skip))
	}
	return Command{
		Args:      slices.Concat([]string{g.program}, flags, withoutFlags(g.args, flags)),
		Show:      func(w io.Writer, stdout io.Reader) { _, _ = io.Copy(w, stdout) },
		whole:     job.Scope != Alone && len(job.Skip) == 0,
		oneStream: true,
	}, nil
}

// withoutFlags drops the words that would set these flags again. Adding flags at the end
// would not do, since the binary reads none after its first plain argument.
func withoutFlags(words, flags []string) (kept []string) {
	for i := 0; i < len(words); i++ {
		name, _, hasValue := splitGoFlag(words[i])
		sets := func(flag string) bool { return strings.HasPrefix(flag, "-test."+name+"=") }
		switch {
		case !strings.Contains(words[i], "-test."+name) || !slices.ContainsFunc(flags, sets):
			kept = append(kept, words[i])
		case !hasValue && slices.Contains(goValueFlags, name):
			i++
		}
	}
	return kept
}

func (g goBinary) Read(ctx context.Context, job Job, out Output) Report {
	events := out.Reports[0] + ".json"
	if err := g.convert(out, events); err != nil {
		return Report{Run: evidence.Run{Incomplete: "the tests' output cannot be read: " + err.Error()}}
	}
	out.Reports, out.Status = []string{events}, min(out.Status, 1)
	r := readGoEvents(ctx, out, job.Stage == evidence.StageFirst && hasFailFast(g.args))
	r.shuffle = strings.TrimPrefix(goFlagValue(g.args, "shuffle"), "off")
	return r
}

// convert writes the events that go test would have made of the binary's output and exit status.
func (g goBinary) convert(from Output, to string) error {
	printed, err := os.Open(from.Reports[0])
	if err != nil {
		return err
	}
	defer printed.Close()
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	events, closed := goout.NewEncoder(out, g.pkg, from.started), false
	for line := range goout.Lines(printed) {
		events.Add(line)
		closed = closed || line.Action == goout.Closing
	}
	const signalled = 128
	failed := fmt.Sprintf("FAIL\t%s\t%.3fs", g.pkg, time.Since(from.started).Seconds())
	switch status := from.Status; {
	case status == 0:
		events.End(true)
	case status > signalled:
		events.End(false, "signal: "+syscall.Signal(status-signalled).String(), failed)
	case closed && status > 1: // Failed tests give 1, so more went wrong after them.
		events.End(false, fmt.Sprint("exit status ", status), failed)
	default:
		events.End(false, failed)
	}
	return errors.Join(out.Flush(), file.Close())
}
