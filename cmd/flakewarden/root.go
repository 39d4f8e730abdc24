package main

import (
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "flakewarden",
		Short: "Tell real defects from flaky tests and environment faults",
		Long: `flakewarden answers the question behind a red build: real defect, flaky test, or environment?

Exit codes:
  0  nothing blocks
  1  a real defect blocks, or tests were lost and nothing explains it
  2  bad usage, or input or a store that cannot be read
  3  all that blocks is labelled flaky or environment: worth retrying the job`,
		Example:           "  go test -json ./... | flakewarden triage -\n  flakewarden run -- pytest",
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return a.loadConfig(cmd) },
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	root.PersistentFlags().StringVar(&a.configPath, "config", "", "settings `FILE` (default "+defaultConfigPath+", if there is one)")

	// Judging a run.
	root.AddCommand(a.triageCommand(), a.confirmCommand())

	// Reruns.
	root.AddCommand(a.runCommand(), a.verifyCommand())

	// Acting on verdicts.
	root.AddCommand(a.reviewCommand(), a.quarantineCommand())

	// Repairs.
	root.AddCommand(a.repairCommand())

	// Looking at flakes.
	root.AddCommand(a.topCommand(), a.explainCommand(), a.renameCommand())

	// Source.
	root.AddCommand(a.scanCommand())

	// The dashboard.
	root.AddCommand(a.serveCommand())

	// History.
	root.AddCommand(a.importCommand(), a.exportCommand(), a.replayCommand(), a.evalCommand())

	// Moving and bounding history.
	root.AddCommand(a.mergeCommand(), a.pruneCommand())

	// GitHub.
	root.AddCommand(a.githubCommand())

	// UiPath.
	root.AddCommand(a.uipathCommand())

	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
