package web

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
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
	words := strings.Fields(strings.ToLower(query.Get("q")))
	return func(fields ...string) bool {
		if len(words) == 0 {
			return true
		}
		all := strings.ToLower(strings.Join(fields, " "))
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(all, word) })
	}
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

// address is a place in the dashboard.
type address struct {
	page   string
	query  url.Values
	anchor string
}

// ownAddress parses an address that a visitor sent. It must be a page of the dashboard, or else it is the front page.
func (d *Dashboard) ownAddress(given string) (_ address, ok bool) {
	rest, anchor, _ := strings.Cut(given, "#")
	page, query, _ := strings.Cut(strings.TrimPrefix(rest, "./"), "?")
	values, err := url.ParseQuery(query)
	if e, found := d.routes["GET "+page]; given == "" || !found || e.open || err != nil {
		return address{query: url.Values{}}, false
	}
	return address{page, values, anchor}, true
}

func (a address) String() string {
	fragment := url.URL{Fragment: a.anchor}
	return link("./"+a.page, a.query) + fragment.String()
}

// link leaves out the parameters that are empty.
func link(page string, query url.Values) string {
	query = maps.Clone(query)
	maps.DeleteFunc(query, func(_ string, values []string) bool { return len(values) == 0 || values[0] == "" })
	if len(query) == 0 {
		return page
	}
	return page + "?" + query.Encode()
}

// redirect keeps the address relative, which http.Redirect would resolve without the prefix.
func redirect(w http.ResponseWriter, to string) {
	w.Header().Set("Location", to)
	w.WriteHeader(http.StatusSeeOther)
}
