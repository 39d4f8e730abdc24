package checkout

import (
	"context"

	"github.com/flakewarden/flakewarden/adapters/insight"
)

// InsightOptions returns the projects, the main branch and the owners, for asking
// package insight about an engine that is open.
func (c *Checkout) InsightOptions() insight.Options {
	return insight.Options{
		Projects: c.Projects(), MainBranch: c.settings.MainBranch, Owners: c.owners(), Now: c.options.Now,
	}
}

// noteUnsummed lets a summary fail no command: the next question does what could not be done.
func (c *Checkout) noteUnsummed(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		c.notef("the store's summaries were not brought up to date: %v", err)
	}
}

// Top returns the ranking that "flakewarden top" shows, owners included. A limit of zero keeps every flake.
func (c *Checkout) Top(ctx context.Context, limit int) (_ *insight.Ranking, err error) {
	e, err := c.OpenHistory(ctx)
	if err != nil {
		return nil, err
	}
	defer e.closeAfter(&err)
	options := c.InsightOptions()
	options.Limit = limit
	return insight.Top(ctx, e.Store(), options)
}

// Explain returns the story that "flakewarden explain" tells, of the one test that
// the name fits as [insight.FindOne] has it.
func (c *Checkout) Explain(ctx context.Context, name string) (_ *insight.Story, err error) {
	e, err := c.OpenHistory(ctx)
	if err != nil {
		return nil, err
	}
	defer e.closeAfter(&err)
	m, err := insight.FindOne(ctx, e.Store(), c.InsightOptions(), name)
	if err != nil {
		return nil, err
	}
	return insight.Explain(ctx, e.Store(), m.Project, m.Test, c.InsightOptions())
}
