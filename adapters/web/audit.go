package web

import (
	"slices"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

// auditEntry is a step of a proposal, or a person's word on a verdict. Only the latter has a Run and a Label.
type auditEntry struct {
	route.Event
	Run   string         `json:"run,omitempty"`
	Label evidence.Label `json:"label,omitempty"`
}

func (d *Dashboard) audit(r *request) (any, error) {
	projects, err := d.scope(r)
	if err != nil {
		return nil, err
	}
	events, err := d.engine.Queue().Audit(r.Context(), projects)
	if err != nil {
		return nil, err
	}
	confirmations, err := insight.Confirmations(r.Context(), d.engine.Store(), projects)
	if err != nil {
		return nil, err
	}
	var entries []auditEntry
	for _, c := range confirmations {
		event := route.Event{
			At: c.Time, Project: c.Project, Kind: "verdict", Test: c.Test, State: "confirmed", By: c.By, Why: c.Note,
		}
		entries = append(entries, auditEntry{event, c.Run, c.Label})
	}
	for _, e := range events {
		entries = append(entries, auditEntry{Event: e})
	}
	slices.SortStableFunc(entries, func(a, b auditEntry) int { return a.At.Compare(b.At) })
	slices.Reverse(entries)
	matches := search(r.query)
	return paginate(r, keep(entries, func(e auditEntry) bool {
		return matches(e.Proposal, e.String(), e.By, e.Why, string(e.State), string(e.Kind), e.Project, words(e.Label))
	}))
}
