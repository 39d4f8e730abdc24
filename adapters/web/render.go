package web

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
)

//go:embed templates assets
var files embed.FS

func parseTemplates() (map[string]*template.Template, error) {
	names, err := fs.Glob(files, "templates/pages/*.html")
	if err != nil {
		return nil, err
	}
	pages := map[string]*template.Template{}
	for _, name := range names {
		t, err := template.New("layout.html").Funcs(templateFuncs()).ParseFS(files, "templates/*.html", name)
		if err != nil {
			return nil, err
		}
		pages[strings.TrimSuffix(path.Base(name), ".html")] = t
	}
	return pages, nil
}

func asset(w http.ResponseWriter, r *request) error {
	content, err := files.ReadFile("assets/" + r.path)
	if err != nil {
		return err
	}
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", `"`+record.Digest(string(content))+`"`)
	http.ServeContent(w, r.Request, r.path, time.Time{}, bytes.NewReader(content))
	return nil
}

// A loader reads the data behind a page, which is also what the API gives.
type loader func(*request) (any, error)

func (d *Dashboard) page(name string, load loader) func(http.ResponseWriter, *request) error {
	return func(w http.ResponseWriter, r *request) error {
		data, err := load(r)
		if err != nil {
			return err
		}
		return d.render(w, r, http.StatusOK, name, data)
	}
}

func api(load loader) func(http.ResponseWriter, *request) error {
	return func(w http.ResponseWriter, r *request) error {
		data, err := load(r)
		if err != nil {
			return err
		}
		return sendJSON(w, http.StatusOK, data)
	}
}

// view is what a template is given.
type view struct {
	Data    any
	Page    string
	Visitor visitor
	// HasTokens is whether signing in can work.
	HasTokens bool
	// Root leads from the address that was asked for to the front page.
	Root string
	Now  time.Time
	r    *request
}

// Param returns a parameter of the request.
func (v view) Param(name string) string { return v.r.query.Get(name) }

// With returns this page's address with one parameter changed.
func (v view) With(name, value string) string { return v.r.with(name, value) }

// Here returns this page's address.
func (v view) Here() string { return link("./"+v.r.path, v.r.query) }

// To returns the address of another listing of the same project.
func (v view) To(page string) string { return href(v.Root+page, "project", v.Param("project")) }

func (d *Dashboard) render(w http.ResponseWriter, r *request, status int, name string, data any) error {
	v := view{
		Data: data, Page: name, Visitor: r.visitor, HasTokens: len(d.options.Tokens) > 0,
		Root: "./" + strings.Repeat("../", strings.Count(r.path, "/")), Now: d.options.Now(), r: r,
	}
	var page bytes.Buffer
	if err := d.templates[name].Execute(&page, v); err != nil {
		return err
	}
	send(w, status, "text/html; charset=utf-8", page.Bytes())
	return nil
}

func sendJSON(w http.ResponseWriter, status int, data any) error {
	body, err := json.Marshal(data)
	if err == nil {
		send(w, status, "application/json", append(body, '\n'))
	}
	return err
}

func send(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="flakewarden"`)
	}
	w.WriteHeader(status)
	_, _ = w.Write(body) // The visitor has left.
}

// refusal is an error that a visitor may be shown.
type refusal struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
}

func (r refusal) Error() string { return r.Message }

// Title names the status.
func (r refusal) Title() string { return http.StatusText(r.Status) }

func refuse(status int, message string) error { return refusal{status, message} }

var errUnidentified = refuse(http.StatusUnauthorized,
	"This needs an identity. Sign in, or send a token as \"Authorization: Bearer TOKEN\".")

func (d *Dashboard) fail(w http.ResponseWriter, r *request, err error) {
	shown, ok := errors.AsType[refusal](err)
	switch {
	case ok:
	case errors.Is(err, evidence.ErrNotFound):
		shown = refusal{
			http.StatusNotFound,
			"History has no record of that. It may have been pruned, or belong to another project.",
		}
	default:
		shown = refusal{http.StatusInternalServerError, "The dashboard could not answer. The server's log says why."}
		if r.Context().Err() == nil {
			d.options.Logger.ErrorContext(r.Context(), "a dashboard request failed", "path", r.path, "error", err)
		}
	}
	switch {
	case strings.HasPrefix(r.path, "api/") || r.path == "metrics":
		err = sendJSON(w, shown.Status, shown)
	case shown.Status == http.StatusUnauthorized && len(d.options.Tokens) > 0:
		err = d.render(w, r, shown.Status, "login", loginForm{Next: link("./"+r.path, r.query)})
	default:
		err = d.render(w, r, shown.Status, "error", shown)
	}
	if err != nil {
		http.Error(w, shown.Message, shown.Status)
	}
}
