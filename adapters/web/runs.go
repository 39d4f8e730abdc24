package web

import (
	"github.com/flakewarden/flakewarden/adapters/insight"
)

func (d *Dashboard) runs(r *request) (any, error) {
	options, err := d.window(r)
	if err != nil {
		return nil, err
	}
	asked, err := askedPage(r)
	if err != nil {
		return nil, err
	}
	filter := insight.RunFilter{
		Only: insight.Kind(r.query.Get("only")), Search: r.query.Get("q"), Offset: asked.offset(), Limit: asked.PerPage,
	}
	runs, total, err := insight.Runs(r.Context(), d.engine.Store(), options, filter)
	page := asked.within(r, total)
	if err == nil && page.Page != asked.Page {
		filter.Offset = page.offset()
		runs, _, err = insight.Runs(r.Context(), d.engine.Store(), options, filter)
	}
	return paged[insight.Run]{runs, page}, err
}
