package web

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

func (d *Dashboard) listProposals(r *request) ([]route.Proposal, error) {
	projects, err := d.scope(r)
	if err != nil {
		return nil, err
	}
	return d.engine.Queue().List(r.Context(), route.Filter{Projects: projects})
}

func searchProposals(r *request, all []route.Proposal) (any, error) {
	matches := r.search()
	return paginate(r, keep(all, func(p route.Proposal) bool {
		return matches(p.ID, p.String(), p.Message, p.Owner, string(p.Kind), p.Project)
	}))
}

// proposals lists the pending ones, unless another state or "all" is asked for.
func (d *Dashboard) proposals(r *request) (any, error) {
	all, err := d.listProposals(r)
	if err != nil {
		return nil, err
	}
	switch state := route.State(r.query.Get("state")); state {
	case "all":
	case "":
		all = keep(all, isPending)
	default:
		all = keep(all, func(p route.Proposal) bool { return p.State == state })
	}
	return searchProposals(r, all)
}

func (d *Dashboard) quarantines(r *request) (any, error) {
	projects, err := d.scope(r)
	if err != nil {
		return nil, err
	}
	live, err := d.engine.Queue().Quarantined(r.Context(), projects)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(live, func(a, b route.Proposal) int { return a.Expires.Compare(b.Expires) })
	return searchProposals(r, live)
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
	slices.Reverse(events)
	matches := r.search()
	return paginate(r, keep(events, func(e route.Event) bool {
		return matches(e.Proposal, e.String(), e.By, e.Why, string(e.State), string(e.Kind), e.Project)
	}))
}

type proposalData struct {
	route.Proposal
	Trail []route.Event `json:"trail"`
}

func (d *Dashboard) proposal(r *request) (any, error) {
	p, err := d.findProposal(r, r.query.Get("id"))
	if err != nil {
		return nil, err
	}
	trail, err := d.engine.Queue().Trail(r.Context(), p)
	return proposalData{p, trail}, err
}

func (d *Dashboard) findProposal(r *request, id string) (route.Proposal, error) {
	p, err := d.engine.Queue().Get(r.Context(), id)
	if errors.Is(err, route.ErrAmbiguous) || err == nil && !d.shows(p.Project) {
		return route.Proposal{}, evidence.ErrNotFound
	}
	return p, err
}

// decide takes the name from the visitor's identity, and never from the form.
func (d *Dashboard) decide(w http.ResponseWriter, r *request) error {
	if r.visitor.Name == "" {
		return errUnidentified
	} else if !r.visitor.MayDecide {
		return refuse(http.StatusForbidden, "Your token can only read.")
	}
	form := r.PostForm
	p, err := d.findProposal(r, form.Get("id"))
	if err != nil {
		return err
	}
	decision := route.Decision{
		State:  route.State(form.Get("state")),
		By:     r.visitor.Name,
		Why:    form.Get("why"),
		Digest: form.Get("digest"),
	}
	switch _, err := d.engine.Queue().Decide(r.Context(), p, decision); {
	case errors.Is(err, route.ErrStale):
		return refuse(http.StatusConflict, "Nothing was decided: the proposal has changed since you saw it. Open it again.")
	case errors.Is(err, route.ErrState):
		why := strings.TrimPrefix(err.Error(), route.ErrState.Error()+": ")
		return refuse(http.StatusConflict, "Nothing was decided: "+why+".")
	case errors.Is(err, route.ErrInvalidDecision):
		return refuse(http.StatusBadRequest, "Nothing was decided: "+err.Error()+".")
	case err != nil:
		return err
	}
	redirect(w, href("./proposal", "id", p.ID))
	return nil
}
