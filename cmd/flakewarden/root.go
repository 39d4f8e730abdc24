package main

import (
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/adapters/checkout"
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
		PersistentPreRunE: a.loadSettings,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return usageError(cmd, err.Error())
	})
	root.PersistentFlags().StringVar(&a.configPath, "config", "",
		"settings `FILE` (default "+checkout.DefaultSettingsFile+", if there is one)")

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			explainUsage(cmd)
			root.AddCommand(cmd)
		}
	}
	group("Start", a.initCommand())
	group("Judge a build", a.runCommand(), a.triageCommand())
	group("Act on verdicts", a.reviewCommand(), a.quarantineCommand(), a.confirmCommand(), a.repairCommand())
	group("Find the worst flakes", a.topCommand(), a.explainCommand(), a.scanCommand(), a.serveCommand())
	group("Fix a flake", a.diagnoseCommand(), a.bisectCommand(), a.verifyCommand())
	group("Keep history", a.importCommand(), a.exportCommand(), a.mergeCommand(), a.pruneCommand(), a.renameCommand())
	group("Try it on past runs", a.replayCommand(), a.evalCommand())
	group("Work in other systems", a.githubCommand(), a.uipathCommand(), a.eventsCommand())
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
