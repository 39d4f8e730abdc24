package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/internal/record"
)

// BackfillOptions says which workflow runs to read.
type BackfillOptions struct {
	ReadOptions
	// Workflow is a workflow's file name, such as "ci.yml". The default is all of them.
	Workflow string
	// Since leaves out workflow runs that were created earlier. The default is 30
	// days ago, which is as long as a run can be attempted again.
	Since time.Time
	// TriageSince, if set, has the attempts that started from then on triaged, and not
	// only recorded. That stores their verdicts and queues their proposals.
	TriageSince time.Time
	// Progress is called after each workflow run that was read.
	Progress func(Backfilled)
}

// Backfilled counts the work of [Client.Backfill].
type Backfilled struct {
	// Found is the number of workflow runs with an attempt to read, and Read of those that now are.
	Found int `json:"found"`
	Read  int `json:"read"`
	// Runs is the number of runs of tests that they gave.
	Runs int `json:"runs"`
}

// cursor says how far a workflow run has been read. Its time lets it be pruned with its runs.
type cursor struct {
	Attempts int       `json:"attempts"`
	Time     time.Time `json:"time"`
}

// Backfill records what every attempt at each completed workflow run left in its
// artifacts and in the logs of its failed jobs, oldest first. It keeps its place in
// the engine's store, so it reads only what is new, and after an error goes on
// where it stopped. A fork's runs are recorded as untrusted.
func (c *Client) Backfill(
	ctx context.Context, e *flakewarden.Engine, options BackfillOptions,
) (done Backfilled, err error) {
	now := c.config.Now()
	listed, err := c.listRuns(ctx, options.Workflow, cmp.Or(options.Since, now.AddDate(0, 0, -30)), now.Add(time.Hour))
	if err != nil {
		return done, err
	}
	// Other artifacts are other history, so a corrected pattern reads the runs again.
	selection := record.Digest(strings.ToLower(c.config.Repository), fmt.Sprint(options.Artifacts))[:8]
	key := func(run *gh.WorkflowRun) string {
		return record.Key(record.GitHubRun, options.Project, selection, strconv.FormatInt(run.GetID(), 10))
	}
	var unread []*gh.WorkflowRun
	read := map[int64]int{}
	for _, run := range listed {
		at, _, err := record.Get[cursor](ctx, e.Store(), key(run))
		if err != nil {
			return done, err
		}
		// Pages shift as runs complete, and may repeat one.
		if _, repeated := read[run.GetID()]; !repeated && at.Attempts < run.GetRunAttempt() {
			unread, read[run.GetID()] = append(unread, run), at.Attempts
		}
	}
	slices.SortFunc(unread, func(a, b *gh.WorkflowRun) int {
		return cmp.Or(a.GetCreatedAt().Compare(b.GetCreatedAt().Time), cmp.Compare(a.GetID(), b.GetID()))
	})
	done.Found = len(unread)
	for _, run := range unread {
		runs, err := c.ingest(ctx, e, run, read[run.GetID()], options)
		done.Runs += runs
		if err != nil {
			return done, fmt.Errorf("workflow run %d: %w", run.GetID(), err)
		}
		err = record.Update(ctx, e.Store(), key(run), func(at *cursor, _ bool) (bool, error) {
			*at = cursor{max(at.Attempts, run.GetRunAttempt()), run.GetRunStartedAt().UTC()}
			return true, nil
		})
		if err != nil {
			return done, err
		}
		done.Read++
		if options.Progress != nil {
			options.Progress(done)
		}
	}
	return done, nil
}

// ingest records the attempts at a workflow run that come after those already read.
func (c *Client) ingest(
	ctx context.Context, e *flakewarden.Engine, latest *gh.WorkflowRun, read int, options BackfillOptions,
) (runs int, err error) {
	attempts, err := c.readAttempts(ctx, latest, options.ReadOptions)
	if err != nil {
		return 0, err
	}
	for _, a := range attempts[read:] {
		for _, run := range a.runs {
			if !options.TriageSince.IsZero() && !run.Time.Before(options.TriageSince) {
				_, err = e.Triage(ctx, run)
			} else {
				err = e.Record(ctx, run)
			}
			if err != nil {
				return runs, err
			}
			runs++
		}
	}
	return runs, nil
}

// listLimit is how many runs GitHub lists for one query, however it is paged.
const listLimit = 1000

// listRuns lists the completed runs that were created in a span, halving it while it has too many.
func (c *Client) listRuns(
	ctx context.Context, workflow string, from, to time.Time,
) (runs []*gh.WorkflowRun, err error) {
	from, to = from.UTC().Truncate(time.Second), to.UTC().Truncate(time.Second)
	query := &gh.ListWorkflowRunsOptions{
		Status:              "completed",
		Created:             from.Format(time.RFC3339) + ".." + to.Format(time.RFC3339),
		ExcludePullRequests: true,
		ListOptions:         fullPages(),
	}
	for {
		var page *gh.WorkflowRuns
		var resp *gh.Response
		if workflow == "" {
			page, resp, err = c.api.Actions.ListRepositoryWorkflowRuns(ctx, c.owner, c.name, query)
		} else {
			page, resp, err = c.api.Actions.ListWorkflowRunsByFileName(ctx, c.owner, c.name, workflow, query)
		}
		if err != nil {
			return nil, explain("list the runs of "+cmp.Or(workflow, c.config.Repository), err)
		}
		if page.GetTotalCount() >= listLimit && to.After(from) {
			break
		}
		runs = append(runs, page.WorkflowRuns...)
		query.Page = resp.NextPage
		if query.Page == 0 {
			return runs, nil
		}
	}
	middle := from.Add(to.Sub(from) / 2).Truncate(time.Second)
	runs, err = c.listRuns(ctx, workflow, from, middle)
	if err != nil {
		return nil, err
	}
	later, err := c.listRuns(ctx, workflow, middle.Add(time.Second), to)
	return append(runs, later...), err
}
