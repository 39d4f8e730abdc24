package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/adapters/quarantinefile"
	"github.com/flakewarden/flakewarden/internal/text"
)

func (a *app) quarantineCommand() *cobra.Command {
	cmd := commandGroup("quarantine", "Add, list and end quarantines, and keep them in the repository")
	cmd.Long = `A quarantine stops one failure of one test from blocking, until it lapses.
Approve a proposed one with 'flakewarden review', or add your own. To reach jobs that do not share a store,
write it to ` + quarantinefile.Name + ` and merge that file.`
	cmd.AddCommand(
		a.quarantineListCommand(), a.quarantineAddCommand(), a.quarantineExtendCommand(), a.quarantineEndCommand(),
		a.quarantineWriteCommand(), a.quarantineCheckCommand(),
	)
	return cmd
}

func (a *app) quarantineListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the quarantines in force, from the store and the base branch's file",
		Args:  cobra.NoArgs,
	}
	format := formatFlag(cmd)
	cmd.Flags().String("main-branch", "", "the main branch's `NAME` (default: the repository's)")
	queueFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		inForce, err := a.repo.Quarantines(cmd.Context())
		switch {
		case err != nil:
			return err
		case *format == "json":
			return a.writeJSON(inForce)
		case len(inForce) == 0:
			fmt.Fprintln(a.stdout, "No quarantine is in force.")
			return nil
		}
		rows := [][]string{{"ID", "EXPIRES", "APPROVED BY", "OWNER", "SOURCE", "TEST", "FAILURE"}}
		for _, q := range inForce {
			expires := minute(q.Expires)
			if q.Lapsing {
				expires += " (lapses soon)"
			}
			rows = append(rows, []string{
				q.ID, expires, q.ApprovedBy, q.Owner, q.Source,
				testIn(q.Project, q.Test), text.Line(cmp.Or(q.Pattern.Text, q.Message), 100),
			})
		}
		return writeColumns(a.stdout, "", rows)
	}
	return cmd
}

func (a *app) quarantineWriteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "write", Short: "Write approved quarantines to " + quarantinefile.Name, Args: cobra.NoArgs,
		Long: `Adds the store's approved quarantines to the file in the repository's root, and drops
those that have expired or that the store has ended. It commits nothing. The file
counts once it is on the base branch.`,
	}
	queueFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		written, err := a.repo.WriteQuarantineFile(cmd.Context())
		if err != nil {
			return err
		}
		fmt.Fprintf(a.stdout, "Wrote %s to %s. The file counts once it is on the base branch.\n",
			text.Count(written, "quarantine"), quarantinefile.Name)
		return nil
	}
	return cmd
}

func (a *app) quarantineCheckCommand() *cobra.Command {
	return &cobra.Command{
		Use: "check", Short: "Check the work tree's " + quarantinefile.Name + " before it is merged",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			live, expired, err := a.repo.CheckQuarantineFile(cmd.Context())
			if err != nil {
				return err
			}
			fmt.Fprintf(a.stdout, "%s is valid: %d live, %d expired.\n", quarantinefile.Name, live, expired)
			return nil
		},
	}
}
