package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	gh "github.com/google/go-github/v93/github"
)

// label marks the client's issues for people. The client goes by author and marker,
// since GitHub silently drops the labels of a token that cannot push.
const label = "flakewarden"

// ownIssues returns the issues that the client opened, closed ones too, oldest first. GitHub's listing
// can be empty or short for a while (golang/go#72731), so the known ones that it lacks are read by number.
func (c *Client) ownIssues(ctx context.Context, known []int) ([]*gh.Issue, error) {
	self, err := c.self(ctx)
	if err != nil {
		return nil, err
	}
	var issues []*gh.Issue
	seen := map[int]bool{}
	keep := func(issue *gh.Issue) {
		if !seen[issue.GetNumber()] && !issue.IsPullRequest() && strings.EqualFold(issue.GetUser().GetLogin(), self) {
			issues = append(issues, issue)
		}
		seen[issue.GetNumber()] = true
	}
	options := &gh.IssueListByRepoOptions{State: "all", Creator: self, Direction: "asc", ListOptions: fullPages()}
	for issue, err := range c.api.Issues.ListByRepoIter(ctx, c.owner, c.name, options) {
		if err != nil {
			return nil, explain("list issues", err)
		}
		keep(issue)
	}
	for _, number := range known {
		if seen[number] {
			continue
		}
		switch issue, _, err := c.api.Issues.Get(ctx, c.owner, c.name, number); {
		case status(err) == http.StatusGone, status(err) == http.StatusNotFound: // It was deleted.
		case err != nil:
			return nil, explain(fmt.Sprintf("read issue #%d", number), err)
		case issue.GetNumber() == number && c.holds(issue): // It was not transferred.
			keep(issue)
		}
	}
	slices.SortFunc(issues, func(a, b *gh.Issue) int { return cmp.Compare(a.GetNumber(), b.GetNumber()) })
	return issues, nil
}

func (c *Client) holds(issue *gh.Issue) bool {
	_, repository, named := strings.Cut(issue.GetRepositoryURL(), "/repos/")
	return !named || strings.EqualFold(repository, c.config.Repository)
}

// searchOwnIssues returns the numbers of the client's issues that GitHub's search knows. That lags
// behind the listing and so cannot replace it, but is a second opinion before an issue is opened.
func (c *Client) searchOwnIssues(ctx context.Context) (numbers []int, err error) {
	self, err := c.self(ctx)
	if err != nil {
		return nil, err
	}
	if app, ok := strings.CutSuffix(self, "[bot]"); ok {
		self = "app/" + app
	}
	query := fmt.Sprintf("repo:%s is:issue author:%s in:body flakewarden", c.config.Repository, self)
	options := &gh.SearchOptions{ListOptions: fullPages()}
	for {
		found, resp, err := c.api.Search.Issues(ctx, query, options)
		if unsure(err) || errors.Is(err, ErrRateLimited) || ctx.Err() != nil { // The listing may be in trouble too.
			return nil, explain("search for issues", cmp.Or(err, ctx.Err()))
		} else if err != nil {
			c.config.Logger.DebugContext(ctx, "this token or server has no search for issues", "error", err)
			return numbers, nil
		}
		for _, issue := range found.Issues {
			numbers = append(numbers, issue.GetNumber())
		}
		if options.Page = resp.NextPage; options.Page == 0 {
			return numbers, nil
		}
	}
}

func (c *Client) postIssue(ctx context.Context, title, body string, assignees []string) (*gh.Issue, error) {
	self, err := c.self(ctx)
	if err != nil {
		return nil, err
	}
	request := gh.CreateIssueRequest{Title: title, Body: &body, Labels: []string{label}, Assignees: assignees}
	issue, _, err := c.api.Issues.Create(ctx, c.owner, c.name, request)
	if err != nil {
		return nil, err
	}
	if len(issue.Assignees) < len(assignees) {
		c.config.Logger.WarnContext(ctx, "GitHub dropped the assignee; the token needs push access",
			"issue", issue.GetNumber())
	}
	return issue, checkAuthor(issue.GetUser(), self)
}
