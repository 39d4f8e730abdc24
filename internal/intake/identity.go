package intake

import (
	"context"
	"crypto/rand"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/text"
)

// RunReader is the part of a flakewarden.Store that knows which IDs are taken.
type RunReader interface {
	Runs(ctx context.Context, q evidence.RunQuery) iter.Seq2[evidence.Run, error]
}

// KeepApart gives the run the ID "ID@commit" if the store holds its ID for another
// commit, as after a build counter was reset. The two would otherwise add up, and
// the passes of one commit would speak for the other.
func KeepApart(ctx context.Context, store RunReader, run *evidence.Run) error {
	if run.Commit == "" {
		return nil
	}
	q := evidence.RunQuery{Projects: []string{run.Project}, ID: run.ID, FailedTestsOnly: true}
	for held, err := range store.Runs(ctx, q) {
		if err != nil {
			return fmt.Errorf("look for run %q: %w", run.ID, err)
		}
		if held.OfOtherCommit(run) {
			run.ID += "@" + text.ShortCommit(run.Commit)
			return KeepApart(ctx, store, run)
		}
	}
	return nil
}

// deriveID names a run after its reports and circumstances, so that the same
// reports given again are the same run. Without reports to go by, it is random.
func deriveID(run *evidence.Run) string {
	if len(run.Reports) == 0 {
		return "local-" + strings.ToLower(rand.Text()[:12])
	}
	parts := []string{
		run.Commit, run.Branch, run.Variant, run.Time.UTC().String(), run.Incomplete, run.Log,
		strconv.Itoa(run.ExpectedReports), strconv.Itoa(len(run.Results)),
	}
	parts = slices.Concat(parts, slices.Sorted(slices.Values(run.Reports)), run.ChangedFiles)
	return "local-" + record.Digest(parts...)[:12]
}
