package web

import (
	"regexp"
	"strings"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
)

// failure is one test's failure in one run, as the pages of both show it.
type failure struct {
	Project string
	// Test is its present name.
	Test evidence.Test
	insight.Event
	Places places
}

// Anchor is its name within a page, and that of its form.
func (f failure) Anchor() string { return failureAnchor(f.Run, f.Test) }

// Overruled reports whether a person has given it another label than its verdict did.
func (f failure) Overruled() bool {
	return f.Verdict != nil && f.Correction != nil && f.Correction.Label != f.Verdict.Label
}

// Source returns the address of the verdict's file and line, or "" if there is none.
func (f failure) Source() string { return f.Places.Line(f.Commit, f.Verdict.File, f.Verdict.Line) }

// citation is a fact that a classifier relied on. Href is empty if no page shows it.
type citation struct{ ID, Href string }

// Citations leads from each cited fact to where it can be checked.
func (f failure) Citations() []citation {
	run, test := runHref(f.Project, f.Run), testHref(f.Project, f.Test)
	attempts := failureHref(f.Project, f.Run, f.Test) + "-attempts"
	pages := map[string]string{
		"message": attempts, "stack": attempts, "dom": attempts, "retry": attempts,
		"commits": run + "#commits", "changes": run + "#changes", "log": run + "#log", "testimony": run + "#log",
		"company": run + "#results", "commit": href("runs", "project", f.Project, "q", f.Commit),
		"history": test, "recoveries": test, "hint": run + "#changes", "precedent": f.precedent(),
	}
	var all []citation
	for _, id := range f.Verdict.Citations {
		kind, _, _ := strings.Cut(id, "-")
		all = append(all, citation{id, pages[kind]})
	}
	return all
}

// precedentsRun finds the run in the sentence by which a verdict tells of a precedent. It keeps no other record.
var precedentsRun = regexp.MustCompile(`failure of .* in run (.+?) \(\d{4}-\d\d-\d\d, `)

// precedent returns the address of the run that the verdict's reasons name, or else that of the test's failures.
func (f failure) precedent() string {
	for _, reason := range f.Verdict.Reasons {
		if found := precedentsRun.FindStringSubmatch(reason); found != nil {
			return runHref(f.Project, found[1]) + "#results"
		}
	}
	return testHref(f.Project, f.Test) + "#results"
}
