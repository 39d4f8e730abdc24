package github

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/escape"
	"github.com/flakewarden/flakewarden/route"
)

const (
	questionsPerHour = 20
	// codeLength is how much of a proposal's digest an answer names.
	codeLength = 16
	diffLimit  = 20_000

	deskTitle = "Proposals from flakewarden"
	deskBody  = "Each proposal to quarantine a failure, or to change a test, is in a comment below. " +
		"Anyone with write permission can approve or reject it, in a new comment. Edited comments do not count.\n\n" +
		"Keep this issue open.\n"
)

// reviewDesk is the issue in which proposals are put, as last read. Client.writing guards it.
type reviewDesk struct {
	number   int
	comments map[int64]*gh.IssueComment
	latest   time.Time
	// unsent holds the digests of the groups that would have been put, were writing on.
	unsent []string
}

// Review implements flakewarden.Reviewer. It puts the proposal as a comment in one
// issue that it keeps for the purpose, at most 20 an hour, and looks there for
//
//	/flakewarden approve CODE [reason]
//	/flakewarden reject CODE [reason]
//
// at the start of a later comment by a person with write permission. The code
// stands for the proposal's exact content. Bots, edited comments and approvals
// older than the proposal do not count, and a rejection outweighs an approval.
func (c *Client) Review(ctx context.Context, p route.Proposal) (route.Decision, error) {
	return c.review(ctx, p, nil, noGroup)
}

func noGroup(context.Context, route.Proposal) ([]insight.Proposal, error) { return nil, nil }

// review asks about p, if it has to, together with those of its group that nobody was asked about.
func (c *Client) review(
	ctx context.Context, p route.Proposal, records evidence.Records,
	group func(context.Context, route.Proposal) ([]insight.Proposal, error),
) (route.Decision, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if len(p.Digest) < codeLength {
		return route.Decision{}, fmt.Errorf("proposal %q has no digest; submit it to a queue first", p.ID)
	}
	self, err := c.self(ctx)
	if err != nil {
		return route.Decision{}, err
	}
	if err := c.openDesk(ctx, records); err != nil {
		return route.Decision{}, err
	}
	var about thread
	_, err = c.ensure(ctx, func() (*write, error) {
		comments, err := c.readDesk(ctx)
		if err != nil {
			return nil, err
		}
		if about = c.survey(comments, p, self); about.asked {
			return nil, nil
		}
		if about.recent >= questionsPerHour {
			c.config.Logger.WarnContext(ctx, "enough proposals were put this hour; this one waits", "proposal", p.ID)
			return nil, nil
		}
		members, err := group(ctx, p)
		if err != nil {
			return nil, err
		}
		asked := func(m insight.Proposal) bool { return c.survey(comments, m.Proposal, self).asked }
		return c.ask(ctx, p, slices.DeleteFunc(members, asked)), nil
	})
	if err != nil {
		return route.Decision{}, err
	}
	return c.decision(ctx, p, about)
}

// ask returns the write that puts p, alone or as the first of members.
func (c *Client) ask(ctx context.Context, p route.Proposal, members []insight.Proposal) *write {
	summary, body := "ask about proposal "+p.ID+": "+p.Summary, question(p)
	if members = members[:min(len(members), maxTogether)]; len(members) > 1 {
		summary = fmt.Sprintf("ask about proposal %s and %d more of one cause: %s", p.ID, len(members)-1, p.Summary)
		body = groupQuestion(members)
		if !c.config.Write {
			for _, m := range members {
				c.desk.unsent = append(c.desk.unsent, m.Digest)
			}
		}
	}
	return &write{"ask", summary, func() error { return c.postComment(ctx, c.desk.number, body) }}
}

// thread is what the desk holds on one proposal.
type thread struct {
	// later holds the comments that follow the first question about it.
	later []*gh.IssueComment
	// codes are its own, and those of the groups in which it was put.
	codes []string
	// asked is whether a question about it is still open.
	asked bool
	// recent counts the questions of the last hour, about any proposal.
	recent int
}

