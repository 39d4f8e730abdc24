// Package web is the dashboard: pages about flakes, runs, the review queue and
// the source scan, with a read-only JSON API and Prometheus metrics.
//
// Pages are rendered on the server, run no script and ask no other host for
// anything. Every link is relative, so the handler works under any prefix:
//
//	mux.Handle("/flakes/", http.StripPrefix("/flakes", dashboard))
package web

import (
	"cmp"
	"context"
	"errors"
	"html/template"
	"io/fs"
	"log/slog"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/adapters/owners"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
	"github.com/flakewarden/flakewarden/scan"
)

// Options are a dashboard's settings. With the zero value, only this machine can
// read it and nobody can decide anything.
type Options struct {
	// Projects are the only ones that can be seen or decided on. Nil means all.
	Projects []string
	// MainBranch is the projects' main branch. The default is main or master.
	MainBranch string
	// Checkout is a folder of the git checkout in which owners are looked up. The
	// default is the working directory. Without one, owners come from runs' authors.
	Checkout string
	// Owners names the owners of the suites that start with each key, as the settings file does.
	Owners map[string]string

	// Filed returns the quarantines that are kept in a file, as [insight.Quarantines] takes them.
	// Pages reuse its answer for a minute. If it is nil, only the store's quarantines are shown.
	Filed func(context.Context) ([]route.Quarantine, error)
	// NeverQuarantine, if set, reports the tests whose quarantines do not apply, and so are not listed.
	NeverQuarantine func(evidence.Test) bool

	// Scan returns the source scan to show. It is called whenever a page needs it,
	// perhaps from several goroutines, and the result is not changed.
	Scan func(context.Context) (*scan.Result, error)
	// Source holds the scanned files, under the paths that the scan gives them. No
	// other file is read from it. If it is nil, findings are shown without their source.
	Source fs.FS

	// Tokens are the secrets by which people and programs identify themselves.
	Tokens []Token
	// Identify is the embedding program's own authentication. It returns the name of
	// the person behind the request, who may then read and decide, or "" for nobody.
	Identify func(*http.Request) string
	// Readers says who may read without an identity.
	Readers Readers
	// Hosts are the names, without a port, under which the dashboard is reached.
	// Loopback and the address of the connection itself need not be listed. A request
	// for any other host is refused, which defeats DNS rebinding.
	Hosts []string

	// Now is the clock. The default is [time.Now].
	Now func() time.Time
	// Logger, if set, is told why a request failed. Visitors are not.
	Logger *slog.Logger
}

// Dashboard is an [http.Handler]. It is safe for concurrent use, and does no work between requests.
type Dashboard struct {
	options   Options
	engine    *flakewarden.Engine
	templates map[string]*template.Template
	routes    map[string]endpoint
	crossSite http.CrossOriginProtection

	finder recent[*owners.Finder]
	filed  recent[[]route.Quarantine]
	// scanned holds the names of the files in the latest scan that was shown.
	scanned atomic.Pointer[[]string]
	// acting is held from the check of what a person saw until their action is written.
	acting sync.Mutex
}

// New returns the dashboard of the engine's store.
func New(engine *flakewarden.Engine, options Options) (*Dashboard, error) {
	if engine == nil {
		return nil, errors.New("a dashboard needs an engine")
	}
	if err := options.checkAccess(); err != nil {
		return nil, err
	}
	options.Projects = slices.Clone(options.Projects)
	options.Tokens = slices.Clone(options.Tokens)
	options.Hosts = slices.Clone(options.Hosts)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	if options.Now == nil {
		options.Now = time.Now
	}
	d := &Dashboard{options: options, engine: engine}
	d.routes = d.endpoints()
	var err error
	d.templates, err = parseTemplates()
	if err != nil {
		return nil, err
	}
	return d, nil
}

// Preload brings the store's summaries up to date ahead of the first visitor, who would otherwise wait for that.
func (d *Dashboard) Preload(ctx context.Context) error {
	return insight.Refresh(ctx, d.engine.Store(), d.asking(d.options.Projects))
}

// endpoint answers one method at one path.
type endpoint struct {
	serve func(http.ResponseWriter, *request) error
	// open endpoints show nothing of the store, and need no right to read.
	open bool
}

