package web

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
)

// A survey is reused while the newest run stays the same. After recheckAfter its basis
// is read again, which finds late shards and feedback; after surveyLife it is dropped.
const (
	recheckAfter = time.Minute
	surveyLife   = 6 * time.Hour
)

type keptSurvey struct {
	*survey
	taken, checked time.Time
	newest         string
}

// surveys keeps the latest survey of each scope. Holding turn gives the right to use
// it, so that requests that come together share one pass.
type surveys struct {
	turn    chan struct{}
	byScope map[string]*keptSurvey
}

func newSurveys() surveys { return surveys{make(chan struct{}, 1), map[string]*keptSurvey{}} }

func (d *Dashboard) survey(r *request) (*survey, error) {
	projects, err := d.scope(r)
	if err != nil {
		return nil, err
	}
	return d.surveyOf(r.Context(), projects)
}

func (d *Dashboard) surveyOf(ctx context.Context, projects []string) (*survey, error) {
	select {
	case d.surveys.turn <- struct{}{}:
		defer func() { <-d.surveys.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	newest, err := d.newestRun(ctx, projects)
	if err != nil {
		return nil, err
	}
	now, all, scope := d.options.Now(), d.surveys.byScope, fmt.Sprintf("%q", projects)
	maps.DeleteFunc(all, func(_ string, k *keptSurvey) bool { return now.Sub(k.taken).Abs() > surveyLife })
	if kept := all[scope]; kept != nil && kept.newest == newest {
		if now.Sub(kept.checked).Abs() <= recheckAfter {
			return kept.survey, nil
		}
		_, basis, err := d.list(ctx, projects)
		if err != nil {
			return nil, err
		}
		if basis == kept.basis {
			kept.checked = now
			return kept.survey, nil
		}
	}
	s, err := d.takeSurvey(ctx, projects)
	// A project that a visitor made up has no runs, and so takes no room.
	if err == nil && len(s.runs) > 0 {
		all[scope] = &keptSurvey{s, now, now, newest}
	}
	return s, err
}

// newestRun returns text that changes when a newer run is recorded, and when that is judged.
func (d *Dashboard) newestRun(ctx context.Context, projects []string) (string, error) {
	query := evidence.RunQuery{Projects: projects, Until: d.options.Now(), Limit: 1, FailedTestsOnly: true}
	for run, err := range d.engine.Store().Runs(ctx, query) {
		if err != nil {
			return "", err
		}
		a, err := d.assessment(ctx, run.Project, run.ID)
		return fmt.Sprint(insight.Summarise(&run, a)), err
	}
	return "", nil
}
