package intake

import (
	"context"
	"fmt"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/snapshot"
)

// ComparePages fills in what page snapshots show about the failures of a
// prepared run. If keep is set, it also stores the snapshots of tests that passed.
func ComparePages(ctx context.Context, run *evidence.Run, keeper snapshot.Keeper, keep bool) error {
	if run.Untrusted { // It could name any file, and any selector for the comparison to run.
		for i := range run.Results {
			run.Results[i].Attachments = nil
		}
	}
	if !snapshot.Any(run) {
		return ctx.Err()
	}
	err := keeper.Compare(ctx, run)
	if err == nil && keep {
		err = keeper.Keep(ctx, run)
	}
	if err != nil {
		return fmt.Errorf("page snapshots of run %q: %w", run.ID, err)
	}
	for i := range run.Results {
		scrubPage(&run.Results[i])
	}
	return nil
}

// WithAttachments gives the failed attempts of the stored run the attachments
// that they came with, which no store keeps, and from which baselines are drafted.
func WithAttachments(whole evidence.Run, given *evidence.Run) evidence.Run {
	attached := func(r evidence.Result) bool { return r.Outcome == evidence.Fail && len(r.Attachments) > 0 }
	if !slices.ContainsFunc(given.Results, attached) {
		return whole
	}
	failed := map[evidence.Test][][]evidence.Attachment{}
	for _, r := range given.Results {
		if r.Outcome == evidence.Fail {
			failed[r.Test] = append(failed[r.Test], r.Attachments)
		}
	}
	whole.Results = slices.Clone(whole.Results) // The store may hold the same memory.
	// The given attempts are a test's latest.
	for i, r := range slices.Backward(whole.Results) {
		if rest := failed[r.Test]; r.Outcome == evidence.Fail && len(rest) > 0 {
			whole.Results[i].Attachments, failed[r.Test] = rest[len(rest)-1], rest[:len(rest)-1]
		}
	}
	return whole
}
