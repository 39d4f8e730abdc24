package web

import (
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
)

type listedTest struct {
	insight.TestRecord
	// Said is the message that a search found, or else the latest.
	Said string `json:"-"`
}

// tests lists those that ever failed. A search also finds those that only passed of late.
func (d *Dashboard) tests(r *request) (any, error) {
	projects, err := d.scope(r)
	if err != nil {
		return nil, err
	}
	found, err := d.searchTests(r, d.asking(projects))
	if err == nil && r.query.Get("q") != "" {
		found, err = d.addPassingTests(r, projects, found)
	}
	if err != nil {
		return nil, err
	}
	return paginate(r, found)
}

// searchTests finds a test that has failed by any name that it had, and anything that it ever said.
func (d *Dashboard) searchTests(r *request, options insight.Options) ([]listedTest, error) {
	all, err := insight.Tests(r.Context(), d.engine.Store(), options)
	if err != nil {
		return nil, err
	}
	var found []listedTest
	matches := search(r.query)
	for _, t := range all {
		names := t.String()
		for _, former := range t.FormerNames {
			names += " " + former.String()
		}
		if matches(names) {
			found = append(found, listedTest{t, t.Message})
		} else if i := slices.IndexFunc(t.Messages, func(said string) bool { return matches(names, said) }); i >= 0 {
			found = append(found, listedTest{t, fromMatch(t.Messages[i], r.query.Get("q"))})
		}
	}
	return found, nil
}

// fromMatch leaves out the start of a message in which the searched words come too late to be seen.
func fromMatch(message, words string) string {
	const lead = 30
	lower := strings.ToLower(message)
	at := strings.Index(lower, strings.ToLower(strings.TrimSpace(words)))
	if at < 2*lead || len(lower) != len(message) {
		return message
	}
	return "…" + strings.ToValidUTF8(message[at-lead:], "")
}

// searchedRuns is how many of a project's latest runs are searched for tests that never failed.
const searchedRuns = 5

func (d *Dashboard) addPassingTests(r *request, projects []string, found []listedTest) ([]listedTest, error) {
	ctx, store, matches := r.Context(), d.engine.Store(), search(r.query)
	ranking, err := insight.Top(ctx, store, d.asking(projects))
	if err != nil {
		return nil, err
	}
	listed := map[insight.Match]bool{}
	for _, t := range found {
		listed[t.Match] = true
	}
	for _, project := range ranking.Projects {
		renames, err := history.LoadRenames(ctx, store, project.Name)
		if err != nil {
			return nil, err
		}
		for run, err := range store.Runs(ctx, evidence.RunQuery{Projects: []string{project.Name}, Limit: searchedRuns}) {
			if err != nil {
				return nil, err
			}
			for _, result := range run.Results {
				m := insight.Match{Project: project.Name, Test: renames.Current(result.Test, run.Time)}
				if !listed[m] && matches(m.String(), result.String()) {
					listed[m], found = true, append(found, listedTest{TestRecord: insight.TestRecord{Match: m}})
				}
			}
		}
	}
	return found, nil
}
