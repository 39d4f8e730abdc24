package flakewarden

import (
	"context"
	"fmt"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/intake"
	"github.com/flakewarden/flakewarden/internal/precedent"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/snapshot"
)

// Triage records the run, judges each test that failed in it, and queues what
// the router proposes. If the store has a run with that ID, the two add up and
// the whole is judged. A run with no ID is given one, and one with no time the
// clock's. The caller's run is not changed.
//
// An error means that there is no verdict, and never that the run is green.
func (e *Engine) Triage(ctx context.Context, run evidence.Run) (*Assessment, error) {
	whole, fresh, err := e.record(ctx, run)
	if err != nil {
		return nil, err
	}
	t, err := e.judge(ctx, &whole, fresh)
	if err != nil {
		return nil, err
	}
	if err := e.propose(ctx, t); err != nil {
		return nil, fmt.Errorf("queue the proposals of run %q: %w", whole.ID, err)
	}
	a := t.assessment()
	if err := e.keep(ctx, a); err != nil {
		return nil, fmt.Errorf("store the verdicts of run %q: %w", whole.ID, err)
	}
	return a, nil
}

// Judge returns the verdicts that [Engine.Triage] would on the run as given, but
// records and proposes nothing. A test framework can call it as each test fails,
// and record the whole run at the end.
func (e *Engine) Judge(ctx context.Context, run evidence.Run) (*Assessment, error) {
	fresh := run.Time.IsZero()
	run, err := e.prepare(ctx, run, false)
	if err != nil {
		return nil, err
	}
	t, err := e.judge(ctx, &run, fresh)
	if err != nil {
		return nil, err
	}
	return t.assessment(), nil
}

// Record adds the run to history without judging it.
func (e *Engine) Record(ctx context.Context, run evidence.Run) error {
	_, _, err := e.record(ctx, run)
	return err
}

// prepare returns a copy of the run that is fit to keep and judge.
func (e *Engine) prepare(ctx context.Context, run evidence.Run, keepPages bool) (evidence.Run, error) {
	run, err := intake.Prepare(run, intake.Options{Now: e.now, TrustNamesakes: e.trustNamesakes})
	if err != nil {
		return run, err
	}
	keeper := snapshot.Keeper{Records: e.store, Logger: e.logger}
	if !history.IsMain(run.Branch, e.mainBranch) {
		keeper.Branch = run.Branch
	}
	err = intake.ComparePages(ctx, &run, keeper, keepPages)
	return run, err
}

// record returns the whole run as stored, and whether it got its time just now.
func (e *Engine) record(ctx context.Context, given evidence.Run) (whole evidence.Run, fresh bool, err error) {
	undated := given.Time.IsZero()
	run, err := e.prepare(ctx, given, true)
	if err != nil {
		return whole, false, err
	}
	if whole, err = e.store.Record(ctx, run); err != nil {
		return whole, false, fmt.Errorf("record run %q: %w", run.ID, err)
	}
	if err := precedent.Learn(ctx, e.store, &whole); err != nil {
		return whole, false, fmt.Errorf("learn from run %q: %w", run.ID, err)
	}
	return intake.WithAttachments(whole, &run), undated && whole.Time.Equal(run.Time), nil
}

// keep stores the assessment, unless it says no more than that the run was green.
func (e *Engine) keep(ctx context.Context, a *Assessment) error {
	key := record.Key(record.Assessment, a.Project, a.Run)
	return record.Update(ctx, e.store, key, func(stored *Assessment, exists bool) (bool, error) {
		// A shard that was judged earlier, and so saw less, may get here later.
		stale := stored.Counts.Attempts > a.Counts.Attempts
		*stored = *a
		return !stale && (exists || len(a.Verdicts) > 0 || a.Status != Green), nil
	})
}

// Assessment returns the latest assessment of a run. The error wraps
// [evidence.ErrNotFound] if the run was never triaged, or was green with no failed attempt.
func (e *Engine) Assessment(ctx context.Context, project, run string) (*Assessment, error) {
	a, version, err := record.Get[Assessment](ctx, e.store, record.Key(record.Assessment, project, run))
	if err != nil {
		return nil, err
	} else if version == 0 {
		return nil, fmt.Errorf("verdicts of run %q: %w", run, evidence.ErrNotFound)
	}
	return &a, nil
}

// Assessments returns the stored assessments of the projects, or of all if nil,
// oldest first. Runs that were green with no failed attempt have none.
func (e *Engine) Assessments(ctx context.Context, projects []string) ([]Assessment, error) {
	prefixes := []string{record.Key(record.Assessment)}
	if projects != nil {
		prefixes = nil
		for _, project := range projects {
			prefixes = append(prefixes, record.Key(record.Assessment, project))
		}
	}
	var all []Assessment
	for _, prefix := range prefixes {
		some, err := record.List[Assessment](ctx, e.store, prefix)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	slices.SortStableFunc(all, func(a, b Assessment) int { return a.Time.Compare(b.Time) })
	return all, nil
}
