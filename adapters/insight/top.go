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
	Message  string    `json:"message,omitempty"`
	LastSeen time.Time `json:"last_seen"`
	// Diagnosis is the latest that experiments gave, and Origin the commit that a bisection found.
	Diagnosis *evidence.Diagnosis `json:"diagnosis,omitempty"`
	Origin    *evidence.Origin    `json:"origin,omitempty"`

	// History holds the runs in which Test really ran, oldest first.
	History evidence.History `json:"-"`
	// failure is the attempt behind Message.
	failure evidence.Result
}

// Ranking is the flakes by impact.
type Ranking struct {
	// Flakes is highest first, and never nil. Each one's Share is of all, whatever the limit.
	Flakes []Flake
	// Total counts the flakes before the limit.
	Total int
	// Runs holds every run, oldest first, with whether a flake hit it.
	Runs []Run
}

// Top ranks the flakes. Ages are measured from each project's newest run, so that old history still ranks.
func Top(ctx context.Context, store flakewarden.Store, opts Options) (*Ranking, error) {
	projects, runs, err := survey(ctx, store, opts.Projects)
	if err != nil {
		return nil, err
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	r := &Ranking{Flakes: []Flake{}, Runs: runs}
	hit, total := map[runKey]bool{}, 0.0
	for _, name := range slices.Sorted(maps.Keys(projects)) {
		flakes, err := projects[name].rank(ctx, opts.MainBranch, opts.Now())
		if err != nil {
			return nil, err
		}
		for _, f := range flakes {
			total += f.Score
			for _, run := range f.Runs {
				hit[runKey{name, run.ID}] = true
			}
		}
		r.Flakes = append(r.Flakes, flakes...)
	}
	for i := range r.Runs {
		run := &r.Runs[i]
		run.judge(projects[run.Project].assessments[run.ID])
		run.Flaked = hit[runKey{run.Project, run.ID}]
		run.Lost = run.Flaked && (run.Status == flakewarden.Retryable || run.Status == StatusFailed)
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
	return r, FindOwners(ctx, opts.Owners, r.Flakes)
}

// FindOwners sets the owner of each flake, such as those of one page. A nil finder sets none.
func FindOwners(ctx context.Context, finder *owners.Finder, flakes []Flake) error {
	if finder == nil {
		return nil
	}
	var group errgroup.Group
	group.SetLimit(4)
	for i := range flakes {
		group.Go(func() (err error) {
			f := &flakes[i]
			f.Suggestion, err = finder.SuggestFrom(ctx, f.Origin, f.failure, f.History)
			return err
		})
	}
	return group.Wait()
}

func (p *project) rank(ctx context.Context, mainBranch string, now time.Time) ([]Flake, error) {
	tracks, _, err := p.tracks(ctx, slices.SortedFunc(maps.Keys(p.failures), evidence.Test.Compare))
	if err != nil {
		return nil, err
	}
	notebook, err := history.LoadNotebook(ctx, p.store, p.name)
	if err != nil {
		return nil, err
	}
	var flakes []Flake
	for _, impact := range rankImpact(tracks, mainBranch, p.present(now)) {
		i, _ := slices.BinarySearchFunc(tracks, impact.Test, func(t history.Track, test evidence.Test) int {
			return t.Test.Compare(test)
		})
		f := Flake{
			Project: p.name, Impact: impact, LastSeen: impact.Runs[len(impact.Runs)-1].Time,
			History: tracks[i].History, failure: p.lastFailure(impact.Test, impact.Signature),
		}
		found := notebook.Of(impact.Test)
		f.Message, f.Diagnosis, f.Origin = said(f.failure), found.Diagnosis, found.Origin
		flakes = append(flakes, f)
	}
	return flakes, nil
}
