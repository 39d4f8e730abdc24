package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/escape"
	"github.com/flakewarden/flakewarden/rerun"
)

func (a *app) verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify TEST [flags] -- COMMAND...",
		Short: "Repeat a fixed test often enough to be 95% sure of the fix",
		Long: `Repeats a test, with its package or file, until a test that still flaked at the
recorded rate would have failed 19 times in 20. TEST is a name, or "SUITE NAME".
It exits with 1 at the first failure.`,
		Example: "  flakewarden verify TestCheckout -- go test ./...",
	}
	format, template := formatFlag(cmd), templateFlags(cmd)
	storeFlags(cmd)
	f := cmd.Flags()
	f.SetInterspersed(true)
	rate := f.Float64("rate", 0,
		"the `SHARE` of runs that failed before the fix, such as 0.05 (default from history)")
	variant := f.String("variant", "", "the matrix `CELL` whose history to use")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.ArgsLenAtDash() != 1 {
			return errors.New("give one test, then -- and the test command; see 'flakewarden verify --help'")
		}
		if f.Changed("rate") && !(*rate >= 1e-4 && *rate <= 1) {
			return errors.New("--rate must be from 0.0001 to 1")
		}
		runner, reports, err := template.runner(cmd, args[1:])
		if err != nil {
			return err
		} else if !reports {
			return fmt.Errorf("%s is %w; say where it reports with --report", args[1], rerun.ErrUnknownRunner)
		}
		h := rerun.Harness{Runner: runner, Run: evidence.Run{Variant: *variant}}
		return a.withHarness(cmd, *format, h, func(ctx context.Context, h rerun.Harness) error {
			v, err := h.VerifyFix(ctx, args[0], *rate)
			if err != nil {
				return err
			}
			return a.showVerification(*format, v)
		})
	}
	return cmd
}

func (a *app) showVerification(format string, v rerun.Verification) (err error) {
	name := escape.Inert(text.Line(v.String(), 500))
	switch {
	case format == "json":
		err = a.writeJSON(v)
	case v.Verified:
		_, err = fmt.Fprintf(a.stdout, "Verified: %s passed %s in a row.\n", name, text.Count(v.Passed, "time"))
	default:
		_, err = fmt.Fprintf(a.stdout, "Not fixed: %s failed in run %d of %d.\n", name, v.Passed+1, v.Needed)
	}
	if err == nil && !v.Verified {
		return exitCode(1)
	}
	return err
}
