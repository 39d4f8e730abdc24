package web

import (
	"errors"
	"net/http"

	"github.com/flakewarden/flakewarden/evidence"
)

// refusal is an error that a visitor may be shown.
type refusal struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
	// Changes say what happened while the visitor was looking, if that is the cause.
	Changes []change `json:"-"`
	// Back is the page of the form that was refused.
	Back string `json:"-"`
}

func (r refusal) Error() string { return r.Message }

// Title names the status.
func (r refusal) Title() string {
	if r.Status == http.StatusConflict {
		return "It changed while you were looking"
	}
	return http.StatusText(r.Status)
}

func refuse(status int, message string) error { return refusal{Status: status, Message: message} }

// refusalOf returns what a visitor may know of an error, and logs the rest.
func (d *Dashboard) refusalOf(r *request, err error) refusal {
	if shown, ok := errors.AsType[refusal](err); ok {
		return shown
	}
	if errors.Is(err, evidence.ErrNotFound) {
		const unknown = "History has no record of that. It may have been pruned, or belong to another project."
		return refusal{Status: http.StatusNotFound, Message: unknown}
	}
	if r.Context().Err() == nil {
		d.options.Logger.ErrorContext(r.Context(), "a dashboard request failed", "path", r.path, "error", err)
	}
	const failed = "The dashboard could not answer. The server's log says why."
	return refusal{Status: http.StatusInternalServerError, Message: failed}
}

func (d *Dashboard) fail(w http.ResponseWriter, r *request, err error) {
	shown := d.refusalOf(r, err)
	if r.PostForm.Has("back") || r.PostForm.Has("id") {
		shown.Back = d.backWithDraft(r).String()
	}
	switch {
	case r.isAPI() || r.path == "metrics":
		err = sendJSON(w, shown.Status, shown)
	case shown.Status == http.StatusUnauthorized && len(d.options.Tokens) > 0:
		err = d.askToSignIn(w, r)
	default:
		err = d.render(w, r, shown.Status, "error", shown)
	}
	if err != nil {
		http.Error(w, shown.Message, shown.Status)
	}
}
