package route

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
)

// mergeBatch is how many proposals are merged in one write.
const mergeBatch = 100

// Merge takes in the queue that another store's records hold. It returns the records
// that are not a queue's, and how many of its own it added or changed.
//
// The audit trail gets every event. Of two copies of a proposal, the one with the
// latest decision stands, whatever their revisions: an approval, rejection, withdrawal,
// reopening, trip or release. At the same instant, an ending outranks the approval.
func (q *Queue) Merge(ctx context.Context, records []evidence.Record) (rest []evidence.Record, written int, err error) {
	theirs, rest, err := sortOut(records)
	if err != nil {
		return nil, 0, err
	}
	for keys := range slices.Chunk(slices.Sorted(maps.Keys(theirs)), mergeBatch) {
		// A proposal and its events are written together, since each is judged by the other.
		var last *transaction
		err := q.transact(ctx, func(t *transaction) error {
			last = t
			for _, key := range keys {
				if err := t.merge(ctx, theirs[key]); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return nil, written, err
		}
		written += last.written
	}
	return rest, written, nil
}

// dossier is what another store has on one proposal.
type dossier struct {
	project, id string
	// copies has none for a quarantine that was only in a file, and two if [Move] joined them.
	copies []Proposal
	trail  []Event
}

// sortOut returns the dossiers by their proposals' keys, and the records that are not a queue's.
func sortOut(records []evidence.Record) (dossiers map[string]*dossier, rest []evidence.Record, err error) {
	dossiers = map[string]*dossier{}
	find := func(project, id string) *dossier {
		key := proposalKey(project, id)
		if dossiers[key] == nil {
			dossiers[key] = &dossier{project: project, id: id}
		}
		return dossiers[key]
	}
	for _, r := range records {
		switch kind, _, _ := strings.Cut(r.Key, "/"); kind {
		case record.Proposal:
			p, err := record.Decode[Proposal](r)
			if err != nil {
				return nil, nil, err
			}
			d := find(p.Project, p.ID)
			d.copies = append(d.copies, p)
		case auditKind:
			e, err := record.Decode[Event](r)
			if err != nil {
				return nil, nil, err
			}
			d := find(e.Project, e.Proposal)
			d.trail = append(d.trail, e)
		case markerKind: // The index follows the proposals that stand.
		default:
			rest = append(rest, r)
		}
	}
	return dossiers, rest, nil
}

func (t *transaction) merge(ctx context.Context, theirs *dossier) error {
	e, err := t.loadAsStored(ctx, theirs.project, theirs.id)
	if err != nil {
		return err
	}
	trail, err := listEvents(ctx, t.records, theirs.project, theirs.id)
	if err != nil {
		return err
	}
	var rivals []rival
	if e.Revision > 0 {
		rivals = append(rivals, newRival(e.Proposal, trail))
	}
	for _, p := range theirs.copies {
		rivals = append(rivals, newRival(p, theirs.trail))
	}

	known := map[string]bool{}
	for _, event := range trail {
		known[event.key()] = true
	}
	for _, event := range theirs.trail {
		if key := event.key(); !known[key] {
			known[key] = true
			trail, t.events = append(trail, event), append(t.events, event)
		}
	}
	if len(rivals) > 0 {
		e.Proposal = slices.MaxFunc(rivals, rival.compare).endedBy(trail)
		e.changed = jsonText(e.Proposal) != jsonText(e.stored)
	}
	return nil
}

// rival is one store's copy of a proposal.
type rival struct {
	Proposal
	// decided is the time of the latest decision that the copy takes into account.
	decided time.Time
}

// newRival takes the trail of the copy's own store.
func newRival(p Proposal, trail []Event) rival {
	r := rival{Proposal: p}
	if p.State == Approved {
		r.decided = p.answered()
		return r
	}
	for _, e := range trail {
		if e.decides() && e.At.After(r.decided) {
			r.decided = e.At
		}
	}
	return r
}

// answered returns when a person approved p. An answer that is older than its proposal
// is stored with a later date, but a quarantine's end still tells the true one.
func (p Proposal) answered() time.Time {
	start := p.Expires.Add(-time.Duration(p.Days) * day)
	if p.Days == 0 {
		start = p.Ends.Add(-longestTerm)
	}
	if p.Kind == KindQuarantine && start.Before(p.Decision.At) {
		return start
	}
	return p.Decision.At
}

// compare puts the copy that stands last. It is a total order, so that the order of merging does not matter.
func (r rival) compare(s rival) int {
	return cmp.Or(
		r.decided.Compare(s.decided),
		cmp.Compare(r.Revision, s.Revision),
		cmp.Compare(r.finality(), s.finality()),
		r.LastSeen.Time.Compare(s.LastSeen.Time),
		cmp.Compare(s.State, r.State), // So a lapse outranks a wait that has seen nothing newer.
		r.Expires.Compare(s.Expires),
		cmp.Or(r.Held, &Quarantine{}).Expires.Compare(cmp.Or(s.Held, &Quarantine{}).Expires),
		cmp.Compare(jsonText(r.Proposal), jsonText(s.Proposal)),
	)
}

// finality orders the states of one revision.
func (r rival) finality() int {
	switch {
	case r.State == Pending, r.State == Expired && r.Decision.State == "":
		return 0
	case r.State == Approved:
		return 1
	case r.State == Rejected, r.State == Withdrawn:
		return 3
	}
	return 2
}

// endedBy returns the proposal, ended if the trail ends it later. No copy need show such
// an ending: the store in which it was made may have known the quarantine only from a file.
func (r rival) endedBy(trail []Event) Proposal {
	if r.State != Pending && r.State != Approved && r.Held == nil {
		return r.Proposal
	}
	later := slices.DeleteFunc(slices.Clone(trail), func(e Event) bool { return !e.ends() || !e.At.After(r.decided) })
	if len(later) > 0 {
		r.State, r.Held = slices.MaxFunc(later, Event.compare).State, nil
	}
	return r.Proposal
}
