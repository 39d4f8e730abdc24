package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/scan"
	"github.com/flakewarden/flakewarden/scan/sarif"
)

func (a *app) scanCommand() *cobra.Command {
	var (
		options        scan.Options
		modelPath      string
		failOnCritical bool
		top            int
	)
	severities := []string{string(scan.Low), string(scan.Medium), string(scan.Critical)}
	failOn := &choice{allowed: severities}
	cmd := &cobra.Command{
		Use:   "scan [PATH...]",
		Short: "Find flaky patterns in test source",
		Long: `Scan reads tests in Go, Python, Java, JavaScript and TypeScript, reports patterns that
make tests flaky, and ranks the tests by risk. Nothing is compiled or run.

To silence a finding, put "flakewarden:ignore RULE -- reason" in a comment on its line,
on the line above, or above the test.`,
		Example: "  flakewarden scan\n  flakewarden scan --since origin/main --fail-on-critical --format github",
	}
	format := formatFlag(cmd, "sarif", "github")
	cmd.Flags().Var(failOn, "fail-on", "exit 1 if a finding is at least this severe")
	cmd.Flags().BoolVar(&failOnCritical, "fail-on-critical", false, "the same as --fail-on critical")
	cmd.Flags().StringVar(&options.Since, "since", "",
		"report only what is new since HEAD branched from this git `REF`")
	cmd.Flags().StringVar(&modelPath, "model", "", "rank with the model in this `FILE`, trained on your own history")
	cmd.Flags().BoolVar(&options.Features, "features", false, "include each test's feature vector in the JSON")
	cmd.Flags().IntVar(&top, "top", 0, "show only the `N` riskiest tests in the table")
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		if modelPath != "" {
			if options.Model, err = os.ReadFile(modelPath); err != nil {
				return fmt.Errorf("read the model: %w", err)
			}
		}
		scanner, err := scan.New(options)
		if err != nil {
			return fmt.Errorf("%s: %w", modelPath, err)
		}
		result, err := scanner.Scan(cmd.Context(), scanPaths(paths)...)
		if err != nil {
			return err
		}
		if *format == "sarif" || *format == "github" {
			result = result.FromRoot(cmd.Context())
		}
		if err := a.writeScan(result, *format, top); err != nil {
			return err
		}
		floor := scan.Severity(failOn.value)
		if failOnCritical {
			floor = cmp.Or(floor, scan.Critical)
		}
		return scanOutcome(result, floor)
	}
	return cmd
}

// scanPaths defaults to the working directory, and takes Go's "./..." to mean the folder.
func scanPaths(args []string) []string {
	if len(args) == 0 {
		return []string{"."}
	}
	for i, arg := range args {
		args[i] = strings.TrimSuffix(arg, "/...")
	}
	return args
}

func scanOutcome(result *scan.Result, floor scan.Severity) error {
	if slices.ContainsFunc(result.Findings, func(f scan.Finding) bool { return f.Severity.AtLeast(floor) }) {
		return exitCode(1)
	}
	if result.Files == 0 && len(result.Problems) > 0 {
		return fmt.Errorf("no file could be scanned: %s: %s", result.Problems[0].File, result.Problems[0].Message)
	}
	return nil
}

func (a *app) writeScan(result *scan.Result, format string, top int) error {
	a.noteScanProblems(result.Problems)
	switch format {
	case "json":
		return a.writeJSON(result)
	case "sarif":
		var log bytes.Buffer
		if err := sarif.Write(&log, result); err != nil {
			return err
		}
		return a.writeJSONText(bytes.TrimSpace(log.Bytes()))
	case "github":
		return writeScanAnnotations(a.stdout, result)
	}
	return writeScanTable(a.stdout, result, top)
}

// noteScanProblems gives one line to each cause, since a missing parser affects every file of its language.
func (a *app) noteScanProblems(problems []scan.Problem) {
	const listed = 3
	counts := map[string]int{}
	for _, p := range problems {
		if counts[p.Message]++; counts[p.Message] > listed {
			continue
		}
		if p.Skipped {
			a.notef("left out %s: %s", p.File, p.Message)
		} else {
			a.notef("%s: %s", p.File, p.Message)
		}
	}
	for _, p := range problems {
		if more := counts[p.Message] - listed; more > 0 {
			a.notef("and %s: %s", text.Count(more, "more file"), p.Message)
			delete(counts, p.Message)
		}
	}
}
