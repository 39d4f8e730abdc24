package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/adapters/render"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/ansi"
	"github.com/flakewarden/flakewarden/internal/text/escape"
	"github.com/flakewarden/flakewarden/rerun"
)

func (a *app) diagnoseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diagnose TEST [flags] -- COMMAND...",
		Short: "Find what makes a test fail, and a command that shows it",
		Long: `Runs a test alone, repeated, after other tests, and with other seeds, time zones, dates
and load, until one of those decides whether it fails. It prints the cause, a shell line
that fails, and the usual fix, and stores them for later verdicts and for verify.
TEST is a name, or "SUITE NAME". It exits with 2 if the test did not run.`,
		Example: "  flakewarden diagnose TestCheckout -- go test ./cart",
	}
	flags := experimentFlags(cmd, "(default 5m)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.experiment(cmd, flags, args, oneTest, func(ctx context.Context, h rerun.Harness, tests []string) error {
			d, err := h.Diagnose(ctx, tests[0])
			if d.Cause == "" {
				return err
			}
			return errors.Join(a.showDiagnosis(*flags.format, d), err)
		})
	}
	return cmd
}

func (a *app) showDiagnosis(format string, d rerun.Diagnosis) error {
	if format == "json" {
		return a.writeJSON(d)
	}
	p := &page{Painter: ansi.Painter(render.TerminalOf(a.stdout).Colour)}
	fmt.Fprintln(p, p.Paint(ansi.Bold, escape.Line(d.String())))
	p.diagnosis(d.Diagnosis)
	_, err := io.WriteString(a.stdout, p.String())
	return err
}

func (p *page) diagnosis(d evidence.Diagnosis) {
	row := func(heading, line string) { fmt.Fprintf(p, "  %-8s %s\n", heading, line) }
	cause := text.Spaced(d.Cause)
	if !d.Reproduced {
		cause += ": it could not be made to fail"
	}
	row("cause", escape.Line(cause))
	for _, culprit := range d.Culprits {
		row("culprit", escape.Line(culprit))
	}
	heading := "why"
	for _, reason := range d.Reasons {
		row(heading, escape.Line(reason))
		heading = ""
	}
	if d.Fix != "" {
		row("fix", escape.Line(d.Fix))
	}
	if d.Command != "" { // It has a line to itself, with its spaces as they are, so that it can be copied.
		command := escape.Inert(escape.SpelledOut(d.Command))
		fmt.Fprintf(p, "\nThis failed %s of its runs:\n  %s\n", text.Percent(d.Rate), command)
	}
}
