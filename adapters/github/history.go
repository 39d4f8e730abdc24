package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"
)

// HistoryWorkflow is the file of the workflow that saves history, unless another is named.
const HistoryWorkflow = "flakewarden.yml"

// historyArtifact is the name under which the action uploads each copy of the store.
const historyArtifact = "flakewarden-history"

// The reasons why [Client.FetchHistory] may find nothing, for [errors.Is].
var (
	// ErrNoHistory means that the workflow has saved none, or that all of it was deleted.
	ErrNoHistory = errors.New("no saved history")
	// ErrHistoryExpired means that there was some, and GitHub has dropped it.
	ErrHistoryExpired = errors.New("the saved history has expired")
)

// FetchOptions are the settings of [Client.FetchHistory].
type FetchOptions struct {
	// Workflow is the file name of the workflow that saves history. The default is [HistoryWorkflow].
	Workflow string
	// Tidy deletes the copies that a later one holds, but for the newest of them. It needs [Config.Write].
	Tidy bool
}

// Fetched says what [Client.FetchHistory] took. As JSON it goes into the next copy that
// is saved, and tells a later fetch which others it can do without.
type Fetched struct {
	// Saved is when the newest copy was uploaded, and URL the workflow run that did so.
	Saved time.Time `json:"saved,omitzero"`
	URL   string    `json:"url,omitempty"`
	// Artifacts are the ids of the copies that were taken, and of those that they hold.
	Artifacts []int64 `json:"artifacts"`
}

// FetchHistory downloads the history that the default branch's own workflow saved, and
// hands it to take as a SQLite file, which is removed afterwards. An artifact of any other
// workflow, branch, tag or fork is passed over.
//
// Usually the newest copy holds all the others. One that it does not hold, as when two
// jobs saved at once, is taken too. A copy that cannot be read is an error, and does
// not keep the others from being taken.
func (c *Client) FetchHistory(
	ctx context.Context, take func(ctx context.Context, file string) error, options FetchOptions,
) (Fetched, error) {
	fetched := Fetched{Artifacts: []int64{}}
	workflow := cmp.Or(options.Workflow, HistoryWorkflow)
	live, expired, err := c.listCopies(ctx)
	if err != nil {
		return fetched, err
	}
	var held, superseded []int64
	var faults []error
	for _, artifact := range live {
		id := artifact.GetID()
		if slices.Contains(held, id) {
			superseded = append(superseded, id)
			continue
		}
		run, err := c.savingRun(ctx, artifact, workflow)
		if err != nil {
			return fetched, err
		} else if run == nil {
			continue
		}
		holds, err := c.takeCopy(ctx, artifact, take)
		if err != nil {
			faults = append(faults, copyError(run, err))
			continue
		}
		if fetched.Saved.IsZero() {
			fetched.Saved, fetched.URL = artifact.GetCreatedAt().UTC(), run.GetHTMLURL()
		}
		fetched.Artifacts = append(fetched.Artifacts, id)
		held = append(held, holds...)
	}
	fetched.Artifacts = append(fetched.Artifacts, superseded...)
	switch {
	case len(faults) > 0:
		return fetched, errors.Join(faults...)
	case len(fetched.Artifacts) == 0:
		return fetched, c.whyNoHistory(ctx, expired, workflow)
	case options.Tidy && len(superseded) > 0:
		c.deleteCopies(ctx, superseded[1:]) // The first is a spare, and another job may be fetching it.
	}
	return fetched, nil
}

// listCopies returns the artifacts with history's name that are not a fork's, newest first.
func (c *Client) listCopies(ctx context.Context) (live, expired []*gh.Artifact, err error) {
	query := &gh.ListArtifactsOptions{Name: new(historyArtifact), ListOptions: fullPages()}
	seen := map[int64]bool{} // Pages shift as artifacts are added.
	var all []*gh.Artifact
	for artifact, err := range c.api.Actions.ListArtifactsIter(ctx, c.owner, c.name, query) {
		if err != nil {
			return nil, nil, explain("list the saved history", err)
		}
		from := artifact.GetWorkflowRun()
		own := from != nil && from.GetHeadRepositoryID() == from.GetRepositoryID()
		if own && artifact.GetName() == historyArtifact && !seen[artifact.GetID()] {
			seen[artifact.GetID()] = true
			all = append(all, artifact)
		}
	}
	// Neither the list nor the ids are in order of time.
	slices.SortStableFunc(all, func(a, b *gh.Artifact) int { return b.GetCreatedAt().Compare(a.GetCreatedAt().Time) })
	for _, artifact := range all {
		if artifact.GetExpired() {
			expired = append(expired, artifact)
		} else {
			live = append(live, artifact)
		}
	}
	return live, expired, nil
}

