package web

import (
	"net/url"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/route"
)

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
