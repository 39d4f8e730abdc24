package review

import (
	"cmp"
	"context"
	"errors"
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
	// Verdict gets a reason for each proposal that is not queued.
	Verdict *evidence.Verdict
	Plan    route.Plan
}

// Propose does the writing for a run that is recorded and judged. It trips quarantines, and queues
// the releases and what the router and the recoveries call for. It returns each of those as it now stands.
func (s *Session) Propose(
	ctx context.Context, routed []Routed, recoveries []history.Recovery, releases []route.Proposal,
) ([]route.Proposal, error) {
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
	drafts, err := d.proposals(ctx)
	if err != nil {
		return nil, err
	}
	queued, err := s.Queue.Submit(ctx, slices.Concat(drafts, changes, releases)...)
	seen := map[string]bool{}
	return slices.DeleteFunc(queued, func(p route.Proposal) bool {
		again := seen[p.ID]
		seen[p.ID] = true
		return again
	}), err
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
	if err != nil || len(d.drafts) == 0 {
		return err
	}
	drafts, err := d.proposals(ctx)
	if err == nil {
		_, err = s.Queue.Submit(ctx, drafts...)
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
			proposals := s.RouteRecovery(ctx, r.Failure)
			if i := slices.IndexFunc(proposals, isNoQuarantine); i >= 0 {
				const refusal = "route the recovery of %s: %w: it proposes %q; for a recovery, propose only quarantines"
				s.Refused = cmp.Or(s.Refused, fmt.Errorf(refusal, r.Test, route.ErrInvalidPlan, proposals[i].Kind))
			}
			return quarantineFor(r.Result, proposals)
		})
		err := d.add(ctx, sighting{Failure: r.Failure, recovered: true, how: describeRecovery(r, s.run), terms: terms})
		if err != nil {
			return nil, err
		}
	}
	return d, nil
}

func isNoQuarantine(p route.Proposal) bool { return p.Kind != route.KindQuarantine }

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
	proposals := slices.DeleteFunc(slices.Clone(r.Plan.Proposals), isNoQuarantine)
	if len(proposals) == 0 {
		return nil
	}
	if why := r.Unquarantinable(); why != "" {
		judge.AddReasons(r.Verdict, judge.NoQuarantine(why))
		return nil
	}
	for i := range proposals {
		signature := cmp.Or(proposals[i].Signature, c.Failure().Signature.Exact)
		proposals[i].Signature = signature
		if !slices.ContainsFunc(c.Failures(), func(f evidence.Result) bool { return f.Signature.Exact == signature }) {
			d.drop(ctx, r, errors.New("its signature is that of no failed attempt; leave it empty for the first"))
		}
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
		if p.Kind == route.KindQuarantine {
			continue
		}
		p.Project, p.Test, p.Signature, p.Pattern = s.run.Project, r.Case.Test, failure.Signature.Exact, evidence.Pattern{}
		p.Message, p.LastSeen, p.Record = cmp.Or(failure.Message, failure.Stack), sightingOf(s.run), route.TrackRecord{}
		switch err := p.Validate(); {
		case err != nil:
			s.drop(ctx, r, err)
		case len(bound) == maxChanges:
			s.drop(ctx, r, fmt.Errorf("one failure may have %d changes at most", maxChanges))
		default:
			bound = append(bound, redacted(p))
		}
	}
	return bound
}

// drop says why a proposal is not queued. It may come of a test's output, and so is no error of the triage.
func (s *Session) drop(ctx context.Context, r Routed, why error) {
	s.Logger.WarnContext(ctx, "a proposal was dropped", "test", r.Case.Test.String(), "error", why)
	judge.AddReasons(r.Verdict, fmt.Sprintf("A proposal was not queued: %v.", why))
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
