package flakewarden

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/record"
)

// Status is what an assessment means for the build.
type Status string

// The statuses of an assessment.
const (
	// Green means that nothing blocks.
	Green Status = "green"
	// Red means that a real defect blocks, or a flake of [WithFailOnFlake], or that tests
	// were lost and nothing explains it.
	Red Status = "red"
	// Retryable means that all that blocks is labelled flaky or environment but
	// not excused, so that the job is worth running again.
	Retryable Status = "retryable"
)

// Assessment is the engine's answer for one run.
type Assessment struct {
	// Run is the run's ID.
	Run     string    `json:"run"`
	Project string    `json:"project,omitempty"`
	Time    time.Time `json:"time"`
	Commit  string    `json:"commit,omitempty"`
	Branch  string    `json:"branch,omitempty"`

	Status Status          `json:"status"`
	Counts evidence.Counts `json:"counts"`
	// Incomplete says why tests were lost, if any were. Such a run is never green.
	Incomplete string `json:"incomplete,omitempty"`
	// Verdicts has one for each test with a failed attempt: those that block
	// first, and real defects first among them. A job that died with a log and no
	// failed test has one for the suite "job".
	Verdicts []evidence.Verdict `json:"verdicts"`
}

// ExitCode returns the command's exit code for the assessment: 0 for [Green],
// 3 for [Retryable], and otherwise 1.
func (a *Assessment) ExitCode() int {
	switch a.Status {
	case Green:
		return 0
	case Retryable:
		return 3
	}
	return 1
}

// SavedByQuarantine reports whether the run is green, and a quarantine excused a failure in it.
func (a *Assessment) SavedByQuarantine() bool {
	isQuarantined := func(v evidence.Verdict) bool { return v.Quarantine != "" }
	return a.Status == Green && slices.ContainsFunc(a.Verdicts, isQuarantined)
}

// keep stores the assessment, unless it says no more than that the run was green.
func (e *Engine) keep(ctx context.Context, a *Assessment) error {
	key := record.Key(record.Assessment, a.Project, a.Run)
	kept := false
	err := record.Update(ctx, e.store, key, func(stored *Assessment, exists bool) (bool, error) {
		// A shard that was judged earlier, and so saw less, may get here later.
		stale := stored.Counts.Attempts > a.Counts.Attempts
		*stored = *a
		kept = !stale && (exists || len(a.Verdicts) > 0 || a.Status != Green)
		return kept, nil
	})
	if err != nil || !kept {
		return err
	}
	return history.NoteChange(ctx, e.store, record.Key(a.Project), a.Time)
}

// Assessment returns the latest assessment of a run. The error wraps
// [evidence.ErrNotFound] if the run was never triaged, or was green with no failed attempt.
func (e *Engine) Assessment(ctx context.Context, project, run string) (*Assessment, error) {
	a, version, err := record.Get[Assessment](ctx, e.store, record.Key(record.Assessment, project, run))
	if err != nil {
		return nil, err
	}
	if version == 0 {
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
