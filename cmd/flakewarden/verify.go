package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/escape"
	"github.com/flakewarden/flakewarden/rerun"
)

func (a *app) verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [TEST...] [flags] -- COMMAND...",
		Short: "Repeat fixed tests often enough to be 95% sure of the fix",
		Long: `Repeats tests in the conditions in which they failed, until one that still flaked at the
recorded rate would have failed 19 times in 20, and proposes to end their quarantines.
That takes runs of the whole command, unless diagnose has found a quicker way.

TEST is a name, or "SUITE NAME". With none, it takes the quarantined tests that the branch
touches. It exits with 1 if one fails, and with 3 if the budget runs out first.`,
		Example: "  flakewarden verify TestCheckout -- go test ./cart",
	}
	flags := experimentFlags(cmd, "(default no limit)")
	rate := cmd.Flags().Float64("rate", 0,
		"the `SHARE` of runs that failed before the fix, such as 0.05 (default from history or the quarantine)")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("rate") && !(*rate >= 1e-4 && *rate <= 1) {
			return errors.New("--rate must be from 0.0001 to 1")
		}
		return a.experiment(cmd, flags, args, anyTests, func(ctx context.Context, h rerun.Harness, tests []string) error {
			all, err := h.VerifyFixes(ctx, tests, *rate)
			switch {
			case err != nil:
				return err
			case *flags.format != "json":
				err = writeVerifications(a.stdout, all)
			case len(tests) == 1:
				err = a.writeJSON(all[0])
			default:
				err = a.writeJSON(append([]rerun.Verification{}, all...))
			}
			if err != nil {
				return err
			}
			return verifyStatus(all)
		})
	}
	return cmd
}

func verifyStatus(all []rerun.Verification) error {
	if slices.ContainsFunc(all, func(v rerun.Verification) bool { return v.Failed }) {
		return exitCode(1)
	} else if slices.ContainsFunc(all, func(v rerun.Verification) bool { return !v.Verified }) {
		return exitCode(3)
	}
	return nil
}

func writeVerifications(w io.Writer, all []rerun.Verification) error {
	var out strings.Builder
	if len(all) == 0 {
		out.WriteString("Nothing to verify: this branch touches no quarantined test.\n")
	}
	for _, v := range all {
		name, sure := escape.Inert(text.Line(v.String(), 500)), text.Percent(min(v.Confidence, 0.999))
		switch {
		case v.Verified:
			fmt.Fprintf(&out, "Verified: %s passed %s in a row.\n", name, text.Count(v.Passed, "time"))
			fmt.Fprintf(&out, "  It ran %s. A fix is %s certain.\n", escape.Line(strings.Join(v.Conditions, "; and ")), sure)
		case v.Failed:
			fmt.Fprintf(&out, "Not fixed: %s failed in run %d of %d.\n", name, v.Passed+1, v.Needed)
		default:
			const short = "Not sure: %s passed %s before the budget ran out, which makes a fix %s certain.\n"
			fmt.Fprintf(&out, short, name, text.Count(v.Passed, "time"), sure)
		}
		if v.Proposal != "" {
			fmt.Fprintf(&out, "  To end its quarantine, review the proposal: flakewarden review show %s\n", v.Proposal)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}
