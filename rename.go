package flakewarden

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/record"
)

// Rename gives the test to the history that from has so far, for every variant
// and subtest. If both names are empty, it does so for every test of the suite.
// Stored runs keep the names that they had, and a quarantine is not carried over:
// it needs a new approval.
func (e *Engine) Rename(ctx context.Context, project string, from, to evidence.Test) error {
	from.Variant, to.Variant = "", ""
	switch {
	case from == to:
		return fmt.Errorf("rename %q: the new name is the old one", from)
	case (from.Name == "") != (to.Name == ""):
		return errors.New("rename a test to a test, or a suite to a suite")
	}
	renamed, err := history.LoadRenames(ctx, e.store, project)
	if err != nil {
		return err
	}
	r := history.Rename{From: from, To: to, Time: e.now().UTC()}
	for run, err := range e.store.Runs(ctx, evidence.RunQuery{Projects: []string{project}, Limit: 1, FailedTestsOnly: true}) {
		if err != nil {
			return err
		} else if run.Time.After(r.Time) { // The runners' clocks may be ahead.
			r.Time = run.Time
		}
	}
	if n := len(renamed); n > 0 && !r.Time.After(renamed[n-1].Time) { // Renames apply in order.
		r.Time = renamed[n-1].Time.Add(time.Millisecond)
	}
	return record.Update(ctx, e.store, r.Key(project), func(stored *history.Rename, _ bool) (bool, error) {
		*stored = r
		return true, nil
	})
}

// UndoRename takes back a [Engine.Rename]. If there was none, the error wraps [evidence.ErrNotFound].
func (e *Engine) UndoRename(ctx context.Context, project string, from, to evidence.Test) error {
	stored, err := e.store.Get(ctx, history.Rename{From: from, To: to}.Key(project))
	if errors.Is(err, evidence.ErrNotFound) {
		return fmt.Errorf("the rename of %q to %q: %w", from, to, evidence.ErrNotFound)
	} else if err != nil {
		return err
	}
	stored.Value = nil
	return e.store.Put(ctx, stored)
}
