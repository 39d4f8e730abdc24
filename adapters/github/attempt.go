package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"github.com/flakewarden/flakewarden/adapters/ci"
	"github.com/flakewarden/flakewarden/adapters/report"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/git"
	"github.com/flakewarden/flakewarden/internal/text"
)

// ReadOptions says how workflow runs become runs of tests.
type ReadOptions struct {
	// Project is the project that they are recorded in.
	Project string
	// Artifacts selects artifacts by name; nil selects all. A group named "variant"
	// gives the matrix cell. Without one, artifacts are shards, unless they repeat
	// each other's tests: then each one's name is its variant.
	Artifacts *regexp.Regexp
}

// attempt is one attempt at a workflow run.
type attempt struct {
	*gh.WorkflowRun
	artifacts []*gh.Artifact
	// unread names the artifacts that could not be used, and may have held any failure.
	unread []string
	// runs has one for each matrix cell or job that left results, and one for each other job that failed.
	runs []evidence.Run
	// unsettled names the jobs that did not pass, and of which runs says nothing.
	unsettled []string
	// failed is set if a job failed or ran out of time in this attempt.
	failed bool
}

// readAttempts reads every attempt at a workflow run, in order.
func (c *Client) readAttempts(ctx context.Context, latest *gh.WorkflowRun, options ReadOptions) ([]*attempt, error) {
	var attempts []*attempt
	for n := 1; n < latest.GetRunAttempt(); n++ {
		earlier, _, err := c.api.Actions.GetWorkflowRunAttempt(ctx, c.owner, c.name, latest.GetID(), n, nil)
		if err != nil {
			return nil, explain("read an attempt", err)
		}
		attempts = append(attempts, &attempt{WorkflowRun: earlier})
	}
	attempts = append(attempts, &attempt{WorkflowRun: latest})

	listed := c.api.Actions.ListWorkflowRunArtifactsIter(ctx, c.owner, c.name, latest.GetID(), new(fullPages()))
	// An artifact names no attempt, and ids are not in order of time.
	for artifact, err := range listed {
		if err != nil {
			return nil, explain("list artifacts", err)
		}
		if options.Artifacts != nil && !options.Artifacts.MatchString(artifact.GetName()) {
			continue
		}
		for _, a := range slices.Backward(attempts) {
			if !a.GetRunStartedAt().After(artifact.GetCreatedAt().Time) {
				a.artifacts = append(a.artifacts, artifact)
				break
			}
		}
	}
	matrix := false // One cell that is run again alone is still a cell.
	for _, a := range attempts {
		uploads, err := c.readUploads(ctx, a, options)
		if err != nil {
			return nil, err
		}
		matrix = matrix || repeatTests(uploads)
		if err := c.assemble(ctx, a, uploads, matrix, options); err != nil {
			return nil, err
		}
	}
	return attempts, nil
}

// actionArtifact starts the names of the artifacts that the action uploads.
const actionArtifact = "flakewarden-run-"

func (c *Client) readUploads(ctx context.Context, a *attempt, options ReadOptions) ([]upload, error) {
	artifacts := slices.SortedFunc(slices.Values(a.artifacts), func(x, y *gh.Artifact) int {
		return cmp.Or(cmp.Compare(x.GetName(), y.GetName()), cmp.Compare(x.GetID(), y.GetID()))
	})
	// A job that uses the action may upload its reports too, and they must not count twice.
	fromAction := func(artifact *gh.Artifact) bool { return strings.HasPrefix(artifact.GetName(), actionArtifact) }
	onlyAction := options.Artifacts == nil && slices.ContainsFunc(artifacts, fromAction)
	var uploads []upload
	for _, artifact := range artifacts {
		if onlyAction && !fromAction(artifact) {
			continue
		}
		switch u, err := c.readArtifact(ctx, artifact); {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err == nil:
			uploads = append(uploads, u)
		case errors.Is(err, errUnusable):
			a.unread = append(a.unread, artifact.GetName())
			c.config.Logger.WarnContext(ctx, "an artifact was passed over",
				"run", a.GetID(), "artifact", artifact.GetName(), "error", err)
		case !errors.Is(err, report.ErrNoReport):
			return nil, fmt.Errorf("read artifact %q: %w", artifact.GetName(), err)
		}
	}
	return uploads, nil
}

