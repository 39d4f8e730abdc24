package web

import (
	"context"
	"errors"
	"mime"
	"net/http"
	"path"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

type proposalData struct {
	insight.Proposal
	Trail []route.Event `json:"trail"`

	// List is the address of the list that the visitor came from, or else of the queue.
	List string `json:"-"`
	// Following is the next pending proposal of that list, if there is one.
	Following *insight.Proposal `json:"-"`
	// Self is this page's address, which remembers Following.
	Self string `json:"-"`
}

func (d *Dashboard) proposal(r *request) (any, error) {
	p, err := d.findProposal(r.Context(), r.query.Get("project"), r.query.Get("id"))
	if err != nil {
		return nil, err
	}
	data := proposalData{List: href("./proposals", "project", r.query.Get("project")), Self: r.here()}
	if data.Proposal, err = insight.Measure(r.Context(), d.engine.Store(), p, d.asking(nil)); err != nil {
		return nil, err
	}
	if data.Trail, err = d.engine.Queue().Trail(r.Context(), p); err != nil {
		return nil, err
	}
	list, ok := d.ownAddress(r.query.Get("list"))
	if !ok {
		return data, nil
	}
	data.List = list.String()
	if data.Following, err = d.following(r.Context(), list.query, p, r.query.Get("next")); data.Following != nil {
		data.Self = r.with("next", data.Following.ID)
	}
	return data, err
}

// findProposal takes the project as a hint, which saves reading the whole queue.
func (d *Dashboard) findProposal(ctx context.Context, project, id string) (route.Proposal, error) {
	p, err := d.engine.Queue().GetIn(ctx, project, id)
	if errors.Is(err, evidence.ErrNotFound) {
		p, err = d.engine.Queue().Get(ctx, id)
	}
	if errors.Is(err, route.ErrAmbiguous) || err == nil && !d.shows(p.Project) {
		return route.Proposal{}, evidence.ErrNotFound
	}
	return p, err
}

// Latest returns the step by which the proposal came to its state, or nil if the trail lacks it.
func (p proposalData) Latest() *route.Event {
	steps := keep(p.Trail, func(e route.Event) bool { return e.State == p.State })
	if len(steps) == 0 {
		return nil
	}
	return &steps[len(steps)-1]
}

// patch sends a repair's diff or a baseline's new file as a download, never as something for the browser to show.
func (d *Dashboard) patch(w http.ResponseWriter, r *request) error {
	p, err := d.findProposal(r.Context(), r.query.Get("project"), r.query.Get("id"))
	if err != nil {
		return err
	} else if p.Change == nil {
		return refuse(http.StatusNotFound, "That proposal changes no file. Only repairs and baselines do.")
	}
	if seen := r.query.Get("digest"); seen != "" && seen != p.Digest {
		last, err := d.lastEvent(r.Context(), p)
		if err != nil {
			return err
		}
		const other = "The proposal now has another change than the page showed. Open it again."
		return refusal{Status: http.StatusConflict, Message: other, Changes: []change{changeOf(last)}}
	}
	name, content := p.ID+".patch", []byte(p.Change.Diff)
	if p.Change.Diff == "" {
		name, content = path.Base(p.Change.Path), p.Change.Content
	}
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	send(w, http.StatusOK, "application/octet-stream", content)
	return nil
}
