package checkout

import (
	"context"

	"github.com/flakewarden/flakewarden/adapters/insight"
)

// InsightOptions returns the projects, the main branch and the owners, for asking
// package insight about an engine that is open.
func (c *Checkout) InsightOptions() insight.Options {
	return insight.Options{Projects: c.Projects(), MainBranch: c.settings.MainBranch, Owners: c.owners()}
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
