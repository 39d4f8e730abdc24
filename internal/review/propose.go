package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/judge"
	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/route"
)

// Routed is a failure with its verdict, and what a router wants done about it.
type Routed struct {
	*judge.Failure
	Verdict evidence.Verdict
	Plan    route.Plan
}

// Propose does the writing for a run that is recorded and judged. It trips
// quarantines, queues the router's proposals and the releases, and
// asks the reviewer. An answer that comes at once counts from the next run on.
// It returns, by test, the IDs of the proposals that it left pending.
func (co *Coordinator) Propose(
	ctx context.Context, run *evidence.Run, routed []Routed, releases []route.Proposal,
) (map[evidence.Test][]string, error) {
	if run.Untrusted { // Anyone could have written its reports.
		return nil, ctx.Err()
	}
	var drafts []route.Proposal
	for _, r := range routed {
		for _, recurrence := range r.Cover.Recurrences {
			if err := co.Queue.Recur(ctx, recurrence.Quarantine, recurrence.Trip); err != nil {
				return nil, fmt.Errorf("update quarantine %s: %w", recurrence.ID(), err)
			}
		}
		drafts = append(drafts, co.bind(ctx, r)...)
	}
	queued, err := co.Queue.Submit(ctx, append(drafts, releases...)...)
	if err != nil {
		return nil, err
	}
	var pending []route.Proposal
	ids := map[evidence.Test][]string{}
	for _, p := range queued {
		if p.State == route.Pending && !slices.Contains(ids[p.Test], p.ID) {
			pending, ids[p.Test] = append(pending, p), append(ids[p.Test], p.ID)
		}
	}
	if _, err := co.Ask(ctx, pending); err != nil {
		co.Logger.WarnContext(ctx, "the reviewer could not be asked; the proposals stay in the queue", "error", err)
	}
	return ids, ctx.Err()
}

// maxProposals bounds what one failure can put before people.
const maxProposals = 10

// bind ties a router's proposals to the failure at hand, and drops those that it may not make.
func (co *Coordinator) bind(ctx context.Context, r Routed) []route.Proposal {
	var bound []route.Proposal
	for _, p := range r.Plan.Proposals {
		if p.Signature == "" || p.Kind != route.KindQuarantine {
			p.Signature = r.Case.Failure().Signature.Exact
		}
		refused := p.Kind == route.KindQuarantine && !judge.MayQuarantine(r.Failure, r.Verdict, p.Signature)
		if refused || p.Kind == route.KindRelease {
			continue
		}
		p = describe(p, r)
		if err := p.Validate(); err != nil {
			co.Logger.WarnContext(ctx, "a proposal was dropped", "test", r.Case.Test.String(), "error", err)
			continue
		}
		bound = append(bound, p)
		if len(bound) == maxProposals {
			break
		}
	}
	return bound
}

// describe sets what a reviewer must be able to trust, whatever the router said.
func describe(p route.Proposal, r Routed) route.Proposal {
	c, run := r.Case, r.Case.Run
	p.Project, p.Test, p.Record = run.Project, c.Test, route.TrackRecord{}
	p.LastSeen = route.Sighting{Run: run.ID, Time: run.Time, Commit: run.Commit, Branch: run.Branch, URL: run.URL}
	for _, failure := range c.Failures() {
		if failure.Signature.Exact == p.Signature {
			p.Message = cmp.Or(failure.Message, failure.Stack)
			break
		}
	}
	var sentences []string
	if p.Kind == route.KindQuarantine {
		p.Record, sentences = trackRecord(c, p.Signature)
		if r.Verdict.Label != evidence.Flaky {
			sentences = append(sentences, fmt.Sprintf("It was labelled %s, not flaky.", r.Verdict.Label))
		}
	}
	for _, sentence := range p.Evidence {
		sentences = append(sentences, redact.Secrets(sentence))
	}
	p.Evidence, p.Summary = sentences, redact.Secrets(p.Summary)
	return p
}

// trackRecord returns how the failure has behaved, in numbers and in words.
func trackRecord(c *evidence.Case, signature string) (route.TrackRecord, []string) {
	const maxProofs = 20
	rate := history.FlakeRate(append(slices.Clip(c.History), c.Current()), c.MainBranch, signature)
	sentences := []string{fmt.Sprintf("It flaked with this exact failure in %d of its %s (%s).",
		rate.Flakes, text.Count(rate.Runs, "run"), text.Percent(float64(rate.Flakes)/float64(rate.Runs)))}
	if rate.Runs < history.MinRuns {
		sentences = append(sentences,
			"That is too few runs to measure by, so its rate is taken as "+text.Percent(rate.Share())+".")
	}
	proofs := rate.Proofs[:min(len(rate.Proofs), maxProofs)]
	return route.TrackRecord{FlakeRate: rate.Share(), Since: rate.Since, Proofs: proofs}, sentences
}
