package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/route"
)

func (a *app) reviewShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show ID", Short: "Show a proposal's figures, evidence, exact change and history"}
	format := formatFlag(cmd)
	mainBranchFlag(cmd)
	content := cmd.Flags().Bool("content", false, "write only a baseline's new file, to redirect and look at")
	group := cmd.Flags().String("group", "", "in place of an ID, show each proposal of the group with this `HANDLE`")
	cmd.MarkFlagsMutuallyExclusive("format", "content")
	cmd.MarkFlagsMutuallyExclusive("group", "content")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if *group != "" {
			return cobra.ExactArgs(0)(cmd, args)
		}
		return cobra.ExactArgs(1)(cmd, args)
	}
	return a.onQueue(cmd, func(ctx context.Context, q reviewQueue, args []string) error {
		if *group != "" {
			return a.showGroup(ctx, q, *group, *format)
		}
		found, err := q.find(ctx, args...)
		if err != nil {
			return err
		} else if *content {
			return a.writeContent(found[0])
		}
		p, err := insight.Measure(ctx, q.store, found[0], q.options)
		if err != nil {
			return err
		} else if *format == "json" {
			return a.writeJSON(p)
		}
		if err := q.show(ctx, a.stdout, p); err != nil {
			return err
		}
		if p.State == route.Pending {
			fmt.Fprintf(a.stdout, "\nTo approve exactly this: flakewarden review approve %s --digest %s --by NAME\n",
				p.ID, p.Digest[:minDigest])
		}
		return nil
	})
}

func (a *app) showGroup(ctx context.Context, q reviewQueue, handle, format string) error {
	groups, err := q.findGroups(ctx, handle)
	if err != nil {
		return err
	} else if format == "json" {
		return a.writeJSON(groups[0].Members)
	}
	for _, p := range groups[0].Members {
		if err := q.show(ctx, a.stdout, p); err != nil {
			return err
		}
		fmt.Fprintln(a.stdout)
	}
	fmt.Fprintf(a.stdout, "To approve exactly these: flakewarden review approve --group %s --by NAME\n", groups[0].Handle)
	return nil
}

func (q reviewQueue) show(ctx context.Context, w io.Writer, p insight.Proposal) error {
	trail, err := q.Trail(ctx, p.Proposal)
	if err == nil {
		writeProposal(w, p, trail)
	}
	return err
}

func (a *app) writeContent(p route.Proposal) error {
	if p.Change == nil || p.Change.Content == nil {
		return fmt.Errorf("proposal %s holds no new file; leave out --content", p.ID)
	} else if isTerminal(a.stdout) {
		return errors.New("--content writes the file as it is; redirect it, as in '> new.png'")
	}
	_, err := a.stdout.Write(p.Change.Content)
	return err
}
