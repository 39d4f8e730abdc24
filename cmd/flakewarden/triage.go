package main

import (
	"errors"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/adapters/checkout"
)

// triageGCPercent trades a little of a spare core's time for a tenth less memory
// at the peak, which counts on a small runner.
const triageGCPercent = 70

func (a *app) triageCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "triage REPORT...",
		Short: "Record test reports as one run, and judge each failure",
		Long: `Records test reports as one run, and says of each failure whether it is a real
defect, a flaky test or the environment. A REPORT is a file, a folder, a glob or
"-" for standard input; its format is told from its content.

A job that died before it wrote a report is judged by its --log alone.`,
		Example: `  go test -json ./... | flakewarden triage -
  mvn test; flakewarden triage --exit-code $? '**/surefire-reports'`,
	}
	details := runFlags(cmd)
	status := cmd.Flags().Int("exit-code", 0, "the test command's exit `CODE`; one that no failed test explains blocks")
	expected := cmd.Flags().Uint16("expect-reports", 0, "block unless the run has `N` reports")
	cmd.Flags().BoolVar(&details.run.AllowEmpty, "allow-empty", false,
		"let a run with no tests be green; with --exit-code 0, also one with no report")
	history := cmd.Flags().String("history", "", "import this run `FILE` first")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 && details.log == "" {
			return errors.New(`name a report, or "-" for standard input; see 'flakewarden triage --help'`)
		}
		if os.Getenv("GOGC") == "" {
			debug.SetGCPercent(triageGCPercent)
		}
		run, err := details.given()
		if err != nil {
			return err
		}
		assessment, err := a.repo.Triage(cmd.Context(), checkout.Job{
			Reports: args, Log: details.log, ExitCode: *status, ExitCodeKnown: cmd.Flags().Changed("exit-code"),
			ExpectedReports: int(*expected), History: *history, Run: run, JUnitOut: details.junit.path,
		})
		if err != nil {
			return err
		}
		defer a.postEvents(cmd, *details.webhook)
		return a.show(*details.format, assessment)
	}
	a.junitFlag(cmd, &details.junit, func(args []string) []string { return append(args, details.log, *history) })
	return cmd
}
