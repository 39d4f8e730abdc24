package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"
	"unicode/utf8"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/route"
)

// An action does what a form asks, under the visitor's name and never under one from the
// form. It may add to the address that the visitor is sent back to. A form that is sent
// twice, as by a double click, is done once and succeeds both times.
type action func(r *request, back *address) error

const (
	maxReason     = 500
	actionTimeout = time.Minute
)

func (d *Dashboard) act(do action) func(http.ResponseWriter, *request) error {
	return func(w http.ResponseWriter, r *request) error {
		switch {
		case r.visitor.Name == "":
			return d.errUnidentified()
		case !r.visitor.MayDecide:
			return refuse(http.StatusForbidden, "Your token can only read. Sign in with one that may decide.")
		case utf8.RuneCountInString(r.PostForm.Get("why")) > 4*maxReason: // Browsers count line ends in their own ways.
			return refuse(http.StatusBadRequest, fmt.Sprintf("The reason is too long. Keep it to %d characters.", maxReason))
		}
		// A second click makes the browser drop the first request, which must not stop halfway.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), actionTimeout)
		defer cancel()
		detached := *r
		detached.Request = r.WithContext(ctx)
		back := d.back(r)
		d.acting.Lock()
		defer d.acting.Unlock()
		if err := do(&detached, &back); errors.Is(err, route.ErrInvalidDecision) {
			return refuse(http.StatusBadRequest, "Nothing was done: "+err.Error()+".")
		} else if err != nil {
			return err
		}
		redirect(w, back.String())
		return nil
	}
}

// back returns the page that the request's form was on. For one that does not say, it is its proposal's.
func (d *Dashboard) back(r *request) address {
	back, ok := d.ownAddress(r.PostForm.Get("back"))
	if id := r.PostForm.Get("id"); !ok && id != "" {
		return address{page: "proposal", query: url.Values{"id": {id}}}
	}
	return back
}

// draftFields are those that a person fills in, and "form", which says which of a page's forms they are in.
func draftFields() []string { return []string{"form", "why", "term", "label"} }

// backWithDraft is back for a form that was not carried out, so that the page can fill it in again.
func (d *Dashboard) backWithDraft(r *request) address {
	const mostPicks = 200 // Servers and proxies limit an address's length.
	back := d.back(r)
	for _, name := range draftFields() {
		// Addresses end up in logs.
		back.query.Set(name, text.Head(redact.Secrets(r.PostForm.Get(name)), 4*maxReason))
	}
	if back.query.Get("form") == "" && back.query.Get("why") != "" {
		back.query.Set("form", "decision")
	}
	picks := r.PostForm["pick"]
	for _, pick := range picks[:min(len(picks), mostPicks)] {
		back.query.Add("picked", pickName(pick))
	}
	return back
}

// pickName is a short name for the value of a tick box.
func pickName(value string) string { return record.Digest(value)[:10] }

// change is something that happened to what a form was about, after the visitor had been shown it.
type change struct {
	Project string
	evidence.Test
	// What is as in "The quarantine was approved". By and At are zero if they are unknown.
	What, By, Why string
	At            time.Time
	// Link leads to it as it is now.
	Link string
}

func conflict(changes ...change) error {
	return refusal{Status: http.StatusConflict, Message: "Nothing of what you sent was done.", Changes: changes}
}

// changeOf tells of an event of the audit trail.
func changeOf(e route.Event) change {
	what := string(e.State)
	if e.State == route.Pending {
		what = "proposed anew"
	}
	return change{
		Project: e.Project, Test: e.Test, What: fmt.Sprintf("The %s was %s", e.Kind, what),
		By: e.By, Why: e.Why, At: e.At, Link: eventHref(e),
	}
}
