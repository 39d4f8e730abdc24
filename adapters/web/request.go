package web

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

type request struct {
	*http.Request
	// path is below the prefix, and has no leading slash.
	path    string
	query   url.Values
	visitor visitor
}

// scope returns the projects that a listing covers: nil for all.
func (d *Dashboard) scope(r *request) ([]string, error) {
	if r.query.Get("project") == "" {
		return d.options.Projects, nil
	}
	project, err := d.project(r.query.Get("project"))
	return []string{project}, err
}

// window returns the options for the projects and the days that the request names.
func (d *Dashboard) window(r *request) (insight.Options, error) {
	projects, err := d.scope(r)
	options := d.asking(projects)
	if err != nil || r.query.Get("days") == "" {
		return options, err
	}
	days, err := strconv.ParseUint(r.query.Get("days"), 10, 16)
	if err != nil || days == 0 {
		return options, refuse(http.StatusBadRequest, "days must be a number from 1 to 65535.")
	}
	options.Days = int(days)
	return options, nil
}

// namedTest returns the test that an address names.
func namedTest(values url.Values) evidence.Test {
	return evidence.Test{Suite: values.Get("suite"), Name: values.Get("name"), Variant: values.Get("variant")}
}

// project returns the project that a single test, run or quarantine belongs to, given the one that was named.
func (d *Dashboard) project(project string) (string, error) {
	if project == "" && len(d.options.Projects) == 1 {
		project = d.options.Projects[0]
	}
	if !d.shows(project) {
		return "", refuse(http.StatusNotFound, "There is no such project here.")
	}
	return project, nil
}

func (d *Dashboard) shows(project string) bool {
	return d.options.Projects == nil || slices.Contains(d.options.Projects, project)
}

// search returns a test of whether some fields hold every word that was searched for.
func search(query url.Values) func(fields ...string) bool {
	return text.NewSearch(query.Get("q")).Finds
}

func (r *request) isAPI() bool { return strings.HasPrefix(r.path, "api/") }

// lasting returns the parameters that choose what the page shows, without those that tell of one visit.
func (r *request) lasting() url.Values {
	query := maps.Clone(r.query)
	for _, name := range slices.Concat(draftFields(), []string{"picked", "done", "count"}) {
		query.Del(name)
	}
	return query
}

// here returns the address of this page.
func (r *request) here() string { return link("./"+r.path, r.lasting()) }

// with returns the address of this page with one parameter changed, from its first item on.
func (r *request) with(name, value string) string {
	query := r.lasting()
	query.Del("page")
	query.Set(name, value)
	return link("./"+r.path, query)
}
