package github

import (
	"context"
	"errors"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"github.com/flakewarden/flakewarden/internal/httpretry"
)

// write is a change, and the request that makes it.
type write struct {
	action, summary string
	send            func() error
}

// ensure makes the write that look finds necessary, if any. A write that fails
// may have been carried out all the same, so it is repeated only after another look.
// The opening of an issue is left to the next call, since a listing may be slow to show it.
// It reports whether there was a change.
func (c *Client) ensure(ctx context.Context, look func() (*write, error)) (bool, error) {
	var tried *write
	var failure error
	for try := 1; ; try++ {
		w, err := look()
		if err != nil {
			return false, err
		} else if w == nil {
			return c.announce(tried), nil
		} else if !c.config.Write {
			return c.announce(w), nil
		}
		if tried == nil || w.action != "open" {
			failure = w.send()
		}
		if failure == nil {
			return c.announce(w), nil
		} else if !unsure(failure) || try == maxTries {
			return false, explain(w.summary, failure)
		}
		if err := c.transport.Sleep(ctx, httpretry.Backoff(try)); err != nil {
			return false, err
		}
		tried = w
	}
}

func (c *Client) announce(w *write) bool {
	if w != nil && c.config.OnChange != nil {
		c.config.OnChange(Change{Action: w.action, Summary: w.summary, Written: c.config.Write})
	}
	return w != nil
}

// unsure reports whether a request failed in a way that leaves its effect unknown.
func unsure(err error) bool {
	_, broken := errors.AsType[*url.Error](err)
	return status(err) >= 500 || broken && !errors.Is(err, ErrRateLimited)
}

const markerStart, markerEnd = "<!-- flakewarden ", " -->"

// marker returns the hidden first line by which the client knows what it wrote.
func marker(kind, value string) string { return markerStart + kind + " " + value + markerEnd + "\n" }

// marked returns the value of the body's marker of that kind. Only the first line
// counts, where no quoted text ever stands.
func marked(body, kind string) (string, bool) {
	rest, started := strings.CutPrefix(body, markerStart+kind+" ")
	value, _, ended := strings.Cut(rest, markerEnd)
	return value, started && ended
}

// sameText allows for the line ends and trailing space that GitHub may change.
func sameText(a, b string) bool {
	tidy := func(s string) string { return strings.TrimSpace(strings.ReplaceAll(s, "\r\n", "\n")) }
	return tidy(a) == tidy(b)
}

// ownComment returns the client's first comment on an issue or pull request that
// starts with the marker, or nil.
func (c *Client) ownComment(ctx context.Context, number int, mark string) (*gh.IssueComment, error) {
	self, err := c.self(ctx)
	if err != nil {
		return nil, err
	}
	query := &gh.IssueListCommentsOptions{ListOptions: fullPages()}
	for comment, err := range c.api.Issues.ListCommentsIter(ctx, c.owner, c.name, number, query) {
		if err != nil {
			return nil, explain("list comments", err)
		}
		ours := strings.EqualFold(comment.GetUser().GetLogin(), self)
		if ours && strings.HasPrefix(comment.GetBody(), strings.TrimSpace(mark)) {
			return comment, nil
		}
	}
	return nil, nil
}

func (c *Client) postComment(ctx context.Context, number int, body string) error {
	self, err := c.self(ctx)
	if err != nil {
		return err
	}
	comment, _, err := c.api.Issues.CreateComment(ctx, c.owner, c.name, number, gh.IssueCommentRequest{Body: body})
	if err != nil {
		return err
	}
	return checkAuthor(comment.GetUser(), self)
}