func (c *Client) survey(comments []*gh.IssueComment, p route.Proposal, self string) thread {
	t := thread{codes: []string{code(p)}}
	for i, comment := range comments {
		mark, ok := marked(comment.GetBody(), "proposal")
		if !ok || !strings.EqualFold(comment.GetUser().GetLogin(), self) {
			t.asked = t.asked && !spent(answer(comment, p, t.codes), p)
			continue
		}
		// An edited question may show something else.
		if digests := strings.Fields(mark); slices.Contains(digests, p.Digest) && !edited(comment) {
			t.asked = true
			if t.later == nil {
				t.later = comments[i+1:]
			}
			if len(digests) > 1 {
				t.codes = append(t.codes, groupCode(digests))
			}
		}
		if c.config.Now().Sub(comment.GetCreatedAt().Time) < time.Hour {
			t.recent++
		}
	}
	t.asked = t.asked || slices.Contains(c.desk.unsent, p.Digest)
	return t
}

// spent reports whether d approved p before it was queued, and so in a store that has been
// lost since. What it approved may have expired or been withdrawn there.
func spent(d route.Decision, p route.Proposal) bool {
	const clockSkew = 5 * time.Minute
	return d.State == route.Approved && d.At.Before(p.Proposed.Add(-clockSkew))
}

// openDesk finds or opens the issue. Records, unless nil, remember its number.
func (c *Client) openDesk(ctx context.Context, records evidence.Records) (err error) {
	if c.desk.comments != nil {
		return nil
	}
	key := record.Key("github-desk", strings.ToLower(c.config.Repository))
	var known []int
	if records != nil {
		if known, _, err = record.Get[[]int](ctx, records, key); err != nil {
			return err
		}
	}
	var number int
	_, err = c.ensure(ctx, func() (_ *write, err error) {
		if number, err = c.findDesk(ctx, known); err != nil || number != 0 {
			return nil, err
		}
		return &write{"open", "open an issue for proposals", func() error {
			issue, err := c.postIssue(ctx, deskTitle, marker("review", "desk")+deskBody, nil)
			number = issue.GetNumber()
			return err
		}}, nil
	})
	if err != nil {
		return err
	}
	// With writing off there may be no number, and that is said once.
	c.desk = reviewDesk{number: number, comments: map[int64]*gh.IssueComment{}}
	if records == nil || !c.config.Write || slices.Contains(known, number) {
		return nil
	}
	return record.Update(ctx, records, key, func(held *[]int, _ bool) (bool, error) {
		*held = []int{number}
		return true, nil
	})
}

// findDesk returns the issue's number, or 0 if there is none.
func (c *Client) findDesk(ctx context.Context, known []int) (int, error) {
	among := func(known []int) (int, error) {
		issues, err := c.ownIssues(ctx, known)
		for _, issue := range issues {
			if _, ok := marked(issue.GetBody(), "review"); ok || issue.GetTitle() == deskTitle {
				return issue.GetNumber(), nil
			}
		}
		return 0, err
	}
	if number, err := among(known); number != 0 || err != nil {
		return number, err
	}
	searched, err := c.searchOwnIssues(ctx)
	if len(searched) == 0 {
		return 0, err
	}
	return among(searched)
}

// readDesk returns all comments, oldest first, and fetches only those that changed since the last call.
func (c *Client) readDesk(ctx context.Context) ([]*gh.IssueComment, error) {
	if c.desk.number == 0 {
		return nil, nil
	}
	options, latest := &gh.IssueListCommentsOptions{ListOptions: fullPages()}, c.desk.latest
	if !latest.IsZero() {
		options.Since = new(latest.Add(-time.Minute))
	}
	for comment, err := range c.api.Issues.ListCommentsIter(ctx, c.owner, c.name, c.desk.number, options) {
		if err != nil {
			return nil, explain("read the answers to proposals", err)
		}
		c.desk.comments[comment.GetID()] = comment
		if at := comment.GetUpdatedAt().Time; at.After(latest) {
			latest = at
		}
	}
	c.desk.latest = latest
	byID := func(a, b *gh.IssueComment) int { return cmp.Compare(a.GetID(), b.GetID()) }
	return slices.SortedFunc(maps.Values(c.desk.comments), byID), nil
}

func edited(comment *gh.IssueComment) bool {
	return !comment.GetUpdatedAt().Equal(comment.GetCreatedAt())
}

func code(p route.Proposal) string { return p.Digest[len(p.Digest)-codeLength:] }

