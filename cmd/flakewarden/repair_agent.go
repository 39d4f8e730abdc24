package main

import (
	"context"
	"sync"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
	"github.com/flakewarden/flakewarden/route/repair"
)

// lazyDrafter makes its agent on first use, so that a green run pays nothing for it.
type lazyDrafter func() *repair.Agent

func (agent lazyDrafter) Draft(ctx context.Context, c *evidence.Case, v evidence.Verdict) ([]route.Proposal, error) {
	return agent().Draft(ctx, c, v)
}

func (a *app) repairAgent(cmd *cobra.Command, notes *sourceNotes) route.Drafter {
	return lazyDrafter(sync.OnceValue(func() *repair.Agent {
		return repair.New(repair.Options{Root: workTreeRoot(cmd.Context()), Findings: notes.describe})
	}))
}
