package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/internal/text"
)

func (a *app) importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Load run files into history",
		Long: `Loads run files into history, without judging them. Runs that are there already change nothing.
With --project, runs that name no project are given that one.`,
		Args: cobra.MinimumNArgs(1),
	}
	storeFlags(cmd)
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		runs, err := a.repo.Import(cmd.Context(), args...)
		switch {
		case err != nil && runs > 0:
			return fmt.Errorf("%w\nThe %s before that are recorded; it is safe to import them again",
				err, text.Count(runs, "run"))
		case err != nil:
			return err
		case *format == "json":
			return a.writeJSON(map[string]int{"runs": runs})
		}
		_, err = fmt.Fprintf(a.stdout, "Imported %s.\n", text.Count(runs, "run"))
		return err
	}
	return cmd
}

func (a *app) exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write history as a run file",
		Long: "Writes history to standard output as a run file, oldest run first: " +
			"every project's, unless one is named.",
		Args: cobra.NoArgs,
	}
	storeFlags(cmd)
	formatFlag(cmd) // A run file is both text and JSON.
	_ = cmd.Flags().MarkHidden("format")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.repo.Export(cmd.Context(), a.stdout)
	}
	return cmd
}
