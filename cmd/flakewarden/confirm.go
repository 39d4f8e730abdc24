package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text/escape"
)

func (a *app) confirmCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "confirm TEST --label LABEL --by NAME",
		Short: "Confirm or correct a verdict, as a precedent for similar failures",
		Long: `Keeps your label for a test's latest failure, or its failure in --run-id, as a precedent by
which similar failures are judged. TEST is the test's name, or "SUITE NAME [VARIANT]" as triage prints it.

real_defect makes that failure block whatever a retry or a quarantine says. No label stops
a failure blocking: that takes a quarantine.`,
		Example: `  flakewarden confirm TestCheckout --label real_defect --by a@example.com --note "lost update"`,
		Args:    cobra.MinimumNArgs(1),
	}
	storeFlags(cmd)
	format := formatFlag(cmd)
	var feedback flakewarden.Feedback
	label := &choice{allowed: []string{
		string(evidence.RealDefect), string(evidence.Flaky), string(evidence.Environment),
	}}
	cmd.Flags().Var(label, "label", "what the failure really was")
	cmd.Flags().StringVar(&feedback.By, "by", "", "your `NAME`")
	cmd.Flags().StringVar(&feedback.Note, "note", "", "`TEXT` to show with the precedent")
	cmd.Flags().StringVar(&feedback.Run, "run-id", "",
		"the `ID` of the run (default: the latest in which the test failed)")
	_ = cmd.MarkFlagRequired("label")
	_ = cmd.MarkFlagRequired("by")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		feedback.Label = evidence.Label(label.value)
		return a.withHistory(cmd, func(e *flakewarden.Engine) error {
			name := strings.Join(args, " ")
			m, run, err := insight.FindFailure(cmd.Context(), e.Store(), a.repo.Projects(), name, feedback.Run)
			if err != nil {
				return err
			}
			feedback.Project, feedback.Test, feedback.Run = m.Project, m.Test, run
			if err := e.Confirm(cmd.Context(), feedback); err != nil {
				return err
			}
			if *format == "json" {
				return a.writeJSON(struct {
					Run string `json:"run"`
					evidence.Test
					Label evidence.Label `json:"label"`
				}{feedback.Run, feedback.Test, feedback.Label})
			}
			_, err = fmt.Fprintf(a.stdout, "Confirmed the failure of %s in run %s as %s.\n",
				escape.Line(feedback.Test.String()), escape.Line(feedback.Run), feedback.Label)
			return err
		})
	}
	return cmd
}
