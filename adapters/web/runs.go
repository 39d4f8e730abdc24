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
	filter := insight.RunFilter{Only: insight.Kind(r.query.Get("only")), Offset: asked.offset(), Limit: asked.PerPage}
	if matches := search(r.query); r.query.Get("q") != "" {
		filter.Match = func(run insight.Run) bool { return matches(run.ID, run.Commit, run.Branch, run.Author, run.Project) }
	}
	runs, total, err := insight.Runs(r.Context(), d.engine.Store(), options, filter)
	page := asked.within(r, total)
	if err == nil && page.Page != asked.Page {
		filter.Offset = page.offset()
		runs, _, err = insight.Runs(r.Context(), d.engine.Store(), options, filter)
	}
	return paged[insight.Run]{runs, page}, err
}
