package flakewarden

import (
	"time"

	"github.com/flakewarden/flakewarden/evidence"
)

// Status is what an assessment means for the build.
type Status string

// The statuses of an assessment.
const (
	// Green means that nothing blocks.
	Green Status = "green"
	// Red means that a real defect blocks, or that tests were lost and nothing explains it.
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
