package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/record"
)

// IssueOptions says what gets an issue.
type IssueOptions struct {
	Project string
	// MainBranch is the project's main branch. The default is main or master.
	MainBranch string
	// MinImpact is the score from which a flake gets an issue. The default is 2.
	MinImpact float64
	// Limit is the most issues that one call opens or reopens. The default is 5.
	Limit int
}

// SyncIssues keeps one issue for each of the flakes whose impact is high enough, and
// for each defect that was triaged on the main branch in the last week and still fails
// there. It opens the issue and assigns its owner, keeps its text current, and closes
// it when history shows the failure to be gone. It reopens one only for a failure on a
// commit that follows the main branch as it stood at the closing, and never one that
// was closed as not planned.
//
// The flakes are those of [insight.Top] for the project. An owner who is a login or "@login"
// is assigned as that. An email address is assigned only if it is GitHub's own, or if GitHub
// knows the author of the commit that points to them.
func (c *Client) SyncIssues(
	ctx context.Context, e *flakewarden.Engine, flakes []insight.Flake, options IssueOptions,
) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	options.MinImpact, options.Limit = cmp.Or(options.MinImpact, 2), cmp.Or(options.Limit, 5)
	renames, err := history.LoadRenames(ctx, e.Store(), options.Project)
	if err != nil {
		return err
	}
	t := &tracker{Client: c, store: e.Store(), options: options, renames: renames, handled: map[int]bool{}}
	topics, err := t.defects(ctx, e)
	if err != nil {
		return err
	}
	for _, flake := range flakes {
		topics = append(topics, t.flakeTopic(flake))
	}
	for _, topic := range topics {
		if err := t.raise(ctx, topic); err != nil {
			return err
		}
	}
	if t.deferred > 0 {
		c.config.Logger.WarnContext(ctx, "the limit on new issues is reached; the rest wait for the next call",
			"waiting", t.deferred)
	}
	if err := t.load(ctx); err != nil {
		return err
	}
	for _, issue := range t.issues {
		if err := t.closeIfGone(ctx, issue); err != nil {
			return err
		}
	}
	return nil
}

// tracker holds the state of one call of SyncIssues.
type tracker struct {
	*Client
	store   flakewarden.Store
	options IssueOptions
	renames history.Renames

	issues []trackedIssue
	loaded bool
	// searched holds the numbers that a search found, and is nil before it.
	searched         []int
	handled          map[int]bool
	opened, deferred int
}

type trackedIssue struct {
	*gh.Issue
	subject subject
}

// load lists the issues, unless no write has been tried since it last did.
func (t *tracker) load(ctx context.Context) error {
	if t.loaded {
		return nil
	}
	linked, err := t.linked(ctx)
	if err != nil {
		return err
	}
	issues, err := t.ownIssues(ctx, slices.Concat(linked, t.searched))
	if err != nil {
		return err
	}
	t.issues = nil
	for _, issue := range issues {
		s, ok := parseSubject(issue.GetBody())
		if !ok { // Someone may have edited the marker out.
			s, _, err = record.Get[subject](ctx, t.store, t.linkKey(issue))
		} else if t.config.Write && s.Project == t.options.Project && !slices.Contains(linked, issue.GetNumber()) {
			err = t.link(ctx, issue, s) // It was opened with another store.
		}
		if err != nil {
			return err
		}
		if s.Kind != "" && s.Project == t.options.Project {
			t.issues = append(t.issues, trackedIssue{issue, t.renamed(s, issue.GetCreatedAt().Time)})
		}
	}
	t.loaded = true
	return nil
}

func (t *tracker) linkPrefix() string {
	return record.Key("github-issue", t.options.Project, strings.ToLower(t.config.Repository))
}

func (t *tracker) linkKey(issue *gh.Issue) string {
	return t.linkPrefix() + record.Key(strconv.Itoa(issue.GetNumber()))
}

// link has the store remember what the issue is about.
func (t *tracker) link(ctx context.Context, issue *gh.Issue, s subject) error {
	return record.Update(ctx, t.store, t.linkKey(issue), func(link *subject, _ bool) (bool, error) {
		*link = s
		return true, nil
	})
}

