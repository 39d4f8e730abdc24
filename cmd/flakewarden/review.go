package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/user"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

func (a *app) reviewCommand() *cobra.Command {
	cmd := commandGroup("review", "Decide on proposed quarantines, repairs and baselines")
	cmd.Long = `Nothing is changed without a person. Quarantines, repairs and baselines wait in
a queue until someone approves that exact proposal.

An ID may be shortened to its first four characters. Without --project, these
commands cover every project.`
	cmd.Example = `  flakewarden review list
  flakewarden review approve 3f9c --by a@example.com
  flakewarden review approve --group 9a1c0e5b7d2f4c68 --by a@example.com
  flakewarden review walk --by a@example.com`
	cmd.AddCommand(
		a.reviewListCommand(), a.reviewShowCommand(), a.reviewWalkCommand(),
		a.reviewDecideCommand("approve", "Approve pending proposals", route.Approved),
		a.reviewDecideCommand("reject", "Reject pending proposals, until there is new evidence", route.Rejected),
		a.reviewStepCommand("withdraw", "Take back pending or approved proposals", (*route.Queue).Withdraw),
		a.reviewStepCommand("reopen", "Make rejected or withdrawn proposals pending again", (*route.Queue).Reopen),
		a.reviewApplyCommand(), a.reviewLogCommand(),
	)
	return cmd
}

// commandGroup returns a command that only holds others. It is runnable so that
// a misspelt one is an error, not help and exit code 0.
func commandGroup(use, short string) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
}

// reviewQueue is the queue as one command sees it.
type reviewQueue struct {
	*route.Queue
	projects []string // nil for all
	store    flakewarden.Store
	options  insight.Options
}

// backlog returns the pending proposals of one kind or, for "", of all.
func (q reviewQueue) backlog(ctx context.Context, kind string) (insight.Backlog, error) {
	return insight.Pending(ctx, q.store, q.options, only[route.Kind](kind)...)
}

// only returns a filter's list for a flag's value: nil, which stands for all, if it was not given.
func only[T ~string](value string) []T {
	if value == "" {
		return nil
	}
	return []T{T(value)}
}

func kindFlag(cmd *cobra.Command, usage string) *choice {
	kind := &choice{allowed: []string{"quarantine", "repair", "baseline", "release"}}
	cmd.Flags().Var(kind, "kind", usage+": "+strings.Join(kind.allowed, ", "))
	return kind
}

// findGroups returns the groups that have those handles.
func (q reviewQueue) findGroups(ctx context.Context, handles ...string) (insight.Backlog, error) {
	backlog, err := q.backlog(ctx, "")
	if err != nil {
		return nil, err
	}
	var groups insight.Backlog
	for _, handle := range handles {
		group, err := backlog.Group(handle)
		if err != nil {
			return nil, fmt.Errorf("%w with 'flakewarden review list', which gives the present handles", err)
		}
		groups = append(groups, group)
	}
	return groups, nil
}

// queueFlags is storeFlags for a command that covers every project by default.
func queueFlags(cmd *cobra.Command) {
	storeFlags(cmd)
	cmd.Flags().Lookup("project").Usage = "only the project of this `NAME` (default: all)"
}

// onQueue makes cmd open the store and call run.
func (a *app) onQueue(
	cmd *cobra.Command, run func(ctx context.Context, q reviewQueue, args []string) error,
) *cobra.Command {
	queueFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.withHistory(cmd, func(e *flakewarden.Engine) error {
			return run(cmd.Context(), reviewQueue{e.Queue(), a.repo.Projects(), e.Store(), a.repo.InsightOptions()}, args)
		})
	}
	return cmd
}

// find resolves every ID before any is acted on, so that a typing error changes nothing.
func (q reviewQueue) find(ctx context.Context, ids ...string) ([]route.Proposal, error) {
	var found []route.Proposal
	for _, id := range ids {
		p, err := q.Get(ctx, id)
		switch {
		case errors.Is(err, evidence.ErrNotFound):
			return nil, fmt.Errorf("%w; 'flakewarden review list' shows the ids in this store", err)
		case err != nil:
			return nil, err
		case q.projects != nil && !slices.Contains(q.projects, p.Project):
			return nil, fmt.Errorf("proposal %s belongs to the project %q, not %q", p.ID, p.Project, q.projects[0])
		}
		if !slices.ContainsFunc(found, func(f route.Proposal) bool { return f.ID == p.ID }) {
			found = append(found, p)
		}
	}
	return found, nil
}

