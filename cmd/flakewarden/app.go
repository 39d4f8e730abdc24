package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/checkout"
	"github.com/flakewarden/flakewarden/adapters/render"
	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/stream"
	"github.com/flakewarden/flakewarden/internal/text/escape"
)

// app is what every command shares: its streams and its settings.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	// interrupted is closed by a signal, which ends a wait for input.
	interrupted <-chan struct{}

	configPath string
	// repo has the settings, with the command's flags applied.
	repo *checkout.Checkout
}

// choice is a flag that takes one of a few words, in any letter case, and with a space or hyphen for an underscore.
type choice struct {
	value   string
	allowed []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c *choice) Set(value string) error {
	value = strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(value))
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

// formatFlag adds --format, which takes "text", "json" and any more that are given.
func formatFlag(cmd *cobra.Command, more ...string) *string {
	c := &choice{value: "text", allowed: append([]string{"text", "json"}, more...)}
	cmd.Flags().Var(c, "format", "output format")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(c.allowed, cobra.ShellCompDirectiveNoFileComp))
	return &c.value
}

// open opens the named file, or standard input for "-".
func (a *app) open(name string) (io.ReadCloser, error) {
	if name == "-" {
		return io.NopCloser(a.input()), nil
	}
	return stream.Open(a.interrupted, name)
}

// writeJSON writes the result of a command under --format json.
func (a *app) writeJSON(value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return a.writeJSONText(data)
}

func (a *app) writeJSONText(data []byte) error {
	_, err := fmt.Fprintln(a.stdout, escape.JSON(data))
	return err
}

// show writes the assessment in the format, and returns its exit code as an error unless that is 0.
func (a *app) show(format string, assessment *flakewarden.Assessment) error {
	if err := render.Write(a.stdout, format, assessment); err != nil {
		return err
	}
	if code := assessment.ExitCode(); code != 0 {
		return exitCode(code)
	}
	return nil
}

// note writes a line of progress or warning to standard error. It may be untrusted.
func (a *app) note(sentence string) { fmt.Fprint(a.stderr, render.Note(sentence)) }

func (a *app) notef(format string, args ...any) { a.note(fmt.Sprintf(format, args...)) }

func (a *app) logger() *slog.Logger {
	dropTime := func(_ []string, attr slog.Attr) slog.Attr {
		if attr.Key == slog.TimeKey {
			return slog.Attr{}
		}
		return slog.String(attr.Key, escape.Inert(redact.Secrets(attr.Value.String())))
	}
	return slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: slog.LevelWarn, ReplaceAttr: dropTime}))
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
