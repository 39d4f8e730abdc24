package web

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

// shown is a stored proposal, with the digest that the visitor's page had for it.
type shown struct {
	route.Proposal
	seen string
}

// pickValue returns the value of a tick box that stands for the proposals, exactly as they are.
func pickValue(proposals ...insight.Proposal) string {
	words := make([]string, len(proposals))
	for i, p := range proposals {
		words[i] = p.ID + ":" + p.Digest
	}
	return strings.Join(words, " ")
}

// picked returns the proposals of the ticked boxes, without repeats.
func (d *Dashboard) picked(r *request) ([]shown, error) {
	words := strings.Fields(strings.Join(r.PostForm["pick"], " "))
	if len(words) == 0 {
		return nil, refuse(http.StatusBadRequest, "Nothing was selected. Tick the proposals to decide.")
	}
	stored, err := d.engine.Queue().List(r.Context(), route.Filter{Projects: d.options.Projects})
	if err != nil {
		return nil, err
	}
	byID := map[string]route.Proposal{}
	for _, p := range stored {
		byID[p.ID] = p
	}
	slices.Sort(words)
	var picked []shown
	for _, word := range slices.Compact(words) {
		id, digest, _ := strings.Cut(word, ":")
		p, found := byID[id]
		if !found {
			return nil, evidence.ErrNotFound
		}
		picked = append(picked, shown{p, digest})
	}
	return picked, nil
}

// named returns the one proposal that a form is about.
func (d *Dashboard) named(r *request) (shown, error) {
	p, err := d.findProposal(r.Context(), r.PostForm.Get("project"), r.PostForm.Get("id"))
	return shown{p, r.PostForm.Get("digest")}, err
}

// decide approves or rejects one proposal, or all that were ticked in the queue.
func (d *Dashboard) decide(r *request, back *address) error {
	if r.PostForm.Get("form") != "queue" {
		p, err := d.named(r)
		if err != nil {
			return err
		}
		return d.decideAll(r, p)
	}
	picked, err := d.picked(r)
	if err != nil {
		return err
	}
	back.query.Set("done", r.PostForm.Get("state"))
	back.query.Set("count", strconv.Itoa(len(picked)))
	return d.decideAll(r, picked...)
}

func (d *Dashboard) decideAll(r *request, all ...shown) error {
	decision := route.Decision{State: route.State(r.PostForm.Get("state")), By: r.visitor.Name, Why: r.PostForm.Get("why")}
	var open []route.Proposal
	for _, p := range all {
		if !p.answered(decision) {
			p.Digest = p.seen
			open = append(open, p.Proposal)
		}
	}
	_, err := d.engine.Queue().DecideAll(r.Context(), open, decision)
	if errors.Is(err, route.ErrState) || errors.Is(err, route.ErrStale) {
		return d.overtaken(r.Context(), open)
	}
	return err
}

// answered reports whether that very decision was made before, and stands.
func (p shown) answered(d route.Decision) bool {
	stands := p.State == p.Decision.State || p.State == route.Applied
	return stands && p.Decision.State == d.State && p.Decision.By == d.By && p.Decision.Digest == p.seen
}

// overtaken returns the conflict that tells which of the proposals are no longer pending as they were seen.
func (d *Dashboard) overtaken(ctx context.Context, seen []route.Proposal) error {
	var changes []change
	for _, p := range seen {
		last, err := d.lastEvent(ctx, p)
		if err != nil {
			return err
		}
		if last.State != route.Pending || last.Digest != p.Digest {
			changes = append(changes, changeOf(last))
		}
	}
	return conflict(changes...)
}

// lastEvent returns the step by which a stored proposal came to be as it is.
func (d *Dashboard) lastEvent(ctx context.Context, p route.Proposal) (route.Event, error) {
	trail, err := d.engine.Queue().Trail(ctx, p)
	if err != nil || len(trail) == 0 {
		return route.Event{Proposal: p.ID, Project: p.Project, Kind: p.Kind, Test: p.Test, State: p.State}, err
	}
	return trail[len(trail)-1], nil
}

func (d *Dashboard) withdraw(r *request, _ *address) error {
	return d.step(r, d.engine.Queue().Withdraw, route.Withdrawn)
}

func (d *Dashboard) reopen(r *request, _ *address) error {
	return d.step(r, d.engine.Queue().Reopen, route.Pending)
}

// step moves the form's proposal to another state, if it is still the one that was shown.
func (d *Dashboard) step(
	r *request, move func(ctx context.Context, p route.Proposal, by, why string) (route.Proposal, error), to route.State,
) error {
	p, err := d.named(r)
	if err != nil {
		return err
	}
	if p.Digest == p.seen {
		_, err := move(r.Context(), p.Proposal, r.visitor.Name, r.PostForm.Get("why"))
		if !errors.Is(err, route.ErrState) {
			return err
		}
	}
	last, err := d.lastEvent(r.Context(), p.Proposal)
	if err != nil || last.State == to && last.By == r.visitor.Name {
		return err
	}
	return conflict(changeOf(last))
}
