package route

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
)

// The kinds of record that a queue keeps beside its proposals, which go by project and ID.
const (
	auditKind   = "audit"      // by project, ID and the event's own digest: never changed, so stores merge by union
	markerKind  = "quarantine" // by project, ID and expiry: an index of the approved quarantines
	renewalKind = "renewal"    // by project and ID: the latest recovery under a quarantine, for its entry in a file
)

func proposalKey(project, id string) string { return record.Key(record.Proposal, project, id) }

// marker points to an approved quarantine, so that a triage need not read the
// whole queue. The proposal has the last word: a stale marker does nothing.
type marker struct {
	Project string    `json:"project,omitempty"`
	ID      string    `json:"id"`
	Expires time.Time `json:"expires"`
}

func (m marker) key() string {
	return record.Key(markerKind, m.Project, m.ID, m.Expires.UTC().Format(time.RFC3339))
}

// markerOf returns the marker that p should have, if any.
func markerOf(p Proposal) (marker, bool) {
	q, approved := p.Quarantine()
	return marker{p.Project, p.ID, q.Expires}, approved
}

// engineName stands in the audit trail for steps that no person took.
const engineName = "flakewarden"

// transaction gathers changes to proposals and their audit entries for one atomic write.
type transaction struct {
	records evidence.Records
	now     time.Time
	entries map[string]*entry
	events  []Event
	written int // records, by the commit
}

// entry is a proposal as a transaction has it. Its Revision is 0 if it is not stored.
type entry struct {
	Proposal
	stored  Proposal
	version int64
	changed bool
}

// transact runs change and writes what it did, starting again if another writer came between.
func (q *Queue) transact(ctx context.Context, change func(*transaction) error) error {
	return record.Retry(ctx, func() error {
		t := &transaction{records: q.records, now: q.now().UTC(), entries: map[string]*entry{}}
		if err := change(t); err != nil {
			return err
		}
		return t.commit(ctx)
	})
}

// edit runs change on the stored proposal that p names, and returns the result.
func (q *Queue) edit(ctx context.Context, p Proposal, change func(*transaction, *entry) error) (Proposal, error) {
	var e *entry
	err := q.transact(ctx, func(t *transaction) (err error) {
		if e, err = t.load(ctx, p.Project, p.ID); err != nil {
			return err
		} else if e.Revision == 0 {
			return evidence.ErrNotFound
		}
		return change(t, e)
	})
	if err != nil {
		return Proposal{}, fmt.Errorf("proposal %s: %w", p.ID, err)
	}
	return e.Proposal, nil
}

// load returns the proposal, expired if its time is up.
func (t *transaction) load(ctx context.Context, project, id string) (*entry, error) {
	if e := t.entries[proposalKey(project, id)]; e != nil {
		return e, nil
	}
	e, err := t.loadAsStored(ctx, project, id)
	if err == nil && e.overdue(t.now) {
		t.events = append(t.events, expiry(e.Proposal))
		e.State, e.changed = Expired, true
	}
	if err == nil && e.Held != nil && !t.now.Before(e.Held.Expires) {
		e.Held, e.changed = nil, true
	}
	return e, err
}

func (t *transaction) loadAsStored(ctx context.Context, project, id string) (*entry, error) {
	key := proposalKey(project, id)
	p, version, err := record.Get[Proposal](ctx, t.records, key)
	if err != nil {
		return nil, err
	}
	t.entries[key] = &entry{Proposal: p, stored: p, version: version}
	return t.entries[key], nil
}

// move puts e in a new state, as of now. A slow clock does not date that before the decision that it follows.
func (t *transaction) move(e *entry, state State, by, why string) {
	at := t.now
	if at.Before(e.Decision.At) {
		at = e.Decision.At
	}
	t.moveAt(e, state, by, why, at)
}

func (t *transaction) moveAt(e *entry, state State, by, why string, at time.Time) {
	e.State, e.changed = state, true
	happened := event(e.Proposal, by, why, at)
	if state == Approved || happened.ends() {
		e.Held = nil
	}
	t.events = append(t.events, happened)
}

func (t *transaction) commit(ctx context.Context) error {
	var writes []evidence.Record
	for key, e := range t.entries {
		if !e.changed {
			continue
		}
		r, err := record.Encode(key, e.version, e.Proposal)
		if err != nil {
			return err
		}
		markers, err := t.mark(ctx, e)
		if err != nil {
			return err
		}
		writes = append(append(writes, r), markers...)
	}
	for _, e := range t.events {
		r, err := record.Encode(e.key(), 0, e)
		if err != nil {
			return err
		}
		// A merge of stores can bring the entry of an expiry ahead of its proposal.
		if e.State == Expired {
			if _, version, err := record.Get[Event](ctx, t.records, r.Key); err != nil {
				return err
			} else if version != 0 {
				continue
			}
		}
		writes = append(writes, r)
	}
	t.written = len(writes)
	if len(writes) == 0 {
		return nil
	}
	return t.records.Put(ctx, writes...)
}

// mark returns the writes that keep the index of quarantines in step with e.
func (t *transaction) mark(ctx context.Context, e *entry) (writes []evidence.Record, err error) {
	old, was := markerOf(e.stored)
	next, is := markerOf(e.Proposal)
	if was && is && old.Expires.Equal(next.Expires) {
		return nil, nil
	}
	if was && (!is || old.key() != next.key()) {
		_, version, err := record.Get[marker](ctx, t.records, old.key())
		if err != nil {
			return nil, err
		}
		writes = append(writes, evidence.Record{Key: old.key(), Version: version})
	}
	if !is {
		return writes, nil
	}
	_, version, err := record.Get[marker](ctx, t.records, next.key())
	if err != nil {
		return nil, err
	}
	r, err := record.Encode(next.key(), version, next)
	return append(writes, r), err
}

// listIn returns the records of one kind in the given projects or, for nil, in all.
func listIn[T any](ctx context.Context, records evidence.Records, kind string, projects []string) ([]T, error) {
	if projects == nil {
		return record.List[T](ctx, records, record.Key(kind))
	}
	var all []T
	for _, project := range projects {
		values, err := record.List[T](ctx, records, record.Key(kind, project))
		if err != nil {
			return nil, err
		}
		all = append(all, values...)
	}
	return all, nil
}

// jsonText is for comparing values. One that cannot be encoded cannot be stored either.
func jsonText(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}
