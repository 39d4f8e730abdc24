package route

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
)

// Queue keeps proposals and their audit trail in a store's records. It is safe
// for concurrent use, also from several processes.
//
// Methods that take a proposal use it only to name the stored one, by its Project and ID.
type Queue struct {
	records evidence.Records
	now     func() time.Time
}

// Options are a queue's settings.
type Options struct {
	// Now is the clock. The default is [time.Now].
	Now func() time.Time
}

// NewQueue returns the queue that records hold.
func NewQueue(records evidence.Records, options Options) *Queue {
	if options.Now == nil {
		options.Now = time.Now
	}
	return &Queue{records: records, now: options.Now}
}

// Filter narrows a listing. A field that is nil does not.
type Filter struct {
	Projects []string
	Kinds    []Kind
	States   []State
}

// List returns the proposals that match: the pending ones first, then the
// approved ones, then the rest, and each group oldest first.
func (q *Queue) List(ctx context.Context, f Filter) ([]Proposal, error) {
	stored, err := listIn[Proposal](ctx, q.records, record.Proposal, f.Projects)
	if err != nil {
		return nil, err
	}
	matches := []Proposal{}
	for _, p := range stored {
		p = q.current(p)
		if (f.Kinds == nil || slices.Contains(f.Kinds, p.Kind)) && (f.States == nil || slices.Contains(f.States, p.State)) {
			matches = append(matches, p)
		}
	}
	slices.SortStableFunc(matches, func(a, b Proposal) int {
		return cmp.Or(cmp.Compare(Event{State: a.State}.step(), Event{State: b.State}.step()),
			a.Proposed.Compare(b.Proposed), a.Compare(b.Test))
	})
	return matches, nil
}

// current shows an expiry that no write has stored yet.
func (q *Queue) current(p Proposal) Proposal {
	if p.overdue(q.now()) {
		p.State = Expired
	}
	p.Decision.Why = reason(p.Decision.Why)
	if p.Held != nil && !q.now().Before(p.Held.Expires) {
		p.Held = nil
	}
	return p
}

// minPrefix keeps a slip of the finger from naming some other proposal.
const minPrefix = 4

// ErrAmbiguous means that the start of an ID fits several proposals, or is too short to be safe.
var ErrAmbiguous = errors.New("give more of the id")

// Get returns the proposal, of any project, whose ID is id or starts with it. If
// there is none, the error wraps [evidence.ErrNotFound].
func (q *Queue) Get(ctx context.Context, id string) (Proposal, error) {
	id = strings.ToLower(strings.TrimSpace(id))
	if len(id) < minPrefix {
		return Proposal{}, fmt.Errorf("%q is under %d characters: %w", id, minPrefix, ErrAmbiguous)
	}
	records, err := q.records.List(ctx, record.Key(record.Proposal))
	if err != nil {
		return Proposal{}, err
	}
	records = slices.DeleteFunc(records, func(r evidence.Record) bool { return !strings.HasPrefix(path.Base(r.Key), id) })
	if len(records) == 0 {
		return Proposal{}, fmt.Errorf("proposal %s: %w", id, evidence.ErrNotFound)
	} else if len(records) > 1 {
		return Proposal{}, fmt.Errorf("%d proposals start with %s: %w", len(records), id, ErrAmbiguous)
	}
	p, err := record.Decode[Proposal](records[0])
	return q.current(p), err
}

// GetIn is [Queue.Get] for a caller that knows the project and the whole ID. It reads no other proposal.
func (q *Queue) GetIn(ctx context.Context, project, id string) (Proposal, error) {
	p, version, err := record.Get[Proposal](ctx, q.records, proposalKey(project, id))
	if err != nil {
		return Proposal{}, err
	} else if version == 0 {
		return Proposal{}, fmt.Errorf("proposal %s: %w", id, evidence.ErrNotFound)
	}
	return q.current(p), nil
}

// Review implements flakewarden.Reviewer: people are asked by p's being in the
// queue, and it returns the answer, if any, that [Queue.Decide] has stored.
func (q *Queue) Review(ctx context.Context, p Proposal) (Decision, error) {
	stored, _, err := record.Get[Proposal](ctx, q.records, proposalKey(p.Project, p.ID))
	if err != nil || stored.Digest != p.Digest {
		return Decision{}, err
	}
	return stored.Decision, nil
}

// patience is how long a pending proposal waits after its failure was last seen.
const patience = 30 * day

