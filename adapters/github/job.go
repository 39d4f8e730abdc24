package github

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/ci"
	"github.com/flakewarden/flakewarden/adapters/runfile"
	"github.com/flakewarden/flakewarden/evidence"
)

// Job is the CI job that is running, as its variables describe it. Its methods take no token.
type Job struct {
	// Getenv reads a variable. The default is [os.Getenv].
	Getenv func(string) string
}

func (j Job) getenv(name string) string {
	if j.Getenv == nil {
		return os.Getenv(name)
	}
	return j.Getenv(name)
}

// Report returns the job's report of an assessment. Outside CI it names no commit, and so cannot be published.
func (j Job) Report(a *flakewarden.Assessment) *Report {
	job, _ := ci.Detect(j.getenv)
	r := &Report{Assessment: a, Commit: job.Commit, URL: job.URL}
	if job.System == "github" {
		r.Name = os.Expand("$GITHUB_WORKFLOW / $GITHUB_JOB ($GITHUB_EVENT_NAME)", j.getenv)
		r.Commit, r.Source = cmp.Or(job.Tip, job.Commit), job.Source
	}
	return r
}

// WriteStep is [Step.Write] to the files that GitHub Actions names, with annotations
// to log, which is standard output or standard error. Elsewhere it does nothing.
func (j Job) WriteStep(log io.Writer, r *Report) (err error) {
	if job, _ := ci.Detect(j.getenv); job.System != "github" {
		return nil
	}
	step := Step{Log: log}
	files := map[string]*io.Writer{"GITHUB_STEP_SUMMARY": &step.Summary, "GITHUB_OUTPUT": &step.Outputs}
	for variable, to := range files {
		name := j.getenv(variable)
		if name == "" {
			continue
		}
		file, openErr := os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
		if openErr != nil {
			return fmt.Errorf("$%s: %w", variable, openErr)
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		*to = file
	}
	return step.Write(r)
}

// SaveRun writes the assessment's whole run as a run file, for [Client.Backfill] to find in an artifact.
func SaveRun(ctx context.Context, store flakewarden.Store, a *flakewarden.Assessment, path string) error {
	for run, err := range store.Runs(ctx, evidence.RunQuery{Projects: []string{a.Project}, ID: a.Run}) {
		if err != nil {
			return err
		}
		var line bytes.Buffer
		if err := runfile.Write(&line, run); err != nil {
			return err
		}
		return os.WriteFile(path, line.Bytes(), 0o666)
	}
	return fmt.Errorf("the store has no run %q to save; use the --db that triage used", a.Run)
}
