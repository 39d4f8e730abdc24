package insight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
)

// project is what one project's failures say, under the tests' present names.
type project struct {
	name    string
	store   flakewarden.Store
	renamed history.Renames
	newest  time.Time
	// failures holds each test's failed attempts, oldest first.
	failures map[evidence.Test][]failure
	// assessments holds the stored ones by run ID, once the tracks have been read.
	assessments map[string]*flakewarden.Assessment
}

type failure struct {
	evidence.Result
	ranAs     evidence.Test
	run       string
	time      time.Time
	untrusted bool
}

// survey reads every run of the named projects. The runs that it returns know nothing of verdicts yet.
func survey(ctx context.Context, store flakewarden.Store, names []string) (map[string]*project, []Run, error) {
	projects := map[string]*project{}
	var runs []Run
	for run, err := range store.Runs(ctx, evidence.RunQuery{Projects: names, FailedTestsOnly: true}) {
		if err != nil {
			return nil, nil, fmt.Errorf("read the runs: %w", err)
		}
		p := projects[run.Project]
		if p == nil {
			p = &project{name: run.Project, store: store, failures: map[evidence.Test][]failure{}}
			p.renamed, err = history.LoadRenames(ctx, store, run.Project)
			if err != nil {
				return nil, nil, err
			}
			projects[run.Project] = p
		}
		if !run.Untrusted {
			p.newest = run.Time
		}
		runs = append(runs, Summarise(&run, nil))
		for _, r := range run.Results {
			if r.Outcome == evidence.Fail && !symptom.IsBystander(&r) {
				ranAs := r.Test
				r.Test = p.renamed.Current(r.Test, run.Time)
				p.failures[r.Test] = append(p.failures[r.Test], failure{r, ranAs, run.ID, run.Time, run.Untrusted})
			}
		}
	}
	return projects, runs, nil
}

// present is the time that ages are measured from: that of the newest run, unless
// that is dated in the future, which must not age the rest.
func (p *project) present(now time.Time) time.Time {
	if p.newest.Before(now) {
		return p.newest
	}
	return now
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
		for _, f := range p.failures[test] {
			if symptom.Race(f.Result) { // No pass proves a race harmless.
				labels[f.run] = evidence.RealDefect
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
	assessments, err := readAssessments(ctx, p.store, []string{p.name})
	if err != nil {
		return nil, err
	}
	p.assessments = map[string]*flakewarden.Assessment{}
	judged := verdicts{}
	for _, a := range assessments {
		p.assessments[a.Run] = &a
		for i, v := range a.Verdicts {
			test := p.renamed.Current(v.Test(), a.Time)
			if judged[test] == nil {
				judged[test] = map[string]*evidence.Verdict{}
			}
			judged[test][a.Run] = &a.Verdicts[i]
		}
	}
	return judged, nil
}

func readAssessments(
	ctx context.Context, store flakewarden.Store, projects []string,
) ([]flakewarden.Assessment, error) {
	engine, err := flakewarden.New(flakewarden.WithStore(store))
	if err != nil {
		return nil, err
	}
	return engine.Assessments(ctx, projects)
}