// savingRun returns the run that uploaded the artifact, or nil unless that ran the default branch's workflow file.
func (c *Client) savingRun(ctx context.Context, artifact *gh.Artifact, workflow string) (*gh.WorkflowRun, error) {
	run, _, err := c.api.Actions.GetWorkflowRunByID(ctx, c.owner, c.name, artifact.GetWorkflowRun().GetID())
	if err != nil {
		return nil, explain("read the run that saved history", err)
	}
	path, _, _ := strings.Cut(run.GetPath(), "@")
	if path != ".github/workflows/"+workflow || (&attempt{WorkflowRun: run}).fromFork() {
		return nil, nil
	}
	switch run.GetEvent() {
	case "workflow_run", "issue_comment", "schedule": // GitHub runs these from the default branch alone.
		return run, nil
	case "workflow_dispatch", "push":
		if own, err := c.onDefaultBranch(ctx, run); own || err != nil {
			return run, explain("find the default branch", err)
		}
	}
	return nil, nil
}

// onDefaultBranch looks at the commit as well, since a tag can have the branch's name.
func (c *Client) onDefaultBranch(ctx context.Context, run *gh.WorkflowRun) (bool, error) {
	repository, _, err := c.api.Repositories.Get(ctx, c.owner, c.name)
	if err != nil || run.GetHeadBranch() != repository.GetDefaultBranch() {
		return false, err
	}
	branch, _, err := c.api.Repositories.GetBranch(ctx, c.owner, c.name, repository.GetDefaultBranch(), 0)
	if err != nil {
		return false, err
	}
	tip := branch.GetCommit().GetSHA()
	if tip == run.GetHeadSHA() {
		return true, nil
	}
	onePage := &gh.ListOptions{PerPage: 1}
	compared, _, err := c.api.Repositories.CompareCommits(ctx, c.owner, c.name, run.GetHeadSHA(), tip, onePage)
	if status(err) == http.StatusNotFound { // The two have no commit in common.
		return false, nil
	}
	return compared.GetStatus() == "ahead", err
}

func copyError(run *gh.WorkflowRun, err error) error {
	err = fmt.Errorf("the history that %s saved: %w", run.GetHTMLURL(), err)
	if errors.Is(err, errUnusable) {
		return fmt.Errorf("%w; if that lasts, delete the artifact there to go on from the one before", err)
	}
	return err
}

func (c *Client) whyNoHistory(ctx context.Context, expired []*gh.Artifact, workflow string) error {
	for _, artifact := range expired {
		run, err := c.savingRun(ctx, artifact, workflow)
		if err != nil {
			return err
		} else if run != nil {
			return fmt.Errorf("%w: the last is of %s; run %s by hand to start anew",
				ErrHistoryExpired, artifact.GetCreatedAt().Format(time.DateOnly), workflow)
		}
	}
	return fmt.Errorf("%s has %w; run its workflow %s once, or name another repository or workflow",
		c.config.Repository, ErrNoHistory, workflow)
}

// deleteCopies only warns of a failure, since a copy too many does no harm.
func (c *Client) deleteCopies(ctx context.Context, ids []int64) {
	for _, id := range ids {
		_, err := c.ensure(ctx, func() (*write, error) {
			return &write{"delete", fmt.Sprintf("delete artifact %d, an old copy of history", id), func() error {
				_, err := c.api.Actions.DeleteArtifact(ctx, c.owner, c.name, id)
				if status(err) == http.StatusNotFound {
					return nil
				}
				return err
			}}, nil
		})
		if err != nil {
			c.config.Logger.WarnContext(ctx, "old copies of history were left", "error", err)
			return
		}
	}
}
