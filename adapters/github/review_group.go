package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/internal/text/escape"
	"github.com/flakewarden/flakewarden/route"
)

// maxTogether keeps a question readable, and within the size of a comment.
const maxTogether = 25

// GroupReviewer returns a reviewer like [Client.Review] that puts the store's pending quarantines
// or releases of one cause, as [insight.Pending] groups them, in one comment. One code then
// answers for all that the comment shows, and each has its own too. Repairs and baselines are
// still put one by one, since each change has to be read.
func (c *Client) GroupReviewer(store flakewarden.Store, mainBranch string) flakewarden.Reviewer {
	return &groupReviewer{client: c, store: store, mainBranch: mainBranch}
}

type groupReviewer struct {
	client     *Client
	store      flakewarden.Store
	mainBranch string

	// Client.writing guards these, which spare one round of questions a reading of history for each.
	backlog insight.Backlog
	read    time.Time
}

func (r *groupReviewer) Review(ctx context.Context, p route.Proposal) (route.Decision, error) {
	if p.Change != nil {
		return r.client.review(ctx, p, r.store, noGroup)
	}
	return r.client.review(ctx, p, r.store, r.group)
}

// group returns the members of p's group, with p first.
func (r *groupReviewer) group(ctx context.Context, p route.Proposal) (members []insight.Proposal, err error) {
	now := r.client.config.Now
	if members = r.known(p); members != nil && now().Sub(r.read) < time.Minute {
		return members, nil
	}
	options := insight.Options{Projects: []string{p.Project}, MainBranch: r.mainBranch, Now: now}
	r.backlog, err = insight.Pending(ctx, r.store, options)
	r.read = now()
	return r.known(p), err
}

func (r *groupReviewer) known(p route.Proposal) []insight.Proposal {
	for _, g := range r.backlog {
		if i := slices.IndexFunc(g.Members, func(m insight.Proposal) bool { return m.Digest == p.Digest }); i >= 0 {
			return slices.Concat(g.Members[i:i+1], g.Members[:i], g.Members[i+1:])
		}
	}
	return nil
}

// groupCode stands for exactly the proposals with those digests.
func groupCode(digests []string) string {
	proposals := make([]route.Proposal, len(digests))
	for i, digest := range digests {
		proposals[i].Digest = digest
	}
	return insight.Handle(proposals)
}

// covered returns what approving the proposal would excuse.
func covered(p insight.Proposal) string { return cmp.Or(p.Covers(), p.Error) }

func groupQuestion(members []insight.Proposal) string {
	var digests []string
	var list strings.Builder
	for i, m := range members {
		digests = append(digests, m.Digest)
		if i == 0 || m.Summary != members[i-1].Summary {
			fmt.Fprintf(&list, "\nFor each: %s\n", escape.Prose(m.Summary, 300))
		}
		if i == 0 || m.Summary != members[i-1].Summary || covered(m) != covered(members[i-1]) {
			list.WriteString("\n" + escape.Fence(covered(m), "text", 1000) + "\n")
		}
		fmt.Fprintf(&list, "- %s: %s.", escape.Code(m.String(), nameLimit), m.Figures)
		if m.Detail != "" {
			fmt.Fprintf(&list, " It differs by %s.", escape.Code(m.Detail, nameLimit))
		}
		if m.Owner != "" {
			fmt.Fprintf(&list, " Owner: %s.", escape.Code(m.Owner, nameLimit))
		}
		fmt.Fprintf(&list, " Code: `%s`\n", code(m.Proposal))
	}
	return fmt.Sprintf("%s### %d proposals of one cause: %s\n%s\n"+
		"Answer for all of them in a new comment with `/flakewarden approve %s` or `/flakewarden reject %[5]s`, "+
		"and a reason if you like. To answer for one alone, give its own code.\n",
		marker("proposal", strings.Join(digests, " ")), len(members), escape.Prose(string(members[0].Kind), 40),
		list.String(), groupCode(digests))
}