var answerLine = regexp.MustCompile(`(?i)^/flakewarden[ \t]+(approve|reject)[ \t]+(\w+)\b[ \t:,]*(.*)`)

// answer returns what the comment says of p. Only the lines that open it count, so
// that a command which is quoted or shown as code is not obeyed. A rejection outweighs
// an approval, so that one comment can approve a group but for some of its members.
func answer(comment *gh.IssueComment, p route.Proposal, codes []string) route.Decision {
	var approval route.Decision
	for line := range strings.Lines(strings.TrimLeft(comment.GetBody(), "\r\n")) {
		m := answerLine.FindStringSubmatch(line)
		if m == nil {
			break
		} else if !slices.Contains(codes, strings.ToLower(m[2])) {
			continue
		}
		d := route.Decision{
			State:  route.Rejected,
			By:     comment.GetUser().GetLogin(),
			At:     comment.GetCreatedAt().UTC(),
			Why:    text.Line(m[3], 500),
			Digest: p.Digest,
		}
		if !strings.EqualFold(m[1], "approve") {
			return d
		}
		d.State = route.Approved
		approval = cmp.Or(approval, d)
	}
	return approval
}

func (c *Client) decision(ctx context.Context, p route.Proposal, about thread) (route.Decision, error) {
	var approval route.Decision
	for _, comment := range about.later {
		d := answer(comment, p, about.codes)
		byUser := comment.GetUser().GetType() == "User"
		if d.State == "" || spent(d, p) || edited(comment) || !byUser || d.State == approval.State {
			continue
		}
		switch counts, err := c.counts(ctx, comment); {
		case err != nil:
			return route.Decision{}, err
		case counts && d.State == route.Rejected:
			return d, nil
		case counts:
			approval = d
		}
	}
	return approval, nil
}

// counts reports whether the comment's author may write, and the comment still stands as it was read.
func (c *Client) counts(ctx context.Context, comment *gh.IssueComment) (bool, error) {
	level, _, err := c.api.Repositories.GetPermissionLevel(ctx, c.owner, c.name, comment.GetUser().GetLogin())
	if err == nil && level.GetPermission() != "admin" && level.GetPermission() != "write" {
		return false, nil
	}
	var current *gh.IssueComment
	if err == nil {
		current, _, err = c.api.Issues.GetComment(ctx, c.owner, c.name, comment.GetID())
	}
	if status(err) == http.StatusNotFound {
		return false, nil
	}
	return err == nil && !edited(current), explain("check an answer's author", err)
}

func question(p route.Proposal) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s### Proposal: %s\n\n%s\n\n",
		marker("proposal", p.Digest), escape.Prose(string(p.Kind), 40), escape.Prose(p.Summary, 1000))
	fmt.Fprintf(&out, "- Test: %s\n", escape.Code(p.String(), nameLimit))
	if p.Owner != "" {
		fmt.Fprintf(&out, "- Owner: %s\n", escape.Code(p.Owner, nameLimit))
	}
	out.WriteString(bullets(p.Evidence))
	if p.Message != "" {
		out.WriteString("\n" + escape.Fence(p.Message, "text", 1000))
	}
	if covers := p.Covers(); covers != "" {
		out.WriteString("\nIt would cover:\n\n" + escape.Fence(covers, "text", diffLimit))
	}
	if change := p.Change; change != nil {
		if change.Diff != "" {
			out.WriteString("\n" + escape.Fence(change.Diff, "diff", diffLimit))
		}
		if change.Diff == "" || len(change.Diff) > diffLimit {
			fmt.Fprintf(&out, "\n**The change to %s is not shown in full.** See it with %s before you answer.\n",
				escape.Code(change.Path, nameLimit), escape.Code("flakewarden review show "+p.ID, nameLimit))
		}
	}
	fmt.Fprintf(&out, "\nAnswer in a new comment with `/flakewarden approve %s` or `/flakewarden reject %[1]s`, "+
		"and a reason if you like.\n", code(p))
	return out.String()
}

// bullets returns the first of the sentences as a list.
func bullets(sentences []string) string {
	var out strings.Builder
	for _, sentence := range sentences[:min(len(sentences), 10)] {
		fmt.Fprintf(&out, "- %s\n", escape.Prose(sentence, 500))
	}
	return out.String()
}