// repeatTests reports whether two uploads ran one test. Taken for shards, a test that
// always fails in one cell of a matrix would seem to be flaky.
func repeatTests(uploads []upload) bool {
	ranIn := map[evidence.Test]string{}
	for _, u := range uploads {
		for i := range u.run.Results {
			r := &u.run.Results[i]
			if r.Outcome == evidence.Skip || r.Name == "" {
				continue
			} else if other, seen := ranIn[r.Test]; seen && other != u.name {
				return true
			}
			ranIn[r.Test] = u.name
		}
	}
	return false
}

// assemble makes the attempt's runs of its uploads, and of the logs of its failed jobs.
func (c *Client) assemble(ctx context.Context, a *attempt, uploads []upload, matrix bool, options ReadOptions) error {
	var alone []evidence.Run
	number := int64(a.GetRunAttempt())
	jobs := c.api.Actions.ListWorkflowJobsAttemptIter(ctx, c.owner, c.name, a.GetID(), number, new(fullPages()))
	for job, err := range jobs {
		if err != nil {
			return explain("list jobs", err)
		}
		run, err := c.readJob(ctx, a, job, uploads)
		if err != nil {
			return err
		} else if run != nil {
			alone = append(alone, *run)
		}
	}
	for _, u := range uploads {
		run := u.run
		if !u.described {
			run.Variant = variant(u.name, matrix, options.Artifacts)
			run.ID = a.idPrefix() + cmp.Or(run.Variant, "reports")
		} else if !strings.HasPrefix(run.ID, a.idPrefix()) { // It must not add to another workflow run's.
			run.ID = a.idPrefix() + run.ID
		}
		run.ID = text.Line(run.ID, nameLimit)
		if i := slices.IndexFunc(a.runs, func(r evidence.Run) bool { return r.ID == run.ID }); i >= 0 {
			a.runs[i], _ = a.runs[i].Merge(run)
		} else {
			a.runs = append(a.runs, run)
		}
	}
	a.runs = append(a.runs, alone...)
	for i := range a.runs {
		a.describe(&a.runs[i], options.Project)
	}
	return nil
}

// readJob accounts for a job that did not pass. It returns a run if the job's uploads do not tell all.
func (c *Client) readJob(
	ctx context.Context, a *attempt, job *gh.WorkflowJob, uploads []upload,
) (*evidence.Run, error) {
	conclusion := job.GetConclusion()
	switch {
	case conclusion == "success", conclusion == "skipped", conclusion == "neutral":
		return nil, nil
	case conclusion != "failure" && conclusion != "timed_out" && conclusion != "cancelled",
		job.GetStartedAt().Before(a.GetRunStartedAt().Time): // It is listed again, but was not run again.
		a.unsettled = append(a.unsettled, job.GetName())
		return nil, nil
	}
	said, err := c.notices(ctx, job)
	if err != nil {
		return nil, err
	}
	timedOut := conclusion == "timed_out" || said.timedOut()
	if conclusion == "cancelled" && !timedOut {
		a.unsettled = append(a.unsettled, job.GetName())
		return nil, nil
	}
	a.failed = true
	log, err := c.jobLog(ctx, job)
	if err != nil {
		return nil, err
	}
	log = said.complete(log)
	fromThisJob := func(name string) bool { return uploadedBy(log, name) }
	whole := explainFailure(uploads, log) && !slices.ContainsFunc(a.unread, fromThisJob)
	run := &evidence.Run{ID: fmt.Sprintf("%sjob-%d", a.idPrefix(), job.GetID()), Variant: job.GetName(), Log: log}
	switch {
	case timedOut: // Whatever it uploaded, tests may have been left.
		run.MarkIncomplete(fmt.Sprintf("the job %q ran past its time limit", job.GetName()))
	case whole:
		return nil, nil
	default:
		run.MarkIncomplete(fmt.Sprintf("the job %q failed, and its reports are missing or cannot all be read", job.GetName()))
	}
	return run, nil
}

