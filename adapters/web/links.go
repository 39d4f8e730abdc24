package web

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/route"
)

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

// href takes the parameters as pairs of name and value.
func href(page string, parameters ...string) string {
	query := url.Values{}
	for pair := range slices.Chunk(parameters, 2) {
		query.Set(pair[0], pair[1])
	}
	return link(page, query)
}

func testHref(project string, t evidence.Test) string {
	return href("test", "project", project, "suite", t.Suite, "name", t.Name, "variant", t.Variant)
}

func runHref(project, id string) string { return href("run", "project", project, "id", id) }

func proposalHref(project, id string) string { return href("proposal", "project", project, "id", id) }

func quarantineHref(project, id string) string {
	return href("quarantine", "project", project, "id", id)
}

// eventHref leads to what an event is about. The end of a quarantine from the file has no proposal, and no digest.
func eventHref(e route.Event) string {
	if e.Digest == "" && e.Kind == route.KindQuarantine {
		return quarantineHref(e.Project, e.Proposal)
	}
	return proposalHref(e.Project, e.Proposal)
}

// failureAnchor names one test's failure in one run, on the pages of both.
func failureAnchor(run string, t evidence.Test) string {
	return "f" + record.Digest(run, t.Suite, t.Name, t.Variant)[:10]
}

// failureHref searches the run for the test, since the failure may not be on its first page.
func failureHref(project, run string, t evidence.Test) string {
	return href("run", "project", project, "id", run, "q", t.String()) + "#" + failureAnchor(run, t)
}
