package main

import (
	"context"
	"errors"
	"os"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/report"
	"github.com/flakewarden/flakewarden/evidence"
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
	history := cmd.Flags().String("history", "", "import this run `FILE` first")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 && details.log == "" {
			return errors.New(`name a report, or "-" for standard input; see 'flakewarden triage --help'`)
		}
		if details.log == "-" && slices.Contains(args, "-") {
			return errors.New("standard input cannot be both a report and the log")
		}
		if os.Getenv("GOGC") == "" {
			debug.SetGCPercent(triageGCPercent)
		}
		described, err := a.describe(cmd, details)
		if err != nil {
			return err
		}
		results, err := a.readReports(cmd.Context(), args)
		if err != nil && !allLost(err, details.log != "", *expected > 0) {
			return err
		}
		results.ExpectedReports = int(*expected)
		results.NoteExitStatus(*status)
		return a.withEngine(cmd, func(e *flakewarden.Engine) error {
			if *history != "" {
				if _, err := a.importRuns(cmd, e, *history); err != nil {
					return err
				}
			}
			// The engine works on a copy, so letting go of this one halves what a large run holds.
			taken := results
			results = evidence.Run{}
			return a.judge(cmd, details, e, described, taken)
		})
	}
	return cmd
}

func (a *app) readReports(ctx context.Context, names []string) (evidence.Run, error) {
	var reports report.Collector
	var errs []error
	if slices.Contains(names, "-") {
		errs = append(errs, reports.Add(ctx, "standard input", a.input()))
	}
	if files := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "-" }); len(files) > 0 {
		errs = append(errs, reports.AddFiles(ctx, files...))
	}
	return reports.Run(), errors.Join(errs...)
}

// allLost reports whether err says only that reports were lost, in a way that the
// user has prepared for. The run is then judged as incomplete, and not refused.
func allLost(err error, haveLog, counting bool) bool {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return !slices.ContainsFunc(joined.Unwrap(), func(err error) bool { return !allLost(err, haveLog, counting) })
	}
	return errors.Is(err, report.ErrNoReport) && (haveLog || counting) || errors.Is(err, report.ErrCutOff) && haveLog
}
