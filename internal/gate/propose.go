package gate

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"math"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/route"
)

// Routed is a failed test, and what a router made of it.
type Routed struct {
	Case    *evidence.Case
	Verdict *evidence.Verdict
	Cover   Cover
	// Proposals are as the router returned them.
	Proposals []route.Proposal
}

// Settle does the writing for a run that is recorded and judged. It trips
// quarantines, queues the router's proposals and any releases that are due, and
// asks the reviewer. It sets each verdict's Proposals, and corrects its Action.
// An answer that comes at once counts from the next run on.
func (g *Gate) Settle(ctx context.Context, run *evidence.Run, routed []Routed) error {
	var recurrences []route.Recurrence
	var drafts []route.Proposal
	for _, r := range routed {
		recurrences = append(recurrences, r.Cover.recurrences...)
		drafts = append(drafts, g.bind(ctx, r)...)
	}
	var queued []route.Proposal
	if !run.Untrusted { // Anyone could have written its reports.
		if err := g.Queue.Recur(ctx, recurrences...); err != nil {
			return fmt.Errorf("update quarantines: %w", err)
		}
		releases, err := g.releases(ctx, run)
		if err != nil {
			return err
		}
		if queued, err = g.Queue.Submit(ctx, append(drafts, releases...)...); err != nil {
			return err
		}
	}
	pending := map[evidence.Test][]string{}
	queued = slices.DeleteFunc(queued, func(p route.Proposal) bool {
		if p.State != route.Pending || slices.Contains(pending[p.Test], p.ID) {
			return true
		}
		pending[p.Test] = append(pending[p.Test], p.ID)
		return false
	})
	for _, r := range routed {
		r.Verdict.Proposals = pending[r.Case.Test]
		r.Verdict.Action = action(r.Verdict)
	}
	if _, err := g.Ask(ctx, queued); err != nil {
		g.Logger.WarnContext(ctx, "the reviewer could not be asked; the proposals stay in the queue", "error", err)
	}
	return ctx.Err()
}

// action keeps the router's, unless that points to a review that is not there or
// says that nothing need be done about a failure that blocks.
func action(v *evidence.Verdict) evidence.Action {
	switch {
	case v.Action == evidence.Escalate, v.Action == evidence.Retry:
		return v.Action
	case v.Label == evidence.RealDefect && v.Action != evidence.Review:
		return evidence.Escalate
	case len(v.Proposals) > 0:
		return evidence.Review
	case v.Label == evidence.RealDefect:
		return evidence.Escalate
	case v.Blocking:
		return evidence.Retry
	}
	return evidence.NoAction
}

// maxProposals bounds what one failure can put before people.
const maxProposals = 10

// bind ties a router's proposals to the failure at hand, and drops those that it may not make.
func (g *Gate) bind(ctx context.Context, r Routed) []route.Proposal {
	c, failures := r.Case, signatures(r.Case)
	var bound []route.Proposal
	for _, p := range r.Proposals {
		if p.Signature == "" || p.Kind != route.KindQuarantine {
			p.Signature = c.Failure().Signature.Exact
		}
		covered := slices.ContainsFunc(r.Cover.recurrences, func(q route.Recurrence) bool { return q.Quarantine.Signature == p.Signature })
		unsafe := !route.CanQuarantine(c, *r.Verdict) || !slices.Contains(failures, p.Signature)
		if p.Kind == route.KindRelease || p.Kind == route.KindQuarantine && (covered || unsafe) {
			continue
		}
		p = describe(p, r)
		if err := p.Validate(); err != nil {
			g.Logger.WarnContext(ctx, "a proposal was dropped", "test", c.Test.String(), "error", err)
			continue
		}
		if bound = append(bound, p); len(bound) == maxProposals {
			break
		}
	}
	return bound
}

// minRuns is the least that a rate is measured over. A short history is padded with
// passes, since a low rate is the careful one: it trips sooner and releases later.
const minRuns = 10

