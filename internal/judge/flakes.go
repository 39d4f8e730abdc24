package judge

import (
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
)

// unwantedFlake: a project may want flakes red, or the new ones. A person's quarantine still excuses.
func unwantedFlake(f *Failure, _ evidence.Label) (bool, string) {
	if f.run.FailOnAnyFlake {
		return f.isUnwanted(), "It blocks because this project fails on any flake that has no quarantine."
	}
	return f.isUnwanted(), "It blocks because this project fails on new flakes, " +
		"and the test has not flaked in this way apart from this change."
}

// failsOnFlakes: such a flake is red and not retryable, or the next run would pass it over.
func failsOnFlakes(r *Run, _ []evidence.Verdict) bool {
	return slices.ContainsFunc(r.Failures, (*Failure).isUnwanted)
}

func (f *Failure) isUnwanted() bool {
	s := f.Case.Summary
	if !s.PassedOnRetry && !s.PassedNarrowed || f.Cover.ID != "" {
		return false
	}
	return f.run.FailOnAnyFlake || f.run.FailOnNewFlake && history.NewFlake(f.Case)
}