// linked returns the numbers of the issues that the store remembers.
func (t *tracker) linked(ctx context.Context) (numbers []int, err error) {
	links, err := t.store.List(ctx, t.linkPrefix())
	for _, link := range links {
		if number, err := strconv.Atoi(path.Base(link.Key)); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers, err
}

// findSurely is find for a subject that gets a new issue if it has none.
func (t *tracker) findSurely(ctx context.Context, s subject) (*gh.Issue, error) {
	found, err := t.find(ctx, s)
	if err != nil || found != nil || t.searched != nil {
		return found, err
	}
	numbers, err := t.searchOwnIssues(ctx)
	if err != nil {
		return nil, err
	}
	t.searched, t.loaded = append([]int{}, numbers...), len(numbers) == 0
	return t.find(ctx, s)
}

// find returns the issue about any of the subject's tests, an open one first.
func (t *tracker) find(ctx context.Context, s subject) (found *gh.Issue, err error) {
	if err := t.load(ctx); err != nil {
		return nil, err
	}
	for _, issue := range t.issues {
		if issue.subject.overlaps(s) && (found == nil || found.GetState() != "open" && issue.GetState() == "open") {
			found = issue.Issue
		}
	}
	return found, nil
}

// writeIssue returns a write that keeps the list of issues true without fetching it again.
func (t *tracker) writeIssue(
	ctx context.Context, action, summary string, s subject, send func() (*gh.Issue, error),
) *write {
	return &write{action, summary, func() error {
		issue, err := send()
		if err != nil {
			t.loaded = false
			return err
		}
		sameNumber := func(i trackedIssue) bool { return i.GetNumber() == issue.GetNumber() }
		others := slices.DeleteFunc(slices.Clone(t.issues), sameNumber)
		t.issues, t.handled[issue.GetNumber()] = append(others, trackedIssue{issue, s}), true
		return t.link(ctx, issue, s)
	}}
}

func (t *tracker) edit(
	ctx context.Context, action string, issue *gh.Issue, s subject, request gh.UpdateIssueRequest,
) *write {
	summary := fmt.Sprintf("%s issue #%d: %s", action, issue.GetNumber(), issue.GetTitle())
	return t.writeIssue(ctx, action, summary, s, func() (*gh.Issue, error) {
		issue, _, err := t.api.Issues.Update(ctx, t.owner, t.name, issue.GetNumber(), request)
		return issue, err
	})
}

// raise opens, reopens or updates the topic's issue.
func (t *tracker) raise(ctx context.Context, topic topic) error {
	issue, err := t.find(ctx, topic.subject)
	if err != nil || t.handled[issue.GetNumber()] || issue.GetState() != "open" && topic.minor {
		return err
	}
	if why, err := t.gone(ctx, topic.subject); err != nil || why != "" {
		return err
	}
	opening, sent := false, false
	changed, err := t.ensure(ctx, func() (*write, error) {
		if issue, err = t.findSurely(ctx, topic.subject); err != nil {
			return nil, err
		}
		if issue.GetState() == "open" {
			if t.handled[issue.GetNumber()] = true; sameText(issue.GetBody(), topic.body) {
				return nil, nil
			}
			return t.edit(ctx, "update", issue, topic.subject, gh.UpdateIssueRequest{Body: &topic.body}), nil
		}
		if issue != nil {
			if back, err := t.cameBack(ctx, issue, topic.hits); err != nil || !back {
				return nil, err
			}
		}
		if opening = t.opened < t.options.Limit; !opening {
			t.deferred++
			return nil, nil
		} else if issue != nil {
			return t.edit(ctx, "reopen", issue, topic.subject, gh.UpdateIssueRequest{Body: &topic.body, State: new("open")}), nil
		}
		t.loaded = t.loaded && !sent // The look after a lost reply may be repeated, and must be a fresh one.
		sent = true
		return t.open(ctx, topic)
	})
	if changed && opening {
		t.opened++
	}
	return err
}

func (t *tracker) open(ctx context.Context, topic topic) (*write, error) {
	assignees, err := t.assignees(ctx, topic.owner, topic.ownerCommit)
	if err != nil {
		return nil, err
	}
	summary := "open an issue: " + topic.title
	if len(assignees) > 0 {
		summary = "open an issue for " + assignees[0] + ": " + topic.title
	}
	post := func() (*gh.Issue, error) { return t.postIssue(ctx, topic.title, topic.body, assignees) }
	return t.writeIssue(ctx, "open", summary, topic.subject, post), nil
}

var (
	loginOrOwnAddress = regexp.MustCompile(`^(?:@?([\w-]+)|(?:\d+\+)?([\w-]+)@users\.noreply\.[\w.-]+)$`)
	commitHash        = regexp.MustCompile(`^[0-9a-f]{7,64}\b`)
)

// assignees returns the owner's login, if they have one and can be assigned.
func (t *tracker) assignees(ctx context.Context, owner, commit string) ([]string, error) {
	var login string
	if m := loginOrOwnAddress.FindStringSubmatch(owner); m != nil {
		login = m[1] + m[2]
	} else if hash := commitHash.FindString(commit); hash != "" {
		found, _, err := t.api.Repositories.GetCommit(ctx, t.owner, t.name, hash, nil)
		if err != nil && !unknownCommit(err) {
			return nil, explain("find the owner's login", err)
		}
		author := found.GetAuthor()
		email := found.GetCommit().GetAuthor().GetEmail()
		if author.GetType() == "User" && strings.EqualFold(email, owner) {
			login = author.GetLogin()
		}
	}
	if login == "" {
		return nil, nil
	}
	if ok, _, err := t.api.Issues.IsAssignee(ctx, t.owner, t.name, login); !ok {
		return nil, explain("check the assignee", err)
	}
	return []string{login}, nil
}

func unknownCommit(err error) bool {
	return status(err) == http.StatusNotFound || status(err) == http.StatusUnprocessableEntity
}

// cameBack reports whether one of the latest hits was on a commit that follows the
// closing. An old commit run again, or a branch that lacks the fix, is no news.
func (t *tracker) cameBack(ctx context.Context, issue *gh.Issue, hits []*evidence.RunInfo) (bool, error) {
	const compared = 10
	closed := issue.GetClosedAt().Time
	var commits []string
	for _, hit := range slices.Backward(hits) {
		hash := commitHash.FindString(hit.Commit)
		if hash != "" && hit.Time.After(closed) && !hit.Untrusted && !slices.Contains(commits, hash) {
			commits = append(commits, hash)
		}
	}
	if reason := issue.GetStateReason(); len(commits) == 0 || reason == "not_planned" || reason == "duplicate" {
		return false, nil
	}
	one := gh.ListOptions{PerPage: 1}
	query := &gh.CommitsListOptions{SHA: t.options.MainBranch, Until: closed, ListOptions: one}
	tip, _, err := t.api.Repositories.ListCommits(ctx, t.owner, t.name, query)
	if err != nil || len(tip) == 0 {
		return false, explain("find the main branch as it was", err)
	}
	for _, commit := range commits[:min(len(commits), compared)] {
		comparison, _, err := t.api.Repositories.CompareCommits(ctx, t.owner, t.name, tip[0].GetSHA(), commit, &one)
		if err != nil && !unknownCommit(err) {
			return false, explain("compare commits", err)
		} else if comparison.GetStatus() == "ahead" {
			return true, nil
		}
	}
	return false, nil
}

// closingNote starts the paragraph that says why an issue was closed. An open issue
// that has it was reopened by a person, who is not to be overruled.
const closingNote = "\n\n**Closed by flakewarden:** "

func (t *tracker) closeIfGone(ctx context.Context, issue trackedIssue) error {
	if t.handled[issue.GetNumber()] || issue.GetState() != "open" || strings.Contains(issue.GetBody(), closingNote) {
		return nil
	}
	why, err := t.gone(ctx, issue.subject)
	if err != nil || why == "" {
		return err
	}
	_, err = t.ensure(ctx, func() (*write, error) {
		stillOpen := func(i trackedIssue) bool { return i.GetNumber() == issue.GetNumber() && i.GetState() == "open" }
		if err := t.load(ctx); err != nil || !slices.ContainsFunc(t.issues, stillOpen) {
			return nil, err
		}
		body := strings.TrimSpace(issue.GetBody()) + closingNote + why + "\n"
		request := gh.UpdateIssueRequest{Body: &body, State: new("closed"), StateReason: new("completed")}
		return t.edit(ctx, "close", issue.Issue, issue.subject, request), nil
	})
	return err
}
