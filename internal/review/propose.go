package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/judge"
	"github.com/flakewarden/flakewarden/internal/precedent"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/route"
)

// Routed is a failure with its verdict, and what a router wants done about it.
type Routed struct {
	*judge.Failure
	Verdict evidence.Verdict
	Plan    route.Plan
}

// Propose does the writing for a run that is recorded and judged. It trips quarantines,
// queues the releases and what the router and the recoveries call for, and asks the
// reviewer. An answer that comes at once counts from the next run on.
// It returns, by test, the quarantines and other proposals for its failures as they now stand.
func (s *Session) Propose(
	ctx context.Context, routed []Routed, recoveries []history.Recovery, releases []route.Proposal,
) (map[evidence.Test][]route.Proposal, error) {
	if s.run.Untrusted { // Anyone could have written its reports.
		return nil, ctx.Err()
	}
	// This run's own failures have verdicts, and those say what to propose.
	d, err := s.draftRecoveries(ctx, slices.DeleteFunc(slices.Clone(recoveries), func(r history.Recovery) bool {
		return r.Run.ID == s.run.ID
	}))
	if err != nil {
		return nil, err
	}
	var changes []route.Proposal
	for _, r := range routed {
		for _, trip := range r.Cover.Trips {
			if err := s.Queue.Trip(ctx, trip.Quarantine, trip.How); err != nil {
				return nil, fmt.Errorf("trip quarantine %s: %w", trip.ID(), err)
			}
		}
		if err := d.addRouted(ctx, r); err != nil {
			return nil, err
		}
		changes = append(changes, s.bindChanges(ctx, r)...)
	}
	queued, err := s.Queue.Submit(ctx, slices.Concat(d.proposals(), changes, releases)...)
	if err != nil {
		return nil, err
	}
	var pending []route.Proposal
	byTest := map[evidence.Test][]route.Proposal{}
	for _, p := range queued {
		if slices.ContainsFunc(byTest[p.Test], func(q route.Proposal) bool { return q.ID == p.ID }) {
			continue
		}
		if byTest[p.Test] = append(byTest[p.Test], p); p.State == route.Pending {
			pending = append(pending, p)
		}
	}
	if _, err := s.Ask(ctx, pending); err != nil {
		s.Logger.WarnContext(ctx, "the reviewer could not be asked; the proposals stay in the queue", "error", err)
	}
	return byTest, ctx.Err()
}

// NoteProposals gives the verdict those of its test's proposals that await a person,
// and says why a quarantine that was refused is not among them.
func NoteProposals(v *evidence.Verdict, queued []route.Proposal) {
	for _, p := range queued {
		switch {
		case p.State == route.Pending:
			v.Proposals = append(v.Proposals, p.ID)
		case p.Kind == route.KindQuarantine && (p.State == route.Rejected || p.State == route.Withdrawn):
			judge.AddReasons(v, fmt.Sprintf("No quarantine is proposed, since %s was %s. "+
				"To ask again, run \"flakewarden review reopen %[1]s\".", p.ID, p.State))
		}
	}
	v.Next = judge.NextWithProposals(*v)
}

// ProposeRecoveries is what a run that is recorded without a verdict does for the queue. It asks no reviewer.
func (s *Session) ProposeRecoveries(ctx context.Context, recoveries []history.Recovery) error {
	d, err := s.draftRecoveries(ctx, recoveries)
	if err == nil && len(d.drafts) > 0 {
		_, err = s.Queue.Submit(ctx, d.proposals()...)
	}
	return err
}

func (s *Session) draftRecoveries(ctx context.Context, recoveries []history.Recovery) (*drafter, error) {
	d := &drafter{Session: s}
	if len(recoveries) == 0 {
		return d, nil
	}
	words, err := record.List[evidence.Precedent](ctx, s.Store, record.Key(record.Confirmed, s.run.Project))
	if err != nil {
		return nil, err
	}
	for _, r := range recoveries {
		_, isDefect := precedent.ConfirmedDefect(r.Result, words)
		if isDefect || judge.Unquarantinable(r.Run, r.Result, s.never(r.Test)) != "" {
			continue
		}
		terms := sync.OnceValues(func() (route.Proposal, bool) {
			return quarantineFor(r.Result, s.RouteRecovery(ctx, r.Failure))
		})
		err := d.add(ctx, sighting{Failure: r.Failure, recovered: true, how: describeRecovery(r, s.run), terms: terms})
		if err != nil {
			return nil, err
		}
	}
	return d, nil
}

// quarantineFor returns the quarantine among a router's proposals that is for the attempt.
func quarantineFor(attempt evidence.Result, proposals []route.Proposal) (route.Proposal, bool) {
	for _, p := range proposals {
		if p.Kind == route.KindQuarantine && p.Signature == attempt.Signature.Exact {
			return route.Proposal{Days: p.Days, QuietDays: p.QuietDays, Owner: p.Owner, Evidence: p.Evidence}, true
		}
	}
	return route.Proposal{}, false
}

// addRouted drafts the quarantines that the router wants for a failure, if it may have any.
func (d *drafter) addRouted(ctx context.Context, r Routed) error {
	c := r.Case
	proposals := slices.DeleteFunc(slices.Clone(r.Plan.Proposals), func(p route.Proposal) bool {
		return p.Kind != route.KindQuarantine
	})
	if len(proposals) == 0 || r.Unquarantinable() != "" {
		return nil
	}
	for i := range proposals {
		proposals[i].Signature = cmp.Or(proposals[i].Signature, c.Failure().Signature.Exact)
	}
	s := sighting{recovered: c.Summary.Passed || c.Summary.ProvedOnCommit}
	if r.Verdict.Label != evidence.Flaky {
		s.recovered, s.how = false, fmt.Sprintf("It was labelled %s, not flaky.", r.Verdict.Label)
	}
	for _, attempt := range c.Failures() {
		s.Failure = history.Failure{Result: attempt, Run: c.Run}
		s.terms = func() (route.Proposal, bool) { return quarantineFor(attempt, proposals) }
		if err := d.add(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

// maxChanges bounds what one failure can put before people.
const maxChanges = 10

// bindChanges ties a router's repairs and baselines to the failure at hand, whatever it said of that.
func (s *Session) bindChanges(ctx context.Context, r Routed) []route.Proposal {
	var bound []route.Proposal
	failure := r.Case.Failure()
	for _, p := range r.Plan.Proposals {
		if p.Kind == route.KindQuarantine || p.Kind == route.KindRelease {
			continue
		}
		p.Project, p.Test, p.Signature, p.Pattern = s.run.Project, r.Case.Test, failure.Signature.Exact, evidence.Pattern{}
		p.Message, p.LastSeen, p.Record = cmp.Or(failure.Message, failure.Stack), sightingOf(s.run), route.TrackRecord{}
		if err := p.Validate(); err != nil {
			s.Logger.WarnContext(ctx, "a proposal was dropped", "test", r.Case.Test.String(), "error", err)
			continue
		}
		if bound = append(bound, redacted(p)); len(bound) == maxChanges {
			break
		}
	}
	return bound
}

// redacted returns the proposal without secrets in what its router wrote.
func redacted(p route.Proposal) route.Proposal {
	p.Evidence = slices.Clone(p.Evidence)
	for i, sentence := range p.Evidence {
		p.Evidence[i] = redact.Secrets(sentence)
	}
	p.Summary, p.Owner = redact.Secrets(p.Summary), redact.Secrets(p.Owner)
	return p
}
