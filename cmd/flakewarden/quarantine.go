package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/adapters/quarantinefile"
	"github.com/flakewarden/flakewarden/internal/git"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/route"
)

func (a *app) quarantineCommand() *cobra.Command {
	cmd := commandGroup("quarantine", "List live quarantines, and keep them in the repository")
	cmd.Long = `A quarantine stops one failure of one test from blocking, until it expires.
Approve one with 'flakewarden review'. To reach jobs that do not share a store,
write it to ` + quarantinefile.Name + ` and merge that file.`
	cmd.AddCommand(a.quarantineListCommand(), a.quarantineWriteCommand(), a.quarantineCheckCommand())
	return cmd
}

// baseQuarantines returns the source of the quarantines in the base branch's file.
// What cannot be read does not apply, and is worth a note but not the triage.
func (a *app) baseQuarantines(cmd *cobra.Command) func(context.Context) ([]route.Quarantine, error) {
	return func(ctx context.Context) ([]route.Quarantine, error) {
		quarantines, err := quarantinefile.ReadBase(ctx, a.ciOptions(cmd))
		noCheckout, noBase := errors.Is(err, git.ErrNoCheckout), errors.Is(err, git.ErrUnknownRevision)
		switch {
		case err == nil, ctx.Err() != nil:
		case (noCheckout || noBase) && !hasQuarantineFile(ctx): // The team does not use one.
		case noCheckout:
			a.notef("no quarantine in %s applies: it is read from the base branch, and this is not a git checkout", quarantinefile.Name)
		case noBase:
			a.notef("no quarantine in %s applies: it is read from the base branch, which this clone lacks; "+
				"fetch it with 'git fetch --depth=1 origin +BASE:refs/remotes/origin/BASE', where BASE is its name", quarantinefile.Name)
		default:
			a.notef("on the base branch, %v", err)
		}
		return quarantines, ctx.Err()
	}
}

func hasQuarantineFile(ctx context.Context) bool {
	_, err := os.Lstat(filepath.Join(workTreeRoot(ctx), quarantinefile.Name))
	return err == nil
}

// liveQuarantine is a line of 'quarantine list'.
type liveQuarantine struct {
	ID string `json:"id"`
	route.Quarantine
	// Source is "store", "file" or "both".
	Source string `json:"source"`
}

// live returns the quarantines in force, the first to expire first: those that
// the queue has approved, and those of a file that it has not revoked. It leaves
// the file's quarantines of other projects in.
func (q reviewQueue) live(ctx context.Context, filed []route.Quarantine) ([]liveQuarantine, error) {
	byID := map[string]liveQuarantine{}
	for _, f := range filed {
		revoked, err := q.Revoked(ctx, f)
		if err != nil {
			return nil, err
		}
		if f.Live(time.Now()) && !revoked && f.Expires.After(byID[f.ID()].Expires) {
			byID[f.ID()] = liveQuarantine{f.ID(), f, "file"}
		}
	}
	approved, err := q.Quarantined(ctx, q.projects)
	if err != nil {
		return nil, err
	}
	for _, p := range approved {
		entry, inFile := byID[p.ID]
		if p.Expires.After(entry.Expires) {
			entry.Quarantine, _ = p.Quarantine()
		}
		entry.ID, entry.Source = p.ID, "store"
		if inFile {
			entry.Source = "both"
		}
		byID[p.ID] = entry
	}
	live := make([]liveQuarantine, 0, len(byID))
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		live = append(live, byID[id])
	}
	slices.SortStableFunc(live, func(a, b liveQuarantine) int { return a.Expires.Compare(b.Expires) })
	return live, nil
}

func (a *app) quarantineListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the quarantines in force, from the store and the base branch's file", Args: cobra.NoArgs}
	format := formatFlag(cmd)
	cmd.Flags().String("main-branch", "", "the main branch's `NAME` (default: main or master)")
	return a.onQueue(cmd, func(ctx context.Context, q reviewQueue, _ []string) error {
		filed, err := a.baseQuarantines(cmd)(ctx)
		if err != nil {
			return err
		}
		filed = slices.DeleteFunc(filed, func(f route.Quarantine) bool { return q.projects != nil && !slices.Contains(q.projects, f.Project) })
		live, err := q.live(ctx, filed)
		switch {
		case err != nil:
			return err
		case *format == "json":
			return a.writeJSON(live)
		case len(live) == 0:
			fmt.Fprintln(a.stdout, "No quarantine is in force.")
			return nil
		}
		rows := [][]string{{"ID", "EXPIRES", "APPROVED BY", "OWNER", "SOURCE", "TEST", "FAILURE"}}
		for _, l := range live {
			rows = append(rows, []string{l.ID, minute(l.Expires), l.ApprovedBy, l.Owner, l.Source, testIn(l.Project, l.Test), text.Line(l.Message, 60)})
		}
		return writeColumns(a.stdout, "", rows)
	})
}

func (a *app) quarantineWriteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "write", Short: "Write approved quarantines to " + quarantinefile.Name, Args: cobra.NoArgs,
		Long: `Adds the store's approved quarantines to the file in the repository's root, and drops
those that have expired or that the store has ended. It commits nothing. The file
counts once it is on the base branch.`,
	}
	return a.onQueue(cmd, func(ctx context.Context, q reviewQueue, _ []string) error {
		root, err := os.OpenRoot(workTreeRoot(ctx))
		if err != nil {
			return err
		}
		defer root.Close()
		filed, err := readQuarantineFile(root)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%w\nthe file was left as it is; correct it first", err)
		}
		live, err := q.live(ctx, filed)
		if err != nil {
			return err
		}
		var kept []route.Quarantine
		for _, l := range live {
			kept = append(kept, l.Quarantine)
		}
		var content bytes.Buffer
		if err := quarantinefile.Write(&content, kept); err != nil {
			return err
		}
		if err := root.WriteFile(quarantinefile.Name, content.Bytes(), 0o644); err != nil {
			return err
		}
		fmt.Fprintf(a.stdout, "Wrote %s to %s. The file counts once it is on the base branch.\n", text.Count(len(kept), "quarantine"), quarantinefile.Name)
		return nil
	})
}

func readQuarantineFile(root *os.Root) ([]route.Quarantine, error) {
	info, err := root.Lstat(quarantinefile.Name)
	if err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is a symbolic link or a folder, not a plain file", quarantinefile.Name)
	}
	data, err := root.ReadFile(quarantinefile.Name)
	if err != nil {
		return nil, err
	}
	return quarantinefile.Read(bytes.NewReader(data))
}

func (a *app) quarantineCheckCommand() *cobra.Command {
	return &cobra.Command{
		Use: "check", Short: "Check the work tree's " + quarantinefile.Name + " before it is merged", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			root, err := os.OpenRoot(workTreeRoot(cmd.Context()))
			if err != nil {
				return err
			}
			defer root.Close()
			filed, err := readQuarantineFile(root)
			if errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("there is no %s; 'flakewarden quarantine write' makes it", quarantinefile.Name)
			} else if err != nil {
				return err
			}
			expired := 0
			for _, f := range filed {
				if !time.Now().Before(f.Expires) {
					expired++
				} else if !f.Live(time.Now()) {
					return fmt.Errorf("%s: the approval for %s is dated in the future", quarantinefile.Name, f.Test)
				}
			}
			fmt.Fprintf(a.stdout, "%s is valid: %d live, %d expired.\n", quarantinefile.Name, len(filed)-expired, expired)
			return nil
		},
	}
}
