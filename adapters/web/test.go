package web

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/route"
)

type testData struct {
	*insight.Story
	Proposals []route.Proposal `json:"proposals"`

	// Failed are its failures, newest first.
	Failed paged[failure]   `json:"-"`
	Strip  evidence.History `json:"-"`
	Places places           `json:"-"`
	// RenamedTo is set if the name's earlier runs now belong to another.
	RenamedTo *evidence.Test `json:"-"`
}

func (d *Dashboard) test(r *request) (any, error) {
	ctx := r.Context()
	project, err := d.project(r.query.Get("project"))
	if err != nil {
		return nil, err
	}
	data, err := d.story(r, project, namedTest(r.query))
	if err != nil {
		return nil, err
	}
	proposals, err := d.engine.Queue().List(ctx, route.Filter{Projects: []string{project}})
	if err != nil {
		return nil, err
	}
	data.Proposals = keep(proposals, func(p route.Proposal) bool {
		return p.Test == data.Test || slices.Contains(data.FormerNames, p.Test)
	})
	if r.isAPI() {
		return data, nil
	}
	strips, err := d.strips(ctx, project, time.Time{}, data.Test)
	if err != nil {
		return nil, err
	}
	data.Strip = strips[0]
	if data.Places, err = d.placesIn(ctx, project); err != nil {
		return nil, err
	}
	runs, err := paginate(r, data.FailedIn)
	if err != nil {
		return nil, err
	}
	data.Failed.pager = runs.pager
	data.Failed.Items, err = d.failuresIn(ctx, data, runs.Items)
	return data, err
}

// ProposalStates counts its proposals, for a test that has too many to name.
func (t testData) ProposalStates() []stateTab {
	return keep(stateTabs(t.Proposals), func(tab stateTab) bool { return tab.Count > 0 && tab.State != allStates })
}

// story follows a rename, since proposals, the audit trail and bookmarks keep a test's old name.
func (d *Dashboard) story(r *request, project string, test evidence.Test) (data testData, err error) {
	tell := insight.Profile
	if r.isAPI() { // It has the whole timeline.
		tell = insight.Explain
	}
	options := d.asking(nil)
	options.Owners = d.owners()
	renames, err := history.LoadRenames(r.Context(), d.engine.Store(), project)
	if err != nil {
		return data, err
	}
	data.Story, err = tell(r.Context(), d.engine.Store(), project, test, options)
	switch present := renames.Current(test, time.Time{}); {
	case present == test:
	case errors.Is(err, evidence.ErrNotFound):
		data.Story, err = tell(r.Context(), d.engine.Store(), project, present, options)
	default:
		data.RenamedTo = &present
	}
	return data, err
}

func (d *Dashboard) failuresIn(ctx context.Context, t testData, runs []string) ([]failure, error) {
	events, err := insight.Events(ctx, d.engine.Store(), t.Story, runs)
	failures := make([]failure, len(events))
	for i, e := range events {
		failures[i] = failure{t.Project, t.Test, e, t.Places}
	}
	return failures, err
}

// strips returns each test's latest runs, up to a time if that is not zero.
func (d *Dashboard) strips(
	ctx context.Context, project string, until time.Time, tests ...evidence.Test,
) ([]evidence.History, error) {
	q := evidence.HistoryQuery{Project: project, Tests: tests, Until: until, Limit: stripRuns}
	histories, err := history.Read(ctx, d.engine.Store(), q)
	for i, h := range histories {
		histories[i] = history.Fresh(h)
	}
	return histories, err
}
