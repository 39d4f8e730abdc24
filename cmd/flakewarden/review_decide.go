package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/route"
)

// minDigest is how much of a digest pins a proposal's content.
const minDigest = 16

func (a *app) reviewDecideCommand(verb, short string, state route.State) *cobra.Command {
	cmd := &cobra.Command{
		Use: verb + " ID... --by NAME", Short: short,
		Long: short + `.

Name them by their IDs, or with --group or --all as 'review list' shows. They are decided
in one write, each with its own audit entry. If one is refused, none is decided.`,
	}
	format, by, why := formatFlag(cmd), byFlag(cmd), whyFlag(cmd)
	var s selection
	s.addFlags(cmd)
	return a.onQueue(cmd, func(ctx context.Context, q reviewQueue, ids []string) error {
		proposals, err := s.resolve(ctx, q, ids)
		if err != nil {
			return err
		}
		decided, err := q.DecideAll(ctx, proposals, route.Decision{State: state, By: *by, Why: *why})
		if len(proposals) > 1 && (errors.Is(err, route.ErrState) || errors.Is(err, route.ErrStale)) {
			return fmt.Errorf("%w\nnone of the %d was decided; 'flakewarden review list' shows them as they are now",
				err, len(proposals))
		} else if err != nil {
			return err
		}
		return a.writeOutcomes(*format, decided)
	})
}

// selection is the flags that say which proposals a person means, and what they saw of them.
type selection struct {
	groups, digests []string
	all             bool
	kind            *choice
}

func (s *selection) addFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringSliceVar(&s.groups, "group", nil, "every proposal of the group with this `HANDLE`; repeatable")
	f.BoolVar(&s.all, "all", false, "every pending proposal; it needs the --digest that 'review list' gave")
	f.StringSliceVar(&s.digests, "digest", nil,
		"refuse unless the proposal still has this `DIGEST`, as 'review show' gave it; give one for each ID")
	s.kind = kindFlag(cmd, "with --all, only those of this `KIND`")
	cmd.MarkFlagsMutuallyExclusive("group", "all")
	cmd.MarkFlagsMutuallyExclusive("group", "digest")
	cmd.Args = func(cmd *cobra.Command, ids []string) error {
		if s.all || len(s.groups) > 0 {
			return cobra.ExactArgs(0)(cmd, ids)
		}
		return cobra.MinimumNArgs(1)(cmd, ids)
	}
	cmd.PreRunE = func(_ *cobra.Command, ids []string) error {
		short := slices.ContainsFunc(s.digests, func(digest string) bool { return len(digest) < minDigest })
		switch {
		case s.all && len(s.digests) != 1:
			return errors.New("--all decides only what you have seen: add the --digest from the end of 'review list'")
		case !s.all && s.kind.value != "":
			return errors.New("--kind narrows --all; leave it out, or add --all")
		case !s.all && f.Changed("digest") && (short || len(s.digests) != len(ids)):
			return fmt.Errorf("give one --digest for each ID, with at least its first %d characters", minDigest)
		}
		return nil
	}
}

// resolve returns the proposals, each with the digest that the decision is to bind to.
func (s *selection) resolve(ctx context.Context, q reviewQueue, ids []string) ([]route.Proposal, error) {
	switch {
	case len(s.groups) > 0:
		groups, err := q.findGroups(ctx, s.groups...)
		return groups.Proposals(), err
	case s.all:
		pending, err := q.List(ctx, route.Filter{
			Projects: q.projects, Kinds: only[route.Kind](s.kind.value), States: []route.State{route.Pending},
		})
		if err == nil && !strings.EqualFold(insight.Handle(pending), s.digests[0]) {
			const moved = "a proposal has joined, changed or been decided, or the list had another --project or --kind: " +
				"%w with 'flakewarden review list', which gives the present digest"
			return nil, fmt.Errorf(moved, route.ErrStale)
		}
		return pending, err
	}
	proposals, err := q.find(ctx, ids...)
	for i, p := range proposals {
		fits := func(digest string) bool { return strings.HasPrefix(p.Digest, strings.ToLower(digest)) }
		if len(s.digests) > 0 && !slices.ContainsFunc(s.digests, fits) {
			proposals[i].Digest = "" // The queue refuses it, and tells a change from another's decision.
		}
	}
	return proposals, err
}
