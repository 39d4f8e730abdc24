package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/escape"
	"github.com/flakewarden/flakewarden/rerun"
)

func (a *app) bisectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bisect TEST --good REV [--bad REV] [flags] -- COMMAND...",
		Short: "Find the commit that made a test flaky",
		Long: `Runs a test at the commits between two revisions, in scratch work trees, until one is at
least 95% sure to be the first flaky one. Its author then owns the flake. It exits with 1
if it can name no commit, and with 2 if the test did not run.`,
		Example: "  flakewarden bisect TestCheckout --good v1.4.0 -- go test ./cart",
	}
	flags := experimentFlags(cmd, "(default 1h)")
	good := cmd.Flags().String("good", "", "a `REV` at which the test was sound")
	bad := cmd.Flags().String("bad", "HEAD", "a `REV` at which it is flaky")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *good == "" {
			return errors.New("give a revision at which the test was sound with --good")
		}
		return a.experiment(cmd, flags, args, oneTest, func(ctx context.Context, h rerun.Harness, tests []string) error {
			b, err := h.Bisect(ctx, tests[0], *good, *bad)
			if b.Reason == "" {
				return err
			}
			if err = errors.Join(a.showBisection(*flags.format, b), err); err == nil && b.Commit == "" {
				return exitCode(1)
			}
			return err
		})
	}
	return cmd
}

func (a *app) showBisection(format string, b rerun.Bisection) error {
	if format == "json" {
		return a.writeJSON(b)
	}
	fmt.Fprintln(a.stdout, escape.Line(b.String()))
	rows := [][]string{{"why", b.Reason}}
	if b.Commit != "" {
		rows = append([][]string{
			{"commit", text.ShortCommit(b.Commit) + " " + b.Subject},
			{"author", b.Author},
			{"sure", text.Percent(min(b.Confidence, 0.999))},
		}, rows...)
	}
	return writeColumns(a.stdout, "  ", rows)
}
