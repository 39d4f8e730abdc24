package history

import (
	"context"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

// PassesSinceChange counts the main branch's passes since the test last failed anywhere,
// from the first change that could be its fix. A lucky streak on the same code counts for nothing.
// It returns 0 at once if there cannot be enough.
func PassesSinceChange(
	ctx context.Context, store Store, project string, h evidence.History, mainBranch string, enough int,
) (int, error) {
	h = keep(h, func(o evidence.Observation) bool { return !o.Run.Untrusted })
	start := len(h)
	for start > 0 && !h[start-1].Failed() {
		start--
	}
	passes := keep(OfMain(h[start:], mainBranch), evidence.Observation.Passed)
	// Where the failure is further back than h reaches, the oldest commit may be the one that had it.
	seen := map[string]bool{"": true}
	for _, o := range h[:min(max(start, 1), len(h))] {
		seen[o.Run.Commit] = true
	}
	for i, o := range passes {
		if len(passes)-i < enough {
			break
		}
		if seen[o.Run.Commit] {
			continue
		}
		seen[o.Run.Commit] = true
		q := evidence.RunQuery{Projects: []string{project}, ID: o.Run.ID, FailedTestsOnly: true}
		for run, err := range store.Runs(ctx, q) {
			if err != nil {
				return 0, err
			}
			if run.ChangedFiles == nil || slices.ContainsFunc(run.ChangedFiles, isCode) {
				return len(passes) - i, nil
			}
		}
	}
	return 0, nil
}

func isCode(file string) bool { return !symptom.IsProse(file) }
