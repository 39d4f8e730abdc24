package web

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/text"
)

// survey is what takes a pass over the whole history to know. It is shared between
// requests, and never changed once it is taken.
type survey struct {
	projects []string
	flakes   []insight.Flake
	// runs is newest first, and tests has those that failed most first.
	runs  []runRow
	tests []testRow
	// basis is a digest of what the ranking rests on, as far as that is cheap to read.
	basis string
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

// assessment returns nil for a run that has none.
func (d *Dashboard) assessment(ctx context.Context, project, run string) (*flakewarden.Assessment, error) {
	a, err := d.engine.Assessment(ctx, project, run)
	if errors.Is(err, evidence.ErrNotFound) {
		return nil, nil
	}
	return a, err
}

func (d *Dashboard) takeSurvey(ctx context.Context, projects []string) (*survey, error) {
	s := &survey{}
	var ranking *insight.Ranking
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		ranking, err = insight.Top(ctx, d.engine.Store(), insight.Options{Projects: projects, MainBranch: d.options.MainBranch})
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

// read fills in all but the ranking, at a fraction of its cost.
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
	basis := sha256.New()
	fmt.Fprint(basis, s.runs)
	for _, kind := range []string{record.Confirmed, record.Rename} {
		records, err := engine.Store().List(ctx, record.Key(kind))
		if err != nil {
			return err
		}
		fmt.Fprint(basis, records)
	}
	s.basis = string(basis.Sum(nil))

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
		if !history.PassedOnRetry(o) {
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
