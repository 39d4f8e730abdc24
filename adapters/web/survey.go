package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/insight"
	"github.com/flakewarden/flakewarden/internal/text"
)

// survey is what takes a pass over the whole history to know. It is shared between
// requests, and never changed.
type survey struct {
	made        time.Time
	fingerprint string

	projects []string
	flakes   []insight.Flake
	// runs is newest first, and tests has those that failed most first.
	runs  []runRow
	tests []testRow
}

// The statuses of a run that has no stored verdicts, beside [flakewarden.Green].
const (
	statusFailed    flakewarden.Status = "failed"
	statusRecovered flakewarden.Status = "recovered"
)

type runRow struct {
	Project string             `json:"project"`
	ID      string             `json:"id"`
	Time    time.Time          `json:"time"`
	Commit  string             `json:"commit"`
	Branch  string             `json:"branch"`
	Author  string             `json:"author"`
	Status  flakewarden.Status `json:"status"`
	// Failed counts the tests with a failed attempt.
	Failed int  `json:"failed"`
	Flaked bool `json:"flaked"`
	// Lost is whether a flake hit it and it was not green, though no verdict blamed a defect.
	Lost bool `json:"lost"`

	labels map[evidence.Label]int
}

type testRow struct {
	Project string `json:"project"`
	evidence.Test
	// Failures counts the runs in which it had a failed attempt.
	Failures   int       `json:"failures"`
	LastFailed time.Time `json:"last_failed,omitzero"`
	Message    string    `json:"message,omitempty"`
}

type runKey struct{ project, id string }

type testKey struct {
	project string
	test    evidence.Test
}

// surveyLife bounds how late a change shows that the fingerprint misses, such as a late shard.
const surveyLife = time.Minute

// surveys keeps the latest survey of each scope. Holding turn gives the right to use
// it, so that requests that come together share one pass.
type surveys struct {
	turn    chan struct{}
	byScope map[string]*survey
}

func newSurveys() surveys { return surveys{make(chan struct{}, 1), map[string]*survey{}} }

