package web

import (
	"context"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/route"
)

// filedLife is how long pages reuse what git said of the quarantine file. Actions always ask it again.
const filedLife = time.Minute

// inForce returns the projects' quarantines as "quarantine list" does, by a reading of the file no older than life.
func (d *Dashboard) inForce(ctx context.Context, projects []string, life time.Duration) ([]insight.Quarantine, error) {
	filed, err := d.filed.get(d.options.Now(), life, func() ([]route.Quarantine, error) {
		if d.options.Filed == nil {
			return nil, nil
		}
		return d.options.Filed(ctx)
	})
	if err != nil {
		return nil, err
	}
	all, err := insight.Quarantines(ctx, d.engine.Queue(), projects, filed)
	return keep(all, func(q insight.Quarantine) bool {
		barred := d.options.NeverQuarantine != nil && d.options.NeverQuarantine(q.Test)
		return !barred && (projects == nil || slices.Contains(projects, q.Project))
	}), err
}

type quarantinesData struct {
	paged[listedQuarantine]
	// Ended are the proposals that a search found, whose quarantines are not in force.
	Ended []route.Proposal `json:"-"`
}

// listedQuarantine is a quarantine in force, in the shape of an approved proposal.
type listedQuarantine struct {
	route.Proposal
	Source  string `json:"source"`
	Lapsing bool   `json:"lapsing,omitempty"`
}

func (d *Dashboard) quarantines(r *request) (any, error) {
	projects, err := d.scope(r)
	if err != nil {
		return nil, err
	}
	listed, err := d.listQuarantines(r.Context(), projects)
	if err != nil {
		return nil, err
	}
	var data quarantinesData
	matches := search(r.query)
	found := keep(listed, func(q listedQuarantine) bool { return matches(searchedText(q.Proposal)...) })
	data.paged, err = paginate(r, found)
	if err != nil || len(found) > 0 || r.query.Get("q") == "" {
		return data, err
	}
	// A link or a search may be for one that has ended since.
	filter := route.Filter{Projects: projects, Kinds: []route.Kind{route.KindQuarantine}}
	all, err := d.engine.Queue().List(r.Context(), filter)
	ended := keep(all, func(p route.Proposal) bool { return matches(searchedText(p)...) })
	data.Ended = ended[:min(len(ended), defaultPerPage)]
	return data, err
}

func (d *Dashboard) listQuarantines(ctx context.Context, projects []string) ([]listedQuarantine, error) {
	inForce, err := d.inForce(ctx, projects, filedLife)
	if err != nil {
		return nil, err
	}
	approved, err := d.engine.Queue().Quarantined(ctx, projects)
	if err != nil {
		return nil, err
	}
	stored := map[string]route.Proposal{}
	for _, p := range approved {
		stored[p.ID] = p
	}
	var listed []listedQuarantine
	for _, q := range inForce {
		p, found := stored[q.ID]
		if !found {
			p = q.Proposal()
			p.State, p.Proposed, p.Evidence = route.Approved, q.ApprovedAt, []string{}
		}
		if q.Source != "store" { // The file's entry may be the later approval.
			p.Decision = route.Decision{
				State: route.Approved, By: q.ApprovedBy, At: q.ApprovedAt, Why: q.Why, Digest: p.Decision.Digest,
			}
		}
		p.Pattern, p.Expires = q.Pattern, q.Expires
		listed = append(listed, listedQuarantine{p, q.Source, q.Lapsing})
	}
	return listed, nil
}