// Submit queues proposals as pending, in one write, whatever state, ID, digest or
// decision they claim, and returns them as they now stand, in the same order.
//
// There is one proposal of a kind for a signature. One that is pending gets the new
// evidence, and keeps its digest unless it would now do something else. An approved
// quarantine gets a new revision if the draft Amends it, and holds meanwhile. One that
// was rejected or withdrawn stays so until there is new evidence: a different
// change or, for a quarantine, as many new proofs as it had then, and at least three.
func (q *Queue) Submit(ctx context.Context, proposals ...Proposal) ([]Proposal, error) {
	drafts := make([]Proposal, len(proposals))
	for i, p := range proposals {
		if err := p.Validate(); err != nil {
			return nil, fmt.Errorf("proposal for %s: %w", p.Test, err)
		}
		drafts[i] = p.draft()
	}
	queued := make([]Proposal, len(drafts))
	err := q.transact(ctx, func(t *transaction) error {
		taken := map[*entry]bool{}
		for i, draft := range drafts {
			e, err := t.load(ctx, draft.Project, draft.ID)
			if err != nil {
				return err
			}
			if !taken[e] { // Of rival drafts the first stands, or they would unseat each other in every run.
				if err := t.submit(ctx, e, draft); err != nil {
					return err
				}
			}
			queued[i], taken[e] = e.Proposal, true
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("queue proposals: %w", err)
	}
	return queued, nil
}

func (t *transaction) submit(ctx context.Context, e *entry, draft Proposal) error {
	if why := e.needsDecision(draft); why != "" {
		return t.open(ctx, e, draft, engineName, why)
	}
	newer := draft.LastSeen.Run != e.LastSeen.Run && !draft.LastSeen.Time.Before(e.LastSeen.Time)
	if e.State == Pending && newer {
		e.Message, e.Evidence, e.Record, e.LastSeen = draft.Message, draft.Evidence, draft.Record, draft.LastSeen
		e.Expires, e.changed = t.now.Add(patience), true
	}
	return nil
}

// open makes content the next revision of e.
func (t *transaction) open(ctx context.Context, e *entry, content Proposal, by, why string) error {
	content.Revision = e.Revision + 1
	if e.Revision > 0 {
		// A merge may have set higher revisions aside. To use one again would revive the answers to it.
		trail, err := listEvents(ctx, t.records, e.Project, e.ID)
		if err != nil {
			return err
		}
		for _, event := range trail {
			content.Revision = max(content.Revision, event.Revision+1)
		}
	}
	content.Digest = content.digest()
	content.Proposed, content.Expires, content.Ends, content.Decision = t.now, t.now.Add(patience), time.Time{}, Decision{}
	content.Held, content.Filed = nil, false
	if held, approved := e.Quarantine(); approved {
		content.Held, content.Amends, content.Filed = &held, true, e.Filed
	}
	e.Proposal = content
	t.move(e, Pending, by, why)
	return nil
}

const minNewProofs = 3

// needsDecision says why draft has to be put to a person, or "" if p already answers for it.
func (p Proposal) needsDecision(draft Proposal) string {
	refused := p.State == Rejected || p.State == Withdrawn
	switch {
	case p.Revision == 0:
		return "proposed"
	case p.State == Expired, p.State == Tripped, p.State == Released:
		ended := map[State]string{Expired: "expired", Tripped: "tripped", Released: "been released"}
		return "proposed again, having " + ended[p.State]
	case p.Kind == KindQuarantine && refused:
		proofs := 0
		for _, proof := range draft.Record.Proofs {
			if !slices.Contains(p.Record.Proofs, proof) {
				proofs++
			}
		}
		if proofs >= max(minNewProofs, len(p.Record.Proofs)) {
			return fmt.Sprintf("proposed again on new evidence: the test failed so and passed on %d more commits", proofs)
		}
	case p.Kind == KindQuarantine && p.State == Approved && !draft.Amends:
		// It holds as it was approved, whatever a router would propose now.
	case p.Kind == KindQuarantine && p.State == Approved && p.Pattern.Equal(draft.Pattern):
		return "it was approved nearly a year ago, and the failure still comes"
	case p.Kind == KindQuarantine && !p.Pattern.Equal(draft.Pattern):
		return "the failure came and went with other values"
	case p.effect() != draft.effect():
		return "the proposed change is a different one"
	case p.discarded(draft):
		return "proposed again: it was applied, but a later run found the file as it was"
	}
	return ""
}
