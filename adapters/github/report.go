package github

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/render"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/escape"
)

const (
	// bodyLimit leaves room for a marker and a link within the 65,535 that GitHub takes.
	bodyLimit = 60_000
	nameLimit = 300
)

// Report is an assessment, and where on GitHub it belongs.
type Report struct {
	Assessment *flakewarden.Assessment
	// Name keeps apart the check runs and comments of several workflows or jobs.
	Name string
	// Commit gets the check run. For a pull request it is the tip of its branch, not the trial merge.
	Commit string
	// Source is the branch as "owner:branch", by which its pull requests are found. Without it there is no comment.
	Source string
	// URL is the workflow run's page.
	URL string

	workflowRun int64
	attempt     int
	// repeated is set if an earlier attempt ran, and abandoned if this one was called off before any job failed.
	repeated, abandoned bool
}

// Publish puts the report in a check run, and in one comment on each open pull request
// whose tip is the commit. Later reports of that name change both in place. A run
// with no failure at all starts no comment. If the token may write only one of the
// two, Publish writes that one, and the error wraps [ErrForbidden].
//
// It writes nothing for a workflow run that awaits approval, or that was cancelled
// before any job failed or ran out of time, as one is when a newer push replaces it.
func (c *Client) Publish(ctx context.Context, r *Report) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if r.Commit == "" {
		return errors.New("the report names no commit to publish it on")
	} else if r.abandoned {
		return nil
	}
	body := render.Markdown(r.Assessment, bodyLimit)
	return errors.Join(c.check(ctx, r, body), c.comment(ctx, r, body))
}

func (r *Report) title() string {
	if r.Name == "" {
		return "flakewarden"
	}
	return "flakewarden / " + text.Line(r.Name, 200)
}

func (c *Client) check(ctx context.Context, r *Report, body string) error {
	name, conclusion := r.title(), "failure" // A neutral check would let a pull request merge.
	if r.Assessment.Status == flakewarden.Green {
		conclusion = "success"
	}
	// Annotations are left to the job's log: those of a check run pile up with each update.
	output := &gh.CheckRunOutput{Title: new(render.Headline(r.Assessment)), Summary: &body}
	var details *string
	if r.URL != "" {
		details = &r.URL
	}
	summary := fmt.Sprintf("set the check %q on %s to %s", name, text.ShortCommit(r.Commit), conclusion)
	_, err := c.ensure(ctx, func() (*write, error) {
		options := &gh.ListCheckRunsOptions{CheckName: &name, ListOptions: fullPages()}
		for check, err := range c.api.Checks.ListCheckRunsForRefIter(ctx, c.owner, c.name, r.Commit, options) {
			switch {
			case err != nil:
				return nil, explain("list check runs", err)
			case check.GetExternalID() != label:
			case check.GetConclusion() == conclusion && sameText(check.GetOutput().GetSummary(), body):
				return nil, nil
			default:
				return &write{"check", summary, func() error {
					_, _, err := c.api.Checks.UpdateCheckRun(ctx, c.owner, c.name, check.GetID(), gh.UpdateCheckRunOptions{
						Name: name, DetailsURL: details, Status: new("completed"), Conclusion: &conclusion, Output: output,
					})
					return err
				}}, nil
			}
		}
		return &write{"check", summary, func() error {
			_, _, err := c.api.Checks.CreateCheckRun(ctx, c.owner, c.name, gh.CreateCheckRunOptions{
				Name: name, HeadSHA: r.Commit, ExternalID: new(label), DetailsURL: details,
				Status: new("completed"), Conclusion: &conclusion, Output: output,
			})
			return err
		}}, nil
	})
	return err
}

func (c *Client) comment(ctx context.Context, r *Report, body string) error {
	if r.Source == "" {
		return nil
	}
	mark := marker("report", record.Digest(r.Name))
	title := link(escape.Code(r.title(), nameLimit), r.URL)
	body = fmt.Sprintf("%s%s\n%s on %s.\n", mark, body, title, escape.Code(text.ShortCommit(r.Commit), nameLimit))
	quiet := r.Assessment.Status == flakewarden.Green && len(r.Assessment.Verdicts) == 0

	query := &gh.PullRequestListOptions{Head: r.Source, ListOptions: fullPages()}
	// A workflow run lists no pull requests for a fork, so they are found by their branch.
	for pr, err := range c.api.PullRequests.ListIter(ctx, c.owner, c.name, query) {
		if err != nil {
			return explain("find the pull request", err)
		} else if pr.GetHead().GetSHA() != r.Commit { // A slow run must not overwrite a newer commit's report.
			continue
		}
		number := pr.GetNumber()
		_, err = c.ensure(ctx, func() (*write, error) {
			switch old, err := c.ownComment(ctx, number, mark); {
			case err != nil, old == nil && quiet, sameText(old.GetBody(), body):
				return nil, err
			case old == nil:
				return &write{"comment", fmt.Sprintf("comment on pull request #%d", number), func() error {
					return c.postComment(ctx, number, body)
				}}, nil
			default:
				return &write{"comment", fmt.Sprintf("update the comment on pull request #%d", number), func() error {
					_, _, err := c.api.Issues.UpdateComment(ctx, c.owner, c.name, old.GetID(), gh.IssueCommentRequest{Body: body})
					return err
				}}, nil
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// link makes Markdown a link, if address is a web address that cannot end one.
func link(content, address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || strings.ContainsAny(address, " <>()[]`\\|\"") {
		return content
	}
	return "[" + content + "](" + address + ")"
}
