package github

import (
	"context"
	"time"
)

// pollEvery keeps an hour's wait to a small part of a token's requests.
const pollEvery = time.Minute

// AwaitRetry waits up to limit for the attempt that [Client.Retry] started, and reports whether
// it has completed. What a job's own token starts may raise no workflow_run event, so the
// caller cannot count on another job to report it.
func (c *Client) AwaitRetry(ctx context.Context, r *Report, limit time.Duration) (bool, error) {
	for left := limit; ; left -= pollEvery {
		run, _, err := c.api.Actions.GetWorkflowRunByID(ctx, c.owner, c.name, r.workflowRun)
		if err != nil {
			return false, explain("read the workflow run", err)
		}
		if ended := run.GetRunAttempt() > r.attempt && run.GetStatus() == "completed"; ended || left <= 0 {
			return ended, nil
		}
		if err := c.transport.Sleep(ctx, min(left, pollEvery)); err != nil {
			return false, err
		}
	}
}
