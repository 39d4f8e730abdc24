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

func (a *app) repairAgent(cmd *cobra.Command, notes *sourceNotes, records evidence.Records) route.Drafter {
	return lazyDrafter(sync.OnceValue(func() *repair.Agent {
		options := repair.Options{Root: workTreeRoot(cmd.Context()), Findings: notes.describe}
		if a.model != nil && a.config.Model.Repairs {
			options.Model, options.Records = a.model.Complete, records
		}
		return repair.New(options)
	}))
}
