package github

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Triage reads a completed workflow run as [Client.Backfill] does, triages its latest
// attempt, and returns one report for all of its jobs. That is not green while a job
// that failed or was cancelled is unaccounted for. It writes nothing to GitHub.
func (c *Client) Triage(
	ctx context.Context, e *flakewarden.Engine, workflowRun int64, options ReadOptions,
) (*Report, error) {
	latest, _, err := c.api.Actions.GetWorkflowRunByID(ctx, c.owner, c.name, workflowRun)
	if err != nil {
		return nil, explain(fmt.Sprintf("read workflow run %d", workflowRun), err)
	} else if latest.GetStatus() != "completed" {
		return nil, fmt.Errorf("workflow run %d is %s; triage it once it has completed, as on the workflow_run event",
			workflowRun, latest.GetStatus())
	}
	attempts, err := c.readAttempts(ctx, latest, options)
	if err != nil {
		return nil, fmt.Errorf("workflow run %d: %w", workflowRun, err)
	}
	for _, a := range attempts { // Each job is judged with all the others in view.
		for _, run := range a.runs {
			if err := e.Record(ctx, run); err != nil {
				return nil, err
			}
		}
	}
	a := attempts[len(attempts)-1]
	r := &Report{
		Name:        a.checkName(),
		Commit:      a.GetHeadSHA(),
		Source:      a.source(),
		URL:         a.url(),
		workflowRun: workflowRun,
		attempt:     a.GetRunAttempt(),
		repeated:    slices.ContainsFunc(attempts[:len(attempts)-1], func(b *attempt) bool { return !b.awaitedApproval() }),
		abandoned:   a.GetConclusion() == "cancelled" && !a.failed || a.awaitedApproval(),
	}
	whole := flakewarden.Assessment{
		Run:      strings.TrimSuffix(a.idPrefix(), "-"),
		Project:  options.Project,
		Time:     a.GetRunStartedAt().UTC(),
		Commit:   a.GetHeadSHA(),
		Status:   flakewarden.Green,
		Verdicts: []evidence.Verdict{},
	}
	for _, run := range a.runs {
		part, err := e.Triage(ctx, run)
		if err != nil {
			return nil, err
		}
		whole.Branch = part.Branch
		add(&whole, part)
	}
	if why := a.unaccounted(attempts); why != "" {
		add(&whole, &flakewarden.Assessment{Status: flakewarden.Red, Incomplete: why})
	}
	r.Assessment = &whole
	return r, nil
}

// checkName keeps a push's run, which tested other code, from overwriting the check of
// the same commit's pull request. A merge queue needs the name that a pull request has.
func (a *attempt) checkName() string {
	if event := a.GetEvent(); event != "pull_request" && event != "merge_group" {
		return a.GetName() + " (" + event + ")"
	}
	return a.GetName()
}

// unaccounted says why the attempt cannot be called green on its runs' word, if it cannot.
func (a *attempt) unaccounted(all []*attempt) string {
	switch {
	case len(a.unsettled) > 0:
		names := text.Line(strings.Join(a.unsettled, ", "), 300)
		return text.Count(len(a.unsettled), "job") + " did not pass and did not run to the end in this attempt: " + names
	case a.GetConclusion() != "success" && (a.GetConclusion() != "failure" || len(a.runs) == 0):
		return "the workflow run ended as " + a.GetConclusion()
	case !slices.ContainsFunc(all, func(b *attempt) bool { return len(b.runs) > 0 }):
		return "no artifact holds a test report"
	}
	return ""
}

// add makes whole as grave as part, and keeps the gravest verdicts first.
func add(whole, part *flakewarden.Assessment) {
	if whole.Status != flakewarden.Red && part.Status != flakewarden.Green {
		whole.Status = part.Status
	}
	whole.Counts.Attempts += part.Counts.Attempts
	whole.Counts.Passed += part.Counts.Passed
	whole.Counts.Failed += part.Counts.Failed
	whole.Counts.Skipped += part.Counts.Skipped
	lost := evidence.Run{Incomplete: whole.Incomplete}
	lost.MarkIncomplete(part.Incomplete)
	whole.Incomplete = lost.Incomplete

	mildness := func(v evidence.Verdict) int {
		switch {
		case !v.Blocking:
			return 2
		case v.Label != evidence.RealDefect:
			return 1
		}
		return 0
	}
	whole.Verdicts = append(whole.Verdicts, part.Verdicts...)
	slices.SortStableFunc(whole.Verdicts, func(a, b evidence.Verdict) int { return mildness(a) - mildness(b) })
}

// Retry runs the failed jobs of a workflow run again, if this was the first attempt that ran and
// all that blocks is a passing fault of the environment. The report is one that [Client.Triage] returned.
// Retry reports whether the jobs were started or, with writing off, would be.
func (c *Client) Retry(ctx context.Context, r *Report) (bool, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	other := func(v evidence.Verdict) bool {
		return v.Blocking && (v.Label != evidence.Environment || v.Cause == evidence.OutsideChange)
	}
	retryable := r.attempt > 0 && !r.repeated && r.Assessment.Status == flakewarden.Retryable
	if !retryable || slices.ContainsFunc(r.Assessment.Verdicts, other) {
		return false, nil
	}
	return c.ensure(ctx, func() (*write, error) {
		run, _, err := c.api.Actions.GetWorkflowRunByID(ctx, c.owner, c.name, r.workflowRun)
		unchanged := run.GetRunAttempt() == r.attempt && run.GetStatus() == "completed"
		if err != nil || !unchanged || run.GetConclusion() != "failure" {
			return nil, explain("read the workflow run", err)
		}
		return &write{"retry", fmt.Sprintf("run the failed jobs of workflow run %d again", r.workflowRun), func() error {
			_, err := c.api.Actions.RerunFailedJobsByID(ctx, c.owner, c.name, r.workflowRun)
			return err
		}}, nil
	})
}
