package github_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/github"
	"github.com/flakewarden/flakewarden/evidence"
)

// A step of a job reports without a token: by annotations, a summary and outputs.
func ExampleStep_Write() {
	report := &github.Report{Assessment: &flakewarden.Assessment{
		Run: "4711", Status: flakewarden.Red,
		Verdicts: []evidence.Verdict{{
			Suite: "cart", Name: "TestTotal", Label: evidence.RealDefect, Blocking: true,
			Reasons: []string{"It has never failed before."},
		}},
	}}
	// In GitHub Actions, Job.WriteStep finds the files of the summary and the outputs.
	step := github.Step{Log: os.Stdout, Outputs: os.Stdout}
	if err := step.Write(report); err != nil {
		log.Fatal(err)
	}
	// Output:
	// ::error title=real defect%3A cart TestTotal::It has never failed before.
	// status=red
	// exit-code=1
	// blocking=1
	// real-defects=1
	// flaky=0
	// environment=0
}

// A pull request's report goes on the tip of its branch, though the job tested a trial merge.
func ExampleJob_Report() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	event := filepath.Join(dir, "event.json")
	err = os.WriteFile(event, []byte(`{"pull_request": {"head": {"sha": "beef", "label": "acme:discounts"}}}`), 0o600)
	if err != nil {
		log.Fatal(err)
	}
	variables := map[string]string{
		"GITHUB_ACTIONS": "true", "GITHUB_SHA": "c0ffee", "GITHUB_EVENT_PATH": event,
		"GITHUB_WORKFLOW": "CI", "GITHUB_JOB": "test", "GITHUB_EVENT_NAME": "pull_request",
	}

	job := github.Job{Getenv: func(name string) string { return variables[name] }}
	assessment := &flakewarden.Assessment{Run: "4711", Status: flakewarden.Green}
	report := job.Report(assessment)
	fmt.Println(report.Name, "on", report.Commit, "of", report.Source) // Client.Publish takes it from here.
	// Output: CI / test (pull_request) on beef of acme:discounts
}
