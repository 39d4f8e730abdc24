package insight

import (
	"context"
	"errors"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/internal/history"
)

// Refresh brings the stored summaries of the projects up to date, so that the next question
// need not. Call it after recording many runs. No answer depends on it.
func Refresh(ctx context.Context, store flakewarden.Store, opts Options) error {
	_, err := summaries(ctx, store, opts)
	return err
}

// Within these, an update takes about as long as the triage of a small run.
const (
	mostChangesBehind = 32
	mostTracked       = 500
)

// KeepUp is [Refresh] of one project for a build, which should not wait long. It leaves the work
// to the next question if the summary is far behind, must be made again, or tracks over 500 tests.
func KeepUp(ctx context.Context, store flakewarden.Store, project string, opts Options) error {
	changes, err := history.LoadChanges(ctx, store, project)
	if err != nil {
		return err
	}
	var p progress
	shelf := newShelf(store, project, opts.MainBranch)
	if err := shelf.get(ctx, progressPart, &p); err != nil && !errors.Is(err, errUnusable) {
		return err
	}
	behind := changes.Count - p.Seen
	mustRebuild := !p.Settled.IsZero() && changes.Reach(p.Seen, p.Settled)
	if behind == 0 || behind > mostChangesBehind || mustRebuild || p.Tracked > mostTracked {
		return nil
	}
	_, err = current(ctx, store, project, opts)
	return err
}
