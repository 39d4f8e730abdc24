package route

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
)

// Event is one entry of the audit trail: a proposal entered a state. It is
// written together with that change, and never altered or removed.
type Event struct {
	At time.Time `json:"at"`
	// Proposal is the proposal's ID.
	Proposal string `json:"proposal"`
	Project  string `json:"project,omitempty"`
	Kind     Kind   `json:"kind"`
	evidence.Test
	Revision int    `json:"revision"`
	Digest   string `json:"digest"`
	Summary  string `json:"summary"`

	State State `json:"state"`
	// By is the person, or "flakewarden" for a step that none took.
	By  string `json:"by"`
	Why string `json:"why,omitempty"`
	// Amendment marks the rejection of a later revision, which leaves the approved one in force.
	Amendment bool `json:"amendment,omitempty"`
}

func event(p Proposal, by, why string, at time.Time) Event {
	return Event{
		At: at, Proposal: p.ID, Project: p.Project, Kind: p.Kind, Test: p.Test,
		Revision: p.Revision, Digest: p.Digest, Summary: p.Summary, State: p.State, By: by, Why: why,
		Amendment: p.Amends && p.State == Rejected,
	}
}

// expiry is the same whoever notices, and whenever.
func expiry(p Proposal) Event {
	why := "its time ran out"
	if p.State == Pending {
		why = "nobody answered, and the failure was not seen again"
	}
	p.State = Expired
	return event(p, engineName, why, p.Expires)
}

func (e Event) key() string {
	return record.Key(auditKind, e.Project, e.Proposal, record.Digest(jsonText(e)))
}

// step orders the events of one revision that share an instant.
func (e Event) step() int {
	switch e.State {
	case Pending:
		return 0
	case Approved:
		return 1
	}
	return 2
}

// compare orders a trail, oldest first.
func (e Event) compare(f Event) int {
	return cmp.Or(e.At.Compare(f.At), cmp.Compare(e.Proposal, f.Proposal),
		cmp.Compare(e.Revision, f.Revision), cmp.Compare(e.step(), f.step()))
}

// ends reports whether the event refuses a proposal, or ends an approval before its time.
func (e Event) ends() bool {
	return e.State == Rejected && !e.Amendment || e.State == Withdrawn || e.State == Tripped || e.State == Released
}

// decides reports whether the event is more than time passing or the engine proposing.
func (e Event) decides() bool {
	return e.State != Expired && (e.State != Pending || e.By != engineName)
}

// listEvents returns the stored events of one proposal, in no order.
func listEvents(ctx context.Context, records evidence.Records, project, id string) ([]Event, error) {
	return record.List[Event](ctx, records, record.Key(auditKind, project, id))
}

// Audit returns the audit trail of the given projects or, for nil, of all, oldest first.
func (q *Queue) Audit(ctx context.Context, projects []string) ([]Event, error) {
	// Proposals are read first, so that an expiry stored in between is a repeat, not a gap.
	proposals, err := listIn[Proposal](ctx, q.records, record.Proposal, projects)
	if err != nil {
		return nil, err
	}
	events, err := listIn[Event](ctx, q.records, auditKind, projects)
	if err != nil {
		return nil, err
	}
	return q.trail(events, proposals...), nil
}

// Trail returns the audit trail of one proposal, as [Queue.Get] returned it, oldest first.
func (q *Queue) Trail(ctx context.Context, p Proposal) ([]Event, error) {
	stored, _, err := record.Get[Proposal](ctx, q.records, proposalKey(p.Project, p.ID))
	if err != nil {
		return nil, err
	}
	events, err := listEvents(ctx, q.records, p.Project, p.ID)
	if err != nil {
		return nil, err
	}
	return q.trail(events, stored), nil
}

// trail adds the expiries that no write has stored yet, and sorts.
func (q *Queue) trail(events []Event, proposals ...Proposal) []Event {
	now := q.now()
	for _, p := range proposals {
		if p.overdue(now) {
			events = append(events, expiry(p))
		}
	}
	for i := range events {
		events[i].Why = reason(events[i].Why) // Stored ones are never rewritten, whatever is learned of secrets.
	}
	slices.SortStableFunc(events, Event.compare)
	return slices.CompactFunc(events, func(a, b Event) bool { return a.State == Expired && a.key() == b.key() })
}