// endpoints are found by their exact path, since http.ServeMux's redirects would
// lose the prefix. Pages are all on one level, so that one relative link fits all.
func (d *Dashboard) endpoints() map[string]endpoint {
	routes := map[string]endpoint{
		"GET style.css": {serve: asset, open: true},
		"GET icon.svg":  {serve: asset, open: true},
		"GET login":     {serve: d.loginPage, open: true},
		"POST login":    {serve: d.login, open: true},
		"POST logout":   {serve: d.logout, open: true},
		"POST decide":   {serve: d.act(d.decide)},
		"POST withdraw": {serve: d.act(d.withdraw)},
		"POST reopen":   {serve: d.act(d.reopen)},
		"POST extend":   {serve: d.act(d.extend)},
		"POST end":      {serve: d.act(d.end)},
		"POST correct":  {serve: d.act(d.correct)},
		"GET patch":     {serve: d.patch},
		"GET metrics":   {serve: d.metrics},
	}
	for name, load := range map[string]loader{
		"overview": d.overview, "tests": d.tests, "test": d.test, "runs": d.runs, "run": d.run,
		"proposals": d.proposals, "proposal": d.proposal, "quarantines": d.quarantines, "quarantine": d.quarantine,
		"audit": d.audit, "scan": d.scan, "source": d.source,
	} {
		routes["GET "+name] = endpoint{serve: d.page(name, load)}
		routes["GET "+apiPrefix+name] = endpoint{serve: api(load)}
	}
	routes["GET "] = routes["GET overview"]
	return routes
}

const apiPrefix = "api/v1/"

// ServeHTTP expects the prefix to be stripped from the request's path.
func (d *Dashboard) ServeHTTP(w http.ResponseWriter, hr *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", "default-src 'none'; style-src 'self'; img-src 'self' data:; "+
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	if !d.knownHost(hr) {
		message := "This dashboard is not served under that host name. Add it with --allow-host, or to Options.Hosts."
		http.Error(w, message, http.StatusForbidden)
		return
	}
	// Relative links need the front page's address to end in a slash.
	if asked, _, _ := strings.Cut(hr.RequestURI, "?"); hr.URL.Path == "" && asked != "" && !strings.HasSuffix(asked, "/") {
		redirect(w, link("./"+path.Base(asked)+"/", hr.URL.Query()))
		return
	}
	r := &request{Request: hr, path: strings.TrimPrefix(hr.URL.Path, "/"), query: hr.URL.Query(), visitor: d.identify(hr)}
	if err := d.route(w, r); err != nil {
		d.fail(w, r, err)
	}
}

func (d *Dashboard) route(w http.ResponseWriter, r *request) error {
	method := r.Method
	if method == http.MethodHead {
		method = http.MethodGet
	}
	e, found := d.routes[method+" "+r.path]
	if !found {
		return d.noRoute(w, r)
	}
	if d.crossSite.Check(r.Request) != nil {
		return refuse(http.StatusForbidden, "That request came from another site. Use the dashboard's own page.")
	}
	if method == http.MethodPost {
		r.Body = http.MaxBytesReader(w, r.Body, maxForm)
		if r.ParseForm() != nil {
			return refuse(http.StatusBadRequest, "The form is malformed, or longer than 1 MiB.")
		}
	}
	if !e.open && !d.mayRead(r) {
		return d.errUnidentified()
	}
	return e.serve(w, r)
}

// maxForm has room for the digests of thousands of proposals.
const maxForm = 1 << 20

func (d *Dashboard) noRoute(w http.ResponseWriter, r *request) error {
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		if _, found := d.routes[method+" "+r.path]; found {
			w.Header().Add("Allow", method)
		}
	}
	if w.Header().Get("Allow") != "" {
		return refuse(http.StatusMethodNotAllowed, "This address does not take that method.")
	}
	return refuse(http.StatusNotFound, "There is no such page.")
}

// ownersLife is how long git's word on owners is reused. A pull shows after that.
const ownersLife = 10 * time.Minute

func (d *Dashboard) owners() *owners.Finder {
	o := d.options
	finder, _ := d.finder.get(o.Now(), ownersLife, func() (*owners.Finder, error) { // It cannot fail.
		return owners.New(owners.Options{Dir: o.Checkout, MainBranch: o.MainBranch, Assigned: o.Owners}), nil
	})
	return finder
}

// asking returns the options for a question to package insight about the projects.
func (d *Dashboard) asking(projects []string) insight.Options {
	return insight.Options{Projects: projects, MainBranch: d.options.MainBranch, Now: d.options.Now}
}
