package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text/escape"
)

func (a *app) confirmCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "confirm TEST --label LABEL --by NAME",
		Short: "Confirm or correct a verdict, as a precedent for similar failures",
		Long: `Keeps your label for a test's latest failure, or its failure in --run-id, as a precedent by
which similar failures are judged. TEST is the test's name, or "SUITE NAME [VARIANT]" as triage prints it.

This settles labels only: to stop a failure blocking takes a quarantine.`,
		Example: `  flakewarden confirm TestCheckout --label real_defect --by a@example.com --note "lost update"`,
		Args:    cobra.MinimumNArgs(1),
	}
	storeFlags(cmd)
	format := formatFlag(cmd)
	var feedback flakewarden.Feedback
	label := &choice{allowed: []string{string(evidence.RealDefect), string(evidence.Flaky), string(evidence.Environment)}}
	cmd.Flags().Var(label, "label", "what the failure really was")
	cmd.Flags().StringVar(&feedback.By, "by", "", "your `NAME`")
	cmd.Flags().StringVar(&feedback.Note, "note", "", "`TEXT` to show with the precedent")
	cmd.Flags().StringVar(&feedback.Run, "run-id", "", "the `ID` of the run (default: the latest in which the test failed)")
	_ = cmd.MarkFlagRequired("label")
	_ = cmd.MarkFlagRequired("by")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		feedback.Label = evidence.Label(label.value)
		return a.withHistory(cmd, func(e *flakewarden.Engine) error {
			if err := a.findFailure(cmd, e, strings.Join(args, " "), &feedback); err != nil {
				return err
			}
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
			_, err := fmt.Fprintf(a.stdout, "Confirmed the failure of %s in run %s as %s.\n", escape.Line(feedback.Test.String()), escape.Line(feedback.Run), feedback.Label)
			return err
		})
	}
	return cmd
}

// findFailure points the feedback at the latest failure of the one test that the name fits.
func (a *app) findFailure(cmd *cobra.Command, e *flakewarden.Engine, name string, f *flakewarden.Feedback) error {
	found := false
	for run, err := range e.Store().Runs(cmd.Context(), evidence.RunQuery{Projects: a.repo.Projects(), ID: f.Run, FailedTestsOnly: true}) {
		if err != nil {
			return err
		}
		for _, test := range run.Failed() {
			if name != test.Name && name != test.String() && name != test.Suite+" "+test.Name {
				continue
			}
			if found && run.Project != f.Project {
				return fmt.Errorf("%q failed in the projects %q and %q; choose with --project", name, f.Project, run.Project)
			} else if found && test != f.Test {
				return fmt.Errorf("%q fits both %q and %q; give one of those", name, f.Test, test)
			}
			found, f.Project, f.Run, f.Test = true, run.Project, run.ID, test
		}
	}
	if !found {
		return fmt.Errorf("no failure of %q is recorded; give the name as triage prints it, and check --db and --run-id", name)
	}
	return nil
}
