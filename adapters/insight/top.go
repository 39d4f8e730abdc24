package insight

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/owners"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
)

// Flake is one entry of the ranking.
type Flake struct {
	Project string `json:"project,omitempty"`
	Impact
	owners.Suggestion
	// Message is the start of what the test last said when it failed in its usual way.
	Message   string    `json:"message,omitempty"`
	FirstSeen time.Time `json:"first_seen"`
	LastSeen  time.Time `json:"last_seen"`
	// Cause is that of the diagnosis, or else the one that its verdicts name most often.
	Cause evidence.Cause `json:"cause,omitempty"`
	// Diagnosis is the latest that experiments gave, and Origin the commit that a bisection found.
	Diagnosis *evidence.Diagnosis `json:"diagnosis,omitempty"`
	Origin    *evidence.Origin    `json:"origin,omitempty"`

	// run is the ID of the run behind Message.
	run   string
	onset history.Onset
}

// Ranking is the flakes by impact, and what they did to builds.
type Ranking struct {
	// Flakes is highest first, and never nil. Each one's Share is of all, whatever the limit.
	Flakes []Flake
	// Total counts the flakes before the limit.
	Total int
	// Tally counts all builds. Days has those that had any, oldest first.
	Tally Tally
	Days  []Day
	// Projects has each that has runs, even if none in the days asked for, in the order of their names.
	Projects []Project
}

// Day counts the builds of one day, in UTC.
type Day struct {
	Start time.Time
	Tally
}

// Project counts the builds of one project.
type Project struct {
	Name string
	// Newest is the time of its newest run.
	Newest time.Time
	Tally
}

// Top ranks the flakes. Ages are measured from each project's newest run, so that old history still ranks.
//
// With [Options.Days] it ranks those that hit a build in these days, by those builds alone.
// Their tests, trends and first sightings are still those of the whole history.
func Top(ctx context.Context, store flakewarden.Store, opts Options) (*Ranking, error) {
	r, err := ask(ctx, store, opts, func(all []*summary) (*Ranking, error) { return rank(ctx, all, opts) })
	if err != nil {
		return nil, err
	}
	return r, FindOwners(ctx, store, opts, r.Flakes)
}

func rank(ctx context.Context, all []*summary, opts Options) (*Ranking, error) {
	since := windowStart(all, opts)
	r := &Ranking{Flakes: []Flake{}}
	r.count(all, since)
	for _, s := range all {
		flakes, err := s.flakes(ctx, since)
		if err != nil {
			return nil, err
		}
		r.Flakes = append(r.Flakes, flakes...)
	}
	total := 0.0
	for _, f := range r.Flakes {
		total += f.Score
	}
	slices.SortStableFunc(r.Flakes, func(a, b Flake) int { return cmp.Compare(b.Score, a.Score) })
	r.Total = len(r.Flakes)
	if opts.Limit > 0 {
		r.Flakes = r.Flakes[:min(opts.Limit, r.Total)]
	}
	for i := range r.Flakes {
		if total > 0 {
			r.Flakes[i].Share = r.Flakes[i].Score / total
		}
	}
	return r, nil
}

func (r *Ranking) count(all []*summary, since time.Time) {
	days := map[time.Time]Tally{}
	for _, s := range all {
		project := Project{Name: s.project, Newest: s.Pages[len(s.Pages)-1].Last}
		for _, p := range s.Pages {
			for _, d := range p.Days {
				if !d.Start.Before(since) {
					ofDay := days[d.Start]
					ofDay.Add(d.Tally)
					days[d.Start] = ofDay
					project.Add(d.Tally)
				}
			}
		}
		r.Tally.Add(project.Tally)
		r.Projects = append(r.Projects, project)
	}
	for _, start := range slices.SortedFunc(maps.Keys(days), time.Time.Compare) {
		r.Days = append(r.Days, Day{start, days[start]})
	}
}

// flakes returns those that hit a build from the given time on.
func (s *summary) flakes(ctx context.Context, since time.Time) ([]Flake, error) {
	ranked, err := s.flakesSince(ctx, since)
	if err != nil {
		return nil, err
	}
	notebook, err := history.LoadNotebook(ctx, s.store, s.project)
	if err != nil {
		return nil, err
	}
	flakes := make([]Flake, len(ranked))
	for i, f := range ranked {
		found := notebook.Of(f.Impact.Test)
		flakes[i] = Flake{
			Project: s.project, Impact: f.Impact, Message: f.Message, FirstSeen: f.FirstSeen, LastSeen: f.lastSeen(),
			Cause: f.Cause, Diagnosis: found.Diagnosis, Origin: found.Origin, run: f.Run, onset: f.Onset,
		}
		if d := found.Diagnosis; d != nil && d.Cause != evidence.Unknown {
			flakes[i].Cause = d.Cause
		}
	}
	return flakes, nil
}

func (f *rankedFlake) lastSeen() time.Time { return f.Impact.Runs[len(f.Impact.Runs)-1].Time }

// flakesSince measures again those that also hit builds before the given time.
func (s *summary) flakesSince(ctx context.Context, since time.Time) ([]rankedFlake, error) {
	flakes := slices.DeleteFunc(slices.Clone(s.Flakes), func(f rankedFlake) bool { return f.lastSeen().Before(since) })
	var older []evidence.Test
	for _, f := range flakes {
		if f.FirstSeen.Before(since) {
			older = append(older, f.Impact.Tests...)
		}
	}
	if len(older) == 0 {
		return flakes, nil
	}
	records, err := s.tracked(ctx, older)
	if err != nil {
		return nil, err
	}
	for i, f := range flakes {
		var group []flakyTest
		for _, test := range f.Impact.Tests {
			if t := records[test]; t != nil {
				group = append(group, flakyTest{t, t.hits(since), f.Impact.Signature})
			}
		}
		if len(hitsOf(group)) > 0 {
			flakes[i].Impact = measure(group, s.mainBranch, s.Present)
			flakes[i].Impact.Trend = f.Impact.Trend
		}
	}
	return flakes, nil
}

// FindOwners sets the owner of each flake, such as those of one page. Without [Options.Owners] it sets none.
func FindOwners(ctx context.Context, store flakewarden.Store, opts Options, flakes []Flake) error {
	if opts.Owners == nil {
		return nil
	}
	readers := map[string]*reader{}
	for _, f := range flakes {
		if readers[f.Project] == nil {
			r, err := newReader(ctx, store, f.Project, opts.MainBranch)
			if err != nil {
				return err
			}
			readers[f.Project] = r
		}
	}
	var group errgroup.Group
	group.SetLimit(4)
	for i := range flakes {
		group.Go(func() error {
			f := &flakes[i]
			failure, err := readers[f.Project].attempt(ctx, f.Test, f.run, f.Signature)
			if err != nil {
				return err
			}
			if err := f.onset.ReadLead(ctx, store, f.Project, f.Test, opts.MainBranch); err != nil {
				return err
			}
			f.Suggestion, err = opts.Owners.SuggestFrom(ctx, f.Origin, failure, f.onset)
			return err
		})
	}
	return group.Wait()
}
