package web

import (
	"context"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

type overviewData struct {
	Projects []string `json:"projects"`
	insight.Tally
	// Periods divide the window into days, weeks or months, oldest first.
	Periods []period     `json:"periods"`
	Pending int          `json:"pending"`
	Live    int          `json:"quarantines"`
	Flakes  paged[flake] `json:"flakes"`

	Unit string `json:"-"`
}

type period struct {
	Start time.Time `json:"start"`
	insight.Tally
}

type flake struct {
	insight.Flake
	Strip evidence.History `json:"-"`
	// Others are the rest of its tests. Found says that a search matched one, which then comes first.
	Others []evidence.Test `json:"-"`
	Found  bool            `json:"-"`
}

func (d *Dashboard) overview(r *request) (any, error) {
	options, err := d.window(r)
	if err != nil {
		return nil, err
	}
	ranking, err := insight.Top(r.Context(), d.engine.Store(), options)
	if err != nil {
		return nil, err
	}
	o := overviewData{Projects: []string{}, Tally: ranking.Tally}
	for _, p := range ranking.Projects {
		o.Projects = append(o.Projects, p.Name)
	}
	o.Periods, o.Unit = periods(ranking.Days)

	pending, live, err := d.underReview(r.Context(), options.Projects)
	if err != nil {
		return nil, err
	}
	o.Pending, o.Live = len(pending), len(live)

	found, err := d.searchFlakes(r, options, ranking.Flakes)
	if err != nil {
		return nil, err
	}
	if o.Flakes, err = paginate(r, found); err != nil {
		return nil, err
	}
	return o, d.completeFlakes(r.Context(), o.Flakes.Items)
}

// underReview returns the pending proposals, and the quarantines in force.
func (d *Dashboard) underReview(
	ctx context.Context, projects []string,
) ([]route.Proposal, []insight.Quarantine, error) {
	pending, err := d.engine.Queue().List(ctx, route.Filter{Projects: projects, States: []route.State{route.Pending}})
	if err != nil {
		return nil, nil, err
	}
	live, err := d.inForce(ctx, projects, filedLife)
	return pending, live, err
}

// searchFlakes finds a flake by any of its tests, as the list of tests finds those.
func (d *Dashboard) searchFlakes(r *request, options insight.Options, all []insight.Flake) ([]flake, error) {
	hits := map[insight.Match]bool{}
	if r.query.Get("q") != "" {
		tests, err := d.searchTests(r, options)
		if err != nil {
			return nil, err
		}
		for _, t := range tests {
			hits[t.Match] = true
		}
	}
	var found []flake
	matches := search(r.query)
	for _, f := range all {
		isHit := func(t evidence.Test) bool { return hits[insight.Match{Project: f.Project, Test: t}] }
		others := keep(f.Tests, func(t evidence.Test) bool { return t != f.Test })
		if isHit(f.Test) || matches(f.String(), f.Message) {
			found = append(found, flake{Flake: f, Others: others})
		} else if first := keep(others, isHit); len(first) > 0 {
			found = append(found, flake{Flake: f, Others: append(first, slices.DeleteFunc(others, isHit)...), Found: true})
		}
	}
	return found, nil
}

// completeFlakes adds what is worth reading only for one page of flakes: their owners and latest runs.
func (d *Dashboard) completeFlakes(ctx context.Context, page []flake) error {
	owned := make([]insight.Flake, len(page))
	for i, f := range page {
		owned[i] = f.Flake
	}
	options := d.asking(nil)
	options.Owners = d.owners()
	if err := insight.FindOwners(ctx, d.engine.Store(), options, owned); err != nil {
		return err
	}
	byProject := map[string][]*flake{}
	for i, f := range owned {
		page[i].Flake = f
		byProject[f.Project] = append(byProject[f.Project], &page[i])
	}
	for project, flakes := range byProject {
		tests := make([]evidence.Test, len(flakes))
		for i, f := range flakes {
			tests[i] = f.Test
		}
		strips, err := d.strips(ctx, project, time.Time{}, tests...)
		if err != nil {
			return err
		}
		for i, f := range flakes {
			f.Strip = strips[i]
		}
	}
	return nil
}

func labels() []evidence.Label {
	return []evidence.Label{evidence.RealDefect, evidence.Flaky, evidence.Environment}
}

const day = 24 * time.Hour

// periods adds the days up in the unit that gives a readable number of bars.
func periods(days []insight.Day) (all []period, unit string) {
	all = []period{}
	if len(days) == 0 {
		return all, "day"
	}
	start, stepMonths, stepDays := days[0].Start, 0, 0
	switch span := days[len(days)-1].Start.Sub(start); {
	case span <= 45*day:
		unit, stepDays = "day", 1
	case span <= 370*day:
		unit, stepDays, start = "week", 7, start.Truncate(7*day) // The zero time is a Monday.
	case span <= 8*365*day:
		unit, stepMonths, start = "month", 1, start.AddDate(0, 0, 1-start.Day())
	default:
		unit, stepMonths, start = "year", 12, start.AddDate(0, 0, 1-start.YearDay())
	}
	for _, d := range days {
		for !d.Start.Before(start) {
			all, start = append(all, period{Start: start}), start.AddDate(0, stepMonths, stepDays)
		}
		all[len(all)-1].Add(d.Tally)
	}
	return all, unit
}
