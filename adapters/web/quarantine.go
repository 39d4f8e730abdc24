package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/route"
)

// quarantineData is one quarantine, from the store or the file, whether or not it still holds.
type quarantineData struct {
	ID      string `json:"id"`
	Project string `json:"project,omitempty"`
	evidence.Test
	InForce bool `json:"in_force"`
	// Terms are those in force or, if it has lapsed, those that it had. Digest covers them.
	Terms  *insight.Quarantine `json:"terms,omitempty"`
	Digest string              `json:"digest,omitempty"`
	Trail  []route.Event       `json:"trail"`

	// Proposal is the store's. An entry of the file may have none.
	Proposal *route.Proposal `json:"-"`
	// List is the address of the list that the visitor came from.
	List string `json:"-"`
}

func (d *Dashboard) quarantine(r *request) (any, error) {
	data, err := d.findQuarantine(r.Context(), r.query.Get("project"), r.query.Get("id"), filedLife)
	data.List = href("./quarantines", "project", r.query.Get("project"))
	if list, ok := d.ownAddress(r.query.Get("list")); ok {
		data.List = list.String()
	}
	return data, err
}

// findQuarantine answers for any ID, since an entry that left the file may leave no trace but verdicts that name it.
func (d *Dashboard) findQuarantine(
	ctx context.Context, project, id string, life time.Duration,
) (quarantineData, error) {
	project, err := d.project(project)
	if err != nil {
		return quarantineData{}, err
	} else if id == "" {
		return quarantineData{}, evidence.ErrNotFound
	}
	data, queue := quarantineData{ID: id, Project: project}, d.engine.Queue()
	switch p, err := queue.GetIn(ctx, project, id); {
	case err == nil && p.Kind != route.KindQuarantine:
		return data, evidence.ErrNotFound
	case err == nil:
		data.Proposal = &p
	case !errors.Is(err, evidence.ErrNotFound):
		return data, err
	}
	trail, err := queue.Trail(ctx, route.Proposal{Project: project, ID: id})
	if err != nil {
		return data, err
	}
	if data.Trail = append([]route.Event{}, trail...); len(trail) > 0 {
		data.Test = trail[0].Test
	}
	return data, d.addTerms(ctx, &data, life)
}

func (d *Dashboard) addTerms(ctx context.Context, data *quarantineData, life time.Duration) error {
	projects := []string{data.Project}
	all, err := d.inForce(ctx, projects, life)
	if err != nil {
		return err
	}
	isIt := func(q insight.Quarantine) bool { return q.ID == data.ID }
	data.InForce = slices.ContainsFunc(all, isIt)
	if !data.InForce && data.Proposal != nil && data.Proposal.State == route.Expired {
		lapsed, err := d.engine.Queue().Lapsed(ctx, projects)
		if err != nil {
			return err
		}
		for _, q := range lapsed {
			all = append(all, insight.Quarantine{ID: q.ID(), Quarantine: q, Source: "store"})
		}
	}
	if i := slices.IndexFunc(all, isIt); i >= 0 {
		data.Terms, data.Test, data.Digest = &all[i], all[i].Test, termsDigest(all[i].Quarantine)
	}
	return nil
}

// termsDigest covers what an extension would approve, and the approval that it would replace.
// A recovery that renews the quarantine meanwhile leaves it as it is.
func termsDigest(q route.Quarantine) string {
	terms, _ := json.Marshal(q.Proposal()) // It was read from JSON or YAML, and checked.
	return record.Digest(string(terms), q.ApprovedBy, q.ApprovedAt.UTC().Format(time.RFC3339Nano))
}

// Latest returns the trail's last step, or nil.
func (q quarantineData) Latest() *route.Event {
	if len(q.Trail) == 0 {
		return nil
	}
	return &q.Trail[len(q.Trail)-1]
}

func (d *Dashboard) extend(r *request, _ *address) error {
	days, err := strconv.Atoi(cmp.Or(r.PostForm.Get("term"), "0"))
	if err != nil {
		const noNumber = "The term must be a number of days up to %d, or empty to keep the terms."
		return refuse(http.StatusBadRequest, fmt.Sprintf(noNumber, route.MaxDays))
	}
	q, err := d.findQuarantine(r.Context(), r.PostForm.Get("project"), r.PostForm.Get("id"), 0)
	if err != nil {
		return err
	}
	by, why := r.visitor.Name, r.PostForm.Get("why")
	asShown := q.Terms != nil && q.Digest == r.PostForm.Get("digest")
	// A second click sends the old page's form, or lands on the new page's empty one.
	if q.justExtended(by, days, d.options.Now()) && (!asShown || why == "") {
		return nil
	} else if !asShown {
		return q.conflict()
	}
	_, err = d.engine.Queue().Extend(r.Context(), q.Terms.Quarantine, days, by, why)
	return err
}

// justExtended reports whether a first click has done what a second one asks.
func (q quarantineData) justExtended(by string, days int, now time.Time) bool {
	if !q.InForce {
		return false
	}
	sameTerm := days == 0 || days == q.Terms.Proposal().Days
	return sameTerm && q.Terms.ApprovedBy == by && now.Sub(q.Terms.ApprovedAt) < time.Minute
}

func (d *Dashboard) end(r *request, _ *address) error {
	q, err := d.findQuarantine(r.Context(), r.PostForm.Get("project"), r.PostForm.Get("id"), 0)
	switch last := q.Latest(); {
	case err != nil:
		return err
	case q.InForce && q.Digest == r.PostForm.Get("digest"):
		return d.engine.Queue().End(r.Context(), q.Terms.Quarantine, r.visitor.Name, r.PostForm.Get("why"))
	case !q.InForce && last != nil && last.State == route.Withdrawn && last.By == r.visitor.Name:
		return nil
	}
	return q.conflict()
}

// conflict says what has become of a quarantine that is not as it was shown.
func (q quarantineData) conflict() error {
	c := change{Project: q.Project, Test: q.Test, What: "The quarantine is no longer in the file"}
	if last := q.Latest(); q.InForce {
		c.What = "The quarantine now has other terms, approved"
		c.By, c.At, c.Why = q.Terms.ApprovedBy, q.Terms.ApprovedAt, q.Terms.Why
	} else if last != nil {
		c = changeOf(*last)
	}
	c.Link = quarantineHref(q.Project, q.ID)
	return conflict(c)
}