// reviewStep is a person's step in the life of a proposal.
type reviewStep func(q *route.Queue, ctx context.Context, p route.Proposal, by, why string) (route.Proposal, error)

func (a *app) reviewStepCommand(verb, short string, step reviewStep) *cobra.Command {
	cmd := &cobra.Command{Use: verb + " ID... --by NAME", Short: short, Args: cobra.MinimumNArgs(1)}
	format, by, why := formatFlag(cmd), byFlag(cmd), whyFlag(cmd)
	return a.onQueue(cmd, func(ctx context.Context, q reviewQueue, args []string) error {
		proposals, err := q.find(ctx, args...)
		if err != nil {
			return err
		}
		var done []route.Proposal
		var refusals []error
		for _, p := range proposals {
			if p, err = step(q.Queue, ctx, p, *by, *why); err != nil {
				refusals = append(refusals, err)
				continue
			}
			done = append(done, p)
		}
		return errors.Join(a.writeOutcomes(*format, done), errors.Join(refusals...))
	})
}

func byFlag(cmd *cobra.Command) *string {
	by := cmd.Flags().String("by", "", "your `NAME`, for the audit trail (required)")
	_ = cmd.MarkFlagRequired("by")
	return by
}

func whyFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("why", "", "the reason, as `TEXT` for the audit trail")
}

// withoutContent leaves out a new file, which may be megabytes of image.
func withoutContent(p route.Proposal) route.Proposal {
	if p.Change != nil {
		p.Change = &route.Change{Path: p.Change.Path, Before: p.Change.Before, Diff: p.Change.Diff}
	}
	return p
}

func (a *app) writeOutcomes(format string, proposals []route.Proposal) error {
	if format == "json" {
		light := []route.Proposal{}
		for _, p := range proposals {
			light = append(light, withoutContent(p))
		}
		return a.writeJSON(light)
	}
	for _, p := range proposals {
		fmt.Fprintln(a.stdout, outcome(p))
	}
	return nil
}

func (a *app) reviewApplyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "apply [ID...]", Short: "Write approved repairs and baselines to the work tree",
		Long: `Writes the named repairs and baselines, or all that are approved, to the work tree.
It commits nothing, and refuses a file that has changed since the draft.

Name one that was applied and then discarded, as by git reset, to write it again.`,
	}
	format := formatFlag(cmd)
	by := cmd.Flags().String("by", "", "your `NAME`, for the audit trail (default: your login)")
	return a.onQueue(cmd, func(ctx context.Context, q reviewQueue, args []string) error {
		proposals, err := q.find(ctx, args...)
		if len(args) == 0 {
			proposals, err = q.List(ctx, route.Filter{
				Projects: q.projects, Kinds: []route.Kind{route.KindRepair, route.KindBaseline},
				States: []route.State{route.Approved},
			})
		}
		if err != nil {
			return err
		}
		if len(proposals) == 0 {
			a.notef("no approved repair or baseline is waiting; to write a discarded one again, give its ID")
		}
		applied, err := q.Apply(ctx, a.repo.Root(ctx), cmp.Or(*by, login()), proposals...)
		return errors.Join(a.writeOutcomes(*format, applied), err)
	})
}

func login() string {
	if u, err := user.Current(); err == nil && u.Username != "" {
		return u.Username
	}
	return "unknown"
}

func (a *app) reviewLogCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "log [ID]", Short: "Show the audit trail: who did what, when and why", Args: cobra.MaximumNArgs(1),
	}
	format := formatFlag(cmd)
	return a.onQueue(cmd, func(ctx context.Context, q reviewQueue, args []string) error {
		found, err := q.find(ctx, args...)
		if err != nil {
			return err
		}
		var events []route.Event
		if len(found) == 0 {
			events, err = q.Audit(ctx, q.projects)
		} else {
			events, err = q.Trail(ctx, found[0])
		}
		if err != nil {
			return err
		}
		if *format == "json" {
			return a.writeJSON(append([]route.Event{}, events...))
		}
		return writeEvents(a.stdout, events)
	})
}
