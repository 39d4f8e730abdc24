// Package insight answers questions about a store's history: which flakes hurt
// most and whose they are, and what one test has done. It writes nothing. All
// text in its answers is untrusted.
package insight

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/owners"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Options narrows and completes an answer.
type Options struct {
	// Projects is nil for all.
	Projects   []string
	MainBranch string
	// Limit keeps only that many flakes. Zero keeps all.
	Limit int
	// Owners, if set, suggests an owner for each flake that is kept.
	Owners *owners.Finder
}

// Flake is one entry of the ranking.
type Flake struct {
	Project string `json:"project,omitempty"`
	Impact
	owners.Suggestion
	// Message is the start of what the test last said when it failed in its usual way.
	Message  string    `json:"message,omitempty"`
	LastSeen time.Time `json:"last_seen"`

	// History is the fresh history of Test, and Failure the attempt behind Message.
	History evidence.History `json:"-"`
	Failure evidence.Result  `json:"-"`
}

// Ranking is the flakes by impact.
type Ranking struct {
	// Flakes is highest first, and never nil. Each one's Share is of all, whatever the limit.
	Flakes []Flake
	// Total counts the flakes before the limit.
	Total int
	// Builds holds every run, oldest first.
	Builds []Build
}

// Build is one run, and whether a flake hit it.
type Build struct {
	Project, Run string
	Time         time.Time
	Flaked       bool
}

// Top ranks the flakes. Ages are measured from each project's newest run, so that old history still ranks.
func Top(ctx context.Context, store flakewarden.Store, opts Options) (*Ranking, error) {
	projects, builds, err := survey(ctx, store, opts.Projects)
	if err != nil {
		return nil, err
	}
	r := &Ranking{Flakes: []Flake{}, Builds: builds}
	hit, total := map[[2]string]bool{}, 0.0
	for _, name := range slices.Sorted(maps.Keys(projects)) {
		flakes, err := projects[name].rank(ctx, opts.MainBranch)
		if err != nil {
			return nil, err
		}
		for _, f := range flakes {
			total += f.Score
			for _, run := range f.Runs {
				hit[[2]string{name, run.ID}] = true
			}
		}
		r.Flakes = append(r.Flakes, flakes...)
	}
	for i, b := range r.Builds {
		r.Builds[i].Flaked = hit[[2]string{b.Project, b.Run}]
	}
	slices.SortStableFunc(r.Flakes, func(a, b Flake) int { return cmp.Compare(b.Score, a.Score) })
	if r.Total = len(r.Flakes); opts.Limit > 0 {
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
			flakes[i].Suggestion, err = finder.Suggest(ctx, flakes[i].Failure, flakes[i].History)
			return err
		})
	}
	return group.Wait()
}

// project is what one project's failures say, under the tests' present names.
type project struct {
	name    string
	store   flakewarden.Store
	renamed history.Renames
	newest  time.Time
	// failures holds each test's failed attempts, oldest first.
	failures map[evidence.Test][]failure
}

type failure struct {
	evidence.Result
	ranAs     evidence.Test
	run       string
	time      time.Time
	untrusted bool
}

func survey(ctx context.Context, store flakewarden.Store, names []string) (map[string]*project, []Build, error) {
	projects := map[string]*project{}
	var builds []Build
	for run, err := range store.Runs(ctx, evidence.RunQuery{Projects: names, FailedTestsOnly: true}) {
		if err != nil {
			return nil, nil, fmt.Errorf("read the runs: %w", err)
		}
		p := projects[run.Project]
		if p == nil {
			p = &project{name: run.Project, store: store, failures: map[evidence.Test][]failure{}}
			if p.renamed, err = history.LoadRenames(ctx, store, run.Project); err != nil {
				return nil, nil, err
			}
			projects[run.Project] = p
		}
		if !run.Untrusted {
			p.newest = run.Time
		}
		builds = append(builds, Build{Project: run.Project, Run: run.ID, Time: run.Time})
		for _, r := range run.Results {
			if r.Outcome == evidence.Fail {
				ranAs := r.Test
				r.Test = p.renamed.Current(r.Test, run.Time)
				p.failures[r.Test] = append(p.failures[r.Test], failure{r, ranAs, run.ID, run.Time, run.Untrusted})
			}
		}
	}
	return projects, builds, nil
}

func (p *project) rank(ctx context.Context, mainBranch string) ([]Flake, error) {
	tracks, _, err := p.tracks(ctx, slices.SortedFunc(maps.Keys(p.failures), evidence.Test.Compare))
	if err != nil {
		return nil, err
	}
	var flakes []Flake
	for _, impact := range RankImpact(tracks, mainBranch, p.newest) {
		i, _ := slices.BinarySearchFunc(tracks, impact.Test, func(t history.Track, test evidence.Test) int { return t.Test.Compare(test) })
		f := Flake{
			Project: p.name, Impact: impact, LastSeen: impact.Runs[len(impact.Runs)-1].Time,
			History: tracks[i].History, Failure: p.lastFailure(impact.Test, impact.Signature),
		}
		f.Message = said(f.Failure)
		flakes = append(flakes, f)
	}
	return flakes, nil
}

// lastFailure prefers a trusted one with that exact signature.
func (p *project) lastFailure(test evidence.Test, signature string) evidence.Result {
	for _, f := range slices.Backward(p.failures[test]) {
		if !f.untrusted && f.Signature.Exact == signature {
			return f.Result
		}
	}
	return evidence.Result{Test: test}
}

func said(r evidence.Result) string {
	return text.Line(text.Head(cmp.Or(r.Message, r.Stack), 2000), 300)
}

// verdicts holds the stored verdicts by test and run ID.
type verdicts map[evidence.Test]map[string]*evidence.Verdict

// tracks returns the tests' histories with their settled labels. The engine's
// "real defect" settles nothing, since that is also its word for doubt; a person's does.
func (p *project) tracks(ctx context.Context, tests []evidence.Test) ([]history.Track, verdicts, error) {
	histories, err := history.Read(ctx, p.store, evidence.HistoryQuery{Project: p.name, Tests: tests})
	if err != nil {
		return nil, nil, fmt.Errorf("read the histories: %w", err)
	}
	judged, err := p.verdicts(ctx)
	if err != nil {
		return nil, nil, err
	}
	confirmed, err := record.List[evidence.Precedent](ctx, p.store, record.Key(record.Confirmed, p.name))
	if err != nil {
		return nil, nil, err
	}
	tracks := make([]history.Track, len(tests))
	for i, test := range tests {
		labels := map[string]evidence.Label{}
		for run, v := range judged[test] {
			if v.Label != evidence.RealDefect {
				labels[run] = v.Label
			}
		}
		for _, c := range confirmed {
			if p.renamed.Current(c.Test, c.Time) == test {
				labels[c.Run] = c.Label
			}
		}
		tracks[i] = history.Track{Test: test, History: history.Fresh(histories[i]), Labels: labels}
	}
	return tracks, judged, ctx.Err()
}

func (p *project) verdicts(ctx context.Context) (verdicts, error) {
	engine, err := flakewarden.New(flakewarden.WithStore(p.store))
	if err != nil {
		return nil, err
	}
	assessments, err := engine.Assessments(ctx, []string{p.name})
	judged := verdicts{}
	for _, a := range assessments {
		for i, v := range a.Verdicts {
			test := p.renamed.Current(v.Test(), a.Time)
			if judged[test] == nil {
				judged[test] = map[string]*evidence.Verdict{}
			}
			judged[test][a.Run] = &a.Verdicts[i]
		}
	}
	return judged, err
}
