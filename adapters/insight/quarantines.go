package insight

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/flakewarden/flakewarden/route"
)

// Quarantine is one that is in force.
type Quarantine struct {
	ID string `json:"id"`
	route.Quarantine
	// Source is "store", "file" or "both". Of two copies, the one that expires later is given.
	Source string `json:"source"`
	// Lapsing is set if it has no more than a week left.
	Lapsing bool `json:"lapsing,omitempty"`
}

// Quarantines returns those in force, the first to expire first, and never nil. They
// are those that the queue has approved in the projects, or in all for nil, and those
// of filed, in whatever project, that are live and that the queue has not ended.
func Quarantines(
	ctx context.Context, queue *route.Queue, projects []string, filed []route.Quarantine,
) ([]Quarantine, error) {
	approved, filed, err := queue.InForce(ctx, projects, filed)
	if err != nil {
		return nil, err
	}
	byID := map[string]Quarantine{}
	add := func(q route.Quarantine, source string) {
		entry, seen := byID[q.ID()]
		if q.Expires.After(entry.Expires) {
			entry.Quarantine = q
		}
		if seen && entry.Source != source {
			source = "both"
		}
		entry.ID, entry.Source, entry.Lapsing = q.ID(), source, entry.LapsesSoon(queue.Now())
		byID[q.ID()] = entry
	}
	for _, q := range filed {
		add(q, "file")
	}
	for _, q := range approved {
		add(q, "store")
	}
	all := slices.AppendSeq([]Quarantine{}, maps.Values(byID))
	slices.SortFunc(all, func(a, b Quarantine) int {
		return cmp.Or(a.Expires.Compare(b.Expires), cmp.Compare(a.ID, b.ID))
	})
	return all, nil
}