// explainFailure gives a failed job's log to the results that it uploaded, and reports
// whether there are any.
func explainFailure(uploads []upload, log string) bool {
	var own []*upload
	var together evidence.Run
	for i, u := range uploads {
		if uploadedBy(log, u.name) {
			own, together.Results = append(own, &uploads[i]), append(together.Results, u.run.Results...)
		}
	}
	together.NoteExitStatus(1)
	for _, u := range own {
		u.run.Log = cmp.Or(u.run.Log, log)
		if together.Incomplete != "" && u.run.Incomplete == "" {
			u.run.MarkIncomplete("the job failed, and no failed test explains that")
		}
	}
	return len(own) > 0
}

// uploadedBy looks for the line that actions/upload-artifact prints: nothing else tells
// which job an artifact came from.
func uploadedBy(log, artifact string) bool {
	return strings.Contains(log, "Artifact "+artifact+" has been successfully uploaded")
}

func variant(artifact string, matrix bool, pattern *regexp.Regexp) string {
	if pattern != nil && pattern.SubexpIndex("variant") >= 0 {
		return pattern.FindStringSubmatch(artifact)[pattern.SubexpIndex("variant")]
	} else if matrix {
		return artifact
	}
	return ""
}

// idPrefix also starts the ID that package ci gives a job's run, so that the two add up.
func (a *attempt) idPrefix() string {
	return fmt.Sprintf("github-%d-%d-", a.GetID(), a.GetRunAttempt())
}

// describe sets what GitHub vouches for, whatever an artifact claimed.
func (a *attempt) describe(run *evidence.Run, project string) {
	run.Project, run.Time, run.URL = project, a.GetRunStartedAt().UTC(), a.url()
	branch, _, _ := ci.QueueBranch(a.GetHeadBranch())
	onPull := strings.HasPrefix(a.GetEvent(), "pull_request")
	// A job can check out other code than its workflow run names, and then says so.
	moved := run.Commit != "" && git.Committed(run.Commit) != a.GetHeadSHA() && run.Branch != "" && run.Branch != branch
	switch {
	case a.fromFork():
		run.Branch, run.Commit, run.Author, run.Untrusted = a.source(), "", "", true
	case ci.MayTestAnyCode(a.GetEvent()):
		run.Branch, run.Author, run.Untrusted = a.source(), "", true
		run.Commit = git.Unseen(a.GetHeadSHA(), strconv.FormatInt(a.GetID(), 10))
	case strings.HasPrefix(run.Branch, otherCheckout):
	case moved && !onPull: // Its word is not enough to make it a branch of the project.
		run.Branch = otherCheckout + run.Branch
	default:
		run.Branch = branch
	}
	run.Author = cmp.Or(run.Author, a.GetActor().GetLogin())
	if run.Commit == "" {
		run.Commit = a.GetHeadSHA()
		// What was tested is a trial merge, which only this run's attempts are known to share.
		if onPull {
			run.Commit += fmt.Sprintf("%s%d", trialMerge, a.GetID())
		}
	}
	if message := a.GetHeadCommit().GetMessage(); run.CommitMessages == nil && message != "" {
		run.CommitMessages = []string{message}
	}
}

// otherCheckout starts the branch that [ci.Locate] gives to code which it cannot place.
const otherCheckout = "checkout:"

// trialMerge joins a pull request's commit and a workflow run's id, to name a merge whose hash is unknown.
const trialMerge = "+merge."

func (a *attempt) url() string {
	run, _, _ := strings.Cut(a.GetHTMLURL(), "/attempts/")
	return fmt.Sprintf("%s/attempts/%d", run, a.GetRunAttempt())
}

// awaitedApproval reports whether the attempt is only a fork's wait for leave to run.
func (a *attempt) awaitedApproval() bool { return a.GetConclusion() == "action_required" }

func (a *attempt) fromFork() bool {
	return a.HeadRepository == nil || a.HeadRepository.GetID() != a.GetRepository().GetID()
}

// source returns "owner:branch".
func (a *attempt) source() string {
	owner, _, _ := strings.Cut(a.GetHeadRepository().GetFullName(), "/")
	return cmp.Or(owner, "fork") + ":" + a.GetHeadBranch()
}