func (d *dashboard) survey(r *request) (*survey, error) {
	ctx := r.Context()
	projects, err := d.scope(r)
	if err != nil {
		return nil, err
	}
	fingerprint, err := d.fingerprint(ctx, projects)
	if err != nil {
		return nil, err
	}
	select {
	case d.surveys.turn <- struct{}{}:
		defer func() { <-d.surveys.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	kept, scope := d.surveys.byScope, fmt.Sprintf("%q", projects)
	maps.DeleteFunc(kept, func(_ string, s *survey) bool { return d.Now().Sub(s.made).Abs() > surveyLife })
	if s := kept[scope]; s != nil && s.fingerprint == fingerprint {
		return s, nil
	}
	s, err := d.takeSurvey(ctx, projects)
	if err == nil && len(s.runs) > 0 {
		s.made, s.fingerprint, kept[scope] = d.Now(), fingerprint, s
	}
	return s, err
}

// fingerprint changes when a newer run is recorded, and when that is judged.
func (d *dashboard) fingerprint(ctx context.Context, projects []string) (string, error) {
	var fingerprint string
	for run, err := range d.engine.Store().Runs(ctx, evidence.RunQuery{Projects: projects, Limit: 1, FailedTestsOnly: true}) {
		if err != nil {
			return "", err
		}
		a, err := d.assessment(ctx, run.Project, run.ID)
		if err != nil {
			return "", err
		}
		fingerprint = fmt.Sprintf("%q %q %d %s", run.Project, run.ID, len(run.Results), status(&run, a))
	}
	return fingerprint, nil
}

// assessment returns nil for a run that has none.
func (d *dashboard) assessment(ctx context.Context, project, run string) (*flakewarden.Assessment, error) {
	a, err := d.engine.Assessment(ctx, project, run)
	if errors.Is(err, evidence.ErrNotFound) {
		return nil, nil
	}
	return a, err
}

func (d *dashboard) takeSurvey(ctx context.Context, projects []string) (*survey, error) {
	s := &survey{}
	var ranking *insight.Ranking
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		ranking, err = insight.Top(ctx, d.engine.Store(), insight.Options{Projects: projects, MainBranch: d.MainBranch})
		return err
	})
	group.Go(func() error { return s.read(ctx, d.engine, projects) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	s.flakes = ranking.Flakes
	flaked := map[runKey]bool{}
	for _, b := range ranking.Builds {
		flaked[runKey{b.Project, b.Run}] = b.Flaked
	}
	for i := range s.runs {
		run := &s.runs[i]
		run.Flaked = flaked[runKey{run.Project, run.ID}]
		run.Lost = run.Flaked && (run.Status == flakewarden.Retryable || run.Status == statusFailed)
	}
	return s, nil
}

func (s *survey) read(ctx context.Context, engine *flakewarden.Engine, projects []string) error {
	assessments, err := engine.Assessments(ctx, projects)
	if err != nil {
		return err
	}
	judged := map[runKey]*flakewarden.Assessment{}
	for i, a := range assessments {
		judged[runKey{a.Project, a.Run}] = &assessments[i]
	}
	tests, seen := map[testKey]testRow{}, map[string]bool{}
	for run, err := range engine.Store().Runs(ctx, evidence.RunQuery{Projects: projects, FailedTestsOnly: true}) {
		if err != nil {
			return err
		}
		seen[run.Project] = true
		s.runs = append(s.runs, newRunRow(&run, judged[runKey{run.Project, run.ID}]))
		for test, attempts := range failures(&run) {
			key, first := testKey{run.Project, test}, firstFailure(attempts)
			tests[key] = testRow{run.Project, test, tests[key].Failures + 1, run.Time, text.Head(cmp.Or(first.Message, first.Stack), 300)}
		}
	}
	slices.Reverse(s.runs)
	s.projects = slices.Sorted(maps.Keys(seen))
	s.tests = slices.SortedFunc(maps.Values(tests), func(a, b testRow) int {
		return cmp.Or(cmp.Compare(b.Failures, a.Failures), cmp.Compare(a.Project, b.Project), a.Compare(b.Test))
	})
	return nil
}

func newRunRow(run *evidence.Run, a *flakewarden.Assessment) runRow {
	row := runRow{
		Project: run.Project, ID: run.ID, Time: run.Time, Commit: run.Commit, Branch: run.Branch, Author: run.Author,
		Status: status(run, a), Failed: len(run.Failed()),
	}
	if a != nil {
		row.labels = map[evidence.Label]int{}
		for _, v := range a.Verdicts {
			if !v.FollowsSubtests {
				row.labels[v.Label]++
			}
		}
	}
	return row
}

// status calls a run that was never judged green only if nothing at all went wrong in it.
func status(run *evidence.Run, a *flakewarden.Assessment) flakewarden.Status {
	if a != nil {
		return a.Status
	}
	if run.Incomplete != "" || len(run.Reports) < run.ExpectedReports {
		return statusFailed
	}
	result := flakewarden.Green
	for _, attempts := range failures(run) {
		var o evidence.Observation
		for _, r := range attempts {
			o.Attempts = append(o.Attempts, r.Attempt())
		}
		if !o.PassedOnRetry() {
			return statusFailed
		}
		result = statusRecovered
	}
	return result
}

// failures returns every attempt of each test that has a failed one.
func failures(run *evidence.Run) map[evidence.Test][]evidence.Result {
	attempts := map[evidence.Test][]evidence.Result{}
	for _, test := range run.Failed() {
		attempts[test] = nil
	}
	for _, r := range run.Results {
		if earlier, failed := attempts[r.Test]; failed {
			attempts[r.Test] = append(earlier, r)
		}
	}
	return attempts
}

func firstFailure(attempts []evidence.Result) evidence.Result {
	return attempts[slices.IndexFunc(attempts, func(r evidence.Result) bool { return r.Outcome == evidence.Fail })]
}
