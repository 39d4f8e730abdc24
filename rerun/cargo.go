package rerun

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/rerun/internal/cargoout"
)

// cargoTest drives `cargo test`, and reads what it prints. A rerun is of the whole command, or of one test.
type cargoTest struct {
	commandLine
	flags, harness longFlags // for Cargo, and for the test binaries
}

// newCargo returns the runner for the words that follow cargo or cargo-nextest. The line
// function cuts the command after so many of them, the program included.
func newCargo(next []string, line func(words int) commandLine) (Runner, error) {
	// Options may stand before each subcommand.
	valueFlags := strings.Fields(`--color --config -C -Z --manifest-path --config-file --user-config-file
		--tool-config-file -P --profile`)
	isPlain := func(word string) bool { return !strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "+") }
	general, rest := splitLongFlags(next, valueFlags, isPlain)
	if len(rest) == 0 || general.isOn("-h", "--help", "-V", "--version", "--list") {
		return nil, ErrUnknownRunner
	}
	if rest[0] == "test" || rest[0] == "t" {
		return newCargoTest(line(len(next) - len(rest) + 2))
	} else if rest[0] != "nextest" {
		return nil, ErrUnknownRunner
	}
	general, rest = splitLongFlags(rest[1:], valueFlags, isPlain)
	if len(rest) == 0 || rest[0] != "run" && rest[0] != "r" {
		return nil, ErrUnknownRunner
	}
	// These options hold after the subcommand too, where the runner looks for them.
	command := line(len(next) - len(rest) + 2)
	at := len(command.head) - 1
	command.head = slices.Delete(command.head, at-len(general.words()), at)
	command.args = slices.Concat(general.words(), command.args)
	return newNextest(command)
}

func newCargoTest(line commandLine) (Runner, error) {
	c := cargoTest{commandLine: line}
	var rest []string
	if c.flags, rest = splitLongFlags(line.args, []string{"--message-format"}, isDoubleDash); len(rest) > 0 {
		c.harness, _ = splitLongFlags(rest[1:], []string{"--format"}, func(string) bool { return false })
	}
	// A nightly toolchain's other formats are not read, and its --shuffle draws a seed that is not kept.
	if c.flags.isOn("-h", "--help", "--no-run") || c.harness.isOn("-h", "--help", "--list", "--shuffle") ||
		!slices.Contains([]string{"", "pretty", "terse"}, c.harness.value("--format")) {
		return nil, ErrUnknownRunner
	}
	return c, nil
}

func (t cargoTest) Command(ctx context.Context, job Job) (Command, error) {
	// A quiet run names neither the tests that pass nor their binaries. Only JSON says whose a binary is.
	flags := t.flags.without("-q", "--quiet", "--no-fail-fast")
	own := []string{"--no-fail-fast"}
	show := func(w io.Writer, stdout io.Reader) { _, _ = io.Copy(w, stdout) }
	if format := t.flags.value("--message-format"); !strings.HasPrefix(format, "json") {
		flags, show = flags.without("--message-format"), cargoout.Show
		own = append(own, "--message-format=json-render-diagnostics")
		if format == "short" {
			own = append(own, "--message-format=json-diagnostic-short")
		}
	}
	harness := t.harness.without("-q", "--quiet", "--format", "--fail-fast")
	alone := job.Scope == Alone && !strings.ContainsAny(job.Tests[0].Name, " -")
	if alone { // The user's own filters then match no more than a whole name.
		harness = append(harness.without("--exact"), []string{"--exact", job.Tests[0].Name})
	}
	clock, err := t.cargoClock(ctx, job)
	args := slices.Concat(own, clock, flags.words())
	if len(harness) > 0 {
		args = slices.Concat(args, []string{"--"}, harness.words())
	}
	c := t.command(args)
	c.Args = slices.Concat(withoutQuiet(t.head), args)
	if t.getenv("CARGO_TERM_QUIET") != "" {
		c.Env = append(c.Env, "CARGO_TERM_QUIET=false")
	}
	c.Show, c.oneStream, c.whole, c.ShiftsClock = show, true, !alone, true
	return c, err
}

// cargoClock returns the flags that start only the test binaries under faketime, since rustc hangs under it.
func (c commandLine) cargoClock(ctx context.Context, job Job) ([]string, error) {
	if job.Shift == 0 {
		return nil, nil
	}
	if _, err := c.clockSettings(ctx, job); err != nil {
		return nil, err
	}
	runner, err := json.Marshal(slices.Concat([]string{"env"}, faketimeSettings(), faketimeCommand("faketime", job.Shift)))
	return []string{"--config", "target.'cfg(all())'.runner=" + string(runner)}, err
}

func withoutQuiet(head []string) []string {
	program, _ := findProgram(head)
	isQuiet := func(word string) bool { return word == "-q" || word == "--quiet" }
	return slices.Concat(head[:program], slices.DeleteFunc(slices.Clone(head[program:]), isQuiet))
}

func (cargoTest) Read(_ context.Context, _ Job, out Output) Report {
	file, err := os.Open(out.Reports[0])
	var read cargoout.Report
	if err == nil {
		defer file.Close()
		read, err = cargoout.Read(bufio.NewReader(file))
	}
	if err != nil {
		return Report{Run: evidence.Run{Incomplete: "Cargo's output cannot be read: " + err.Error()}}
	}
	if len(read.Run.Results) == 0 {
		read.Run.Incomplete = cmp.Or(read.Run.Incomplete, wroteNoReport)
	}
	return Report{Run: read.Run, Redo: All, Final: read.Unexplained}
}
