package web

import (
	"bytes"
	"embed"
	"encoding/json"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"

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
