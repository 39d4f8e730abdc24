package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/internal/text/escape"
	"github.com/flakewarden/flakewarden/route"
)

// termFlags adds the flags of a person's step in the life of a quarantine.
func termFlags(cmd *cobra.Command) (format, by, why *string) {
	queueFlags(cmd)
	cmd.Flags().String("main-branch", "", "the main branch's `NAME` (default: the repository's)")
	return formatFlag(cmd), byFlag(cmd), cmd.Flags().String("why", "", "the reason, as `TEXT` for the audit trail")
}

func (a *app) quarantineAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add TEST --by NAME", Short: "Quarantine a test's latest failure, without waiting for a proposal",
		Long: `Approves a quarantine of the way in which the test last failed, or failed in --run-id.
Any other failure of the test still blocks. TEST is its name, or "SUITE NAME [VARIANT]" as triage prints it.`,
		Example: `  flakewarden quarantine add TestCheckout --by a@example.com --why "the sandbox drops connections"`,
		Args:    cobra.MinimumNArgs(1),
	}
	format, by, why := termFlags(cmd)
	days := cmd.Flags().Int("days", 0, "a fixed term of `N` days (default: quarantine_days, or else one that renews)")
	runID := cmd.Flags().String("run-id", "", "the `ID` of the run (default: the latest in which the test failed)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.withHistory(cmd, func(e *flakewarden.Engine) error {
			m, _, err := insight.FindFailure(cmd.Context(), e.Store(), a.repo.Projects(), strings.Join(args, " "), *runID)
			if err != nil {
				return err
			}
			added, err := e.Quarantine(cmd.Context(), flakewarden.QuarantineRequest{
				Project: m.Project, Test: m.Test, Run: *runID, Days: *days, By: *by, Why: *why,
			})
			if err != nil {
				return err
			}
			return a.writeGranted(*format, added...)
		})
	}
	return cmd
}

// writeGranted shows what was approved, since no proposal did.
func (a *app) writeGranted(format string, granted ...route.Proposal) error {
	if format == "json" {
		return a.writeJSON(granted)
	}
	for _, p := range granted {
		fmt.Fprintln(a.stdout, outcome(p))
		writeCovers(a.stdout, "Covers", p)
	}
	return nil
}

func (a *app) quarantineExtendCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "extend ID --by NAME", Short: "Approve a quarantine again, so that its term starts anew",
		Args: cobra.ExactArgs(1),
	}
	format, by, why := termFlags(cmd)
	days := cmd.Flags().Int("days", 0, "a fixed term of `N` days (default: the terms that it had)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, err := a.repo.ExtendQuarantine(cmd.Context(), args[0], *days, *by, *why)
		if err != nil {
			return err
		}
		return a.writeGranted(*format, p)
	}
	return cmd
}

func (a *app) quarantineEndCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "end ID --by NAME", Short: "End a quarantine, so that its failure blocks again", Args: cobra.ExactArgs(1),
	}
	format, by, why := termFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		q, err := a.repo.EndQuarantine(cmd.Context(), args[0], *by, *why)
		if err != nil {
			return err
		}
		if q.Source != "store" {
			a.notef("the file still has it for other stores; run 'flakewarden quarantine write', and merge the file")
		}
		if *format == "json" {
			return a.writeJSON(q)
		}
		_, err = fmt.Fprintf(a.stdout, "quarantine %s for %s has ended.\n", q.ID, escape.Line(testIn(q.Project, q.Test)))
		return err
	}
	return cmd
}