// describe sets what a reviewer must be able to trust, whatever the router said.
func describe(p route.Proposal, r Routed) route.Proposal {
	c := r.Case
	p.Project, p.Test, p.LastSeen, p.Record = c.Run.Project, c.Test, sighting(c.Run), route.TrackRecord{}
	if at := slices.IndexFunc(c.Attempts, func(a evidence.Result) bool {
		return a.Outcome == evidence.Fail && a.Signature.Exact == p.Signature
	}); at >= 0 {
		p.Message = cmp.Or(c.Attempts[at].Message, c.Attempts[at].Stack)
	}
	var sentences []string
	if p.Kind == route.KindQuarantine {
		h := append(slices.Clip(c.History), c.Current())
		p.Record = route.TrackRecord(history.Measure(h, p.Signature))
		sentences = append(sentences, fmt.Sprintf("This exact failure came in %.0f of its %s (%s).",
			math.Round(p.Record.FlakeRate*float64(len(h))), text.Count(len(h), "run"), percent(p.Record.FlakeRate)))
		if len(h) < minRuns {
			p.Record.FlakeRate *= float64(len(h)) / minRuns
			sentences = append(sentences, fmt.Sprintf("That is too few runs to measure by, so its rate is taken as %s.", percent(p.Record.FlakeRate)))
		}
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

// releases drafts the release of each quarantine whose test has now passed often
// enough. With no live quarantine, it costs a green run one small read.
func (g *Gate) releases(ctx context.Context, run *evidence.Run) ([]route.Proposal, error) {
	live, err := g.Queue.Quarantined(ctx, []string{run.Project})
	if err != nil || len(live) == 0 {
		return nil, err
	}
	passed := map[evidence.Test]bool{}
	for _, p := range live {
		passed[p.Test] = false
	}
	for i := range run.Results {
		if r := &run.Results[i]; r.Outcome == evidence.Pass && !r.Cached {
			if _, quarantined := passed[r.Test]; quarantined {
				passed[r.Test] = true
			}
		}
	}
	live = slices.DeleteFunc(live, func(p route.Proposal) bool { return !passed[p.Test] || !checkDue(run, p) })

	var tests []evidence.Test
	needed := 0
	for _, p := range live {
		tests, needed = append(tests, p.Test), max(needed, history.PassesToRelease(p.Record.FlakeRate))
	}
	// Twice as many leaves room for skipped, cached and untrusted runs.
	histories, err := g.histories(ctx, run, tests, 2*needed)
	if err != nil {
		return nil, err
	}
	var releases []route.Proposal
	for i, p := range live {
		if needed := history.PassesToRelease(p.Record.FlakeRate); history.PassesSince(histories[i]) >= needed {
			releases = append(releases, release(p, needed))
		}
	}
	return releases, nil
}

// checkDue spaces out the checks that need hundreds of runs of history, so that a
// rare flake costs a green run no more on average than a common one. The checks
// share their runs, and hold a release back by a few runs in hundreds.
func checkDue(run *evidence.Run, quarantine route.Proposal) bool {
	const alwaysUpTo, oneIn = 100, 8
	return history.PassesToRelease(quarantine.Record.FlakeRate) <= alwaysUpTo || crc32.ChecksumIEEE([]byte(run.ID))%oneIn == 0
}

// release names no run, so that submitting it again writes nothing.
func release(quarantine route.Proposal, passes int) route.Proposal {
	return route.Proposal{
		Project: quarantine.Project, Kind: route.KindRelease, Test: quarantine.Test, Signature: quarantine.Signature,
		Owner: quarantine.Owner, Message: quarantine.Message, Releases: quarantine.Digest,
		Evidence: []string{fmt.Sprintf(
			"The test has passed its last %s. When quarantine %s was approved, it failed so in %s of runs; a fix is now 95%% certain.",
			text.Count(passes, "run"), quarantine.ID, percent(quarantine.Record.FlakeRate))},
	}
}
