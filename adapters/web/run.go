package web

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
)

type runData struct {
	evidence.Run
	// Results hides the run's own, of which Failures has those that matter.
	Results  []evidence.Result  `json:"results,omitempty"`
	Status   flakewarden.Status `json:"status"`
	Counts   evidence.Counts    `json:"counts"`
	Failures paged[failedTest]  `json:"failures"`

	Assessment *flakewarden.Assessment `json:"-"`
}

// failedTest is a test that failed in a run, under the name that it ran as.
type failedTest struct {
	evidence.Test
	// Verdict is nil if the run was only imported.
	Verdict    *evidence.Verdict   `json:"verdict"`
	Attempts   []evidence.Result   `json:"attempts"`
	Flaked     bool                `json:"flaked"`
	Correction *evidence.Precedent `json:"correction,omitempty"`

	Failure failure `json:"-"`
	// Strip ends with this run.
	Strip evidence.History `json:"-"`
}

// Said returns the message of the first failed attempt. A job that died has no attempts.
func (f failedTest) Said() string {
	if i := slices.IndexFunc(f.Attempts, func(r evidence.Result) bool { return r.Outcome == evidence.Fail }); i >= 0 {
		return f.Attempts[i].Message
	}
	return f.Verdict.Message
}

func (d *Dashboard) run(r *request) (any, error) {
	ctx := r.Context()
	project, err := d.project(r.query.Get("project"))
	if err != nil {
		return nil, err
	}
	run, err := d.findRun(ctx, evidence.RunQuery{Projects: []string{project}, ID: r.query.Get("id")})
	if err != nil {
		return nil, err
	}
	a, err := d.engine.Assessment(ctx, project, run.ID)
	if err != nil && !errors.Is(err, evidence.ErrNotFound) {
		return nil, err
	}
	renames, err := history.LoadRenames(ctx, d.engine.Store(), project)
	if err != nil {
		return nil, err
	}
	matches := search(r.query)
	found := keep(failedTests(&run, a), func(f failedTest) bool {
		fields := []string{f.String(), renames.Current(f.Test, run.Time).String(), f.Said()}
		for _, attempt := range f.Attempts {
			fields = append(fields, attempt.Message)
		}
		return matches(fields...)
	})
	data := runData{Run: run, Status: insight.Summarise(&run, a).Status, Counts: run.Counts(), Assessment: a}
	if data.Failures, err = paginate(r, found); err != nil {
		return nil, err
	}
	return data, d.completeFailures(ctx, &run, data.Failures.Items)
}

// findRun returns the run whose ID the query has.
func (d *Dashboard) findRun(ctx context.Context, q evidence.RunQuery) (evidence.Run, error) {
	if q.ID != "" {
		for run, err := range d.engine.Store().Runs(ctx, q) {
			return run, err
		}
	}
	return evidence.Run{}, evidence.ErrNotFound
}

// failedTests keeps the order of the verdicts, which has what blocks first.
func failedTests(run *evidence.Run, a *flakewarden.Assessment) []failedTest {
	var all []failedTest
	attempts := history.Attempts(run, run.Failed())
	for _, v := range cmp.Or(a, &flakewarden.Assessment{}).Verdicts {
		own := append([]evidence.Result{}, attempts[v.Test()]...)
		all = append(all, failedTest{Test: v.Test(), Verdict: &v, Attempts: own})
		delete(attempts, v.Test())
	}
	for _, test := range slices.SortedFunc(maps.Keys(attempts), evidence.Test.Compare) {
		all = append(all, failedTest{Test: test, Attempts: attempts[test]})
	}
	return all
}

// completeFailures adds what the rest of history says of one page of a run's failures.
func (d *Dashboard) completeFailures(ctx context.Context, run *evidence.Run, page []failedTest) error {
	if len(page) == 0 {
		return nil
	}
	tests := make([]evidence.Test, len(page))
	for i, f := range page {
		tests[i] = f.Test
	}
	known, err := insight.FailuresOf(ctx, d.engine.Store(), run, tests, d.asking(nil))
	if err != nil {
		return err
	}
	for i, f := range known {
		tests[i] = f.Test
	}
	strips, err := d.strips(ctx, run.Project, run.Time, tests...)
	if err != nil {
		return err
	}
	places := d.placesOf(ctx, run)
	for i, f := range known {
		f.Run, f.Commit = run.ID, run.Commit // A job that died has no attempt to tell them.
		page[i].Failure, page[i].Strip = failure{run.Project, f.Test, f.Event, places}, strips[i]
		page[i].Flaked, page[i].Correction = f.Flaked, f.Correction
	}
	return nil
}
