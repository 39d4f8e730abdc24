package route

import (
	"context"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/internal/record"
)

// InForce returns the quarantines that hold now. Elsewhere are those that are kept outside
// the queue, as in a file: nil if they are unknown, and empty if there are none.
//
// Approved are the queue's own, in the given projects or, for nil, in all, less those that
// were deleted elsewhere and as they were edited there. Filed are those of elsewhere that are live, as the queue has
// renewed them, and that it has not ended since.
func (q *Queue) InForce(
	ctx context.Context, projects []string, elsewhere []Quarantine,
) (approved, filed []Quarantine, err error) {
	proposals, err := q.Quarantined(ctx, projects)
	if err != nil {
		return nil, nil, err
	}
	for _, quarantine := range elsewhere {
		quarantine, holds, err := q.Check(ctx, quarantine)
		if err != nil {
			return nil, nil, err
		}
		if holds && quarantine.Live(q.now()) {
			filed = append(filed, quarantine)
		}
	}
	file := newFile(elsewhere)
	for _, p := range proposals {
		own, _ := p.Quarantine() // Quarantined returns no others.
		copyOf := func(f Quarantine) bool { return sameApproval(f.ApprovedAt, own.ApprovedAt) && f.ID() == p.ID }
		switch {
		case file.deleted(p):
		case !file.has[p.ID] || !slices.ContainsFunc(elsewhere, copyOf):
			approved = append(approved, own)
		default: // The entry may have been edited since, under code review.
			if at := slices.IndexFunc(filed, copyOf); at >= 0 {
				own.Pattern, own.Expires, own.QuietDays = filed[at].Pattern, filed[at].Expires, filed[at].QuietDays
				approved = append(approved, own)
			}
		}
	}
	return approved, filed, nil
}

// Check returns a quarantine that is kept elsewhere as the queue has renewed it, and
// whether it could still hold: its term is not over, and the queue has not ended it.
// One that renews could though it looks quiet, since another store may know of a recovery.
func (q *Queue) Check(ctx context.Context, quarantine Quarantine) (_ Quarantine, holds bool, err error) {
	if !quarantine.Deleted.IsZero() || !q.now().Before(quarantine.Ends()) {
		return quarantine, false, nil
	}
	if quarantine.Renews() {
		r, _, err := record.Get[renewal](ctx, q.records, renewalKey(quarantine))
		if err != nil {
			return quarantine, false, err
		}
		if sameApproval(r.ApprovedAt, quarantine.ApprovedAt) {
			quarantine = quarantine.Renewed(r.Time)
		}
	}
	revoked, err := q.revoked(ctx, quarantine)
	return quarantine, !revoked, err
}

// revoked reports whether the queue has ended a quarantine that is also kept
// elsewhere, as in a file: it was rejected, withdrawn, tripped or released since
// it was approved.
func (q *Queue) revoked(ctx context.Context, quarantine Quarantine) (bool, error) {
	events, err := listEvents(ctx, q.records, quarantine.Project, quarantine.ID())
	if err != nil {
		return false, err
	}
	if quarantine.Project != "" {
		// With no proposal to go by, [Move] leaves events the ID that they had in no project.
		unnamed := Quarantine{Test: quarantine.Test, Signature: quarantine.Signature}
		moved, err := listEvents(ctx, q.records, quarantine.Project, unnamed.ID())
		if err != nil {
			return false, err
		}
		events = append(events, moved...)
	}
	approved := quarantine.ApprovedAt
	for _, e := range events {
		if e.State == Approved && sameApproval(e.At, quarantine.ApprovedAt) {
			approved = e.At
		}
	}
	return slices.ContainsFunc(events, func(e Event) bool {
		byDeletion := e.State == Withdrawn && e.By == engineName // Putting the entry back undoes that.
		return e.ends() && !byDeletion && !e.At.Before(approved)
	}), nil
}

// file is the quarantines that are kept elsewhere, by ID.
type file struct {
	known   bool
	has     map[string]bool
	deletes map[string][]Quarantine
}

func newFile(entries []Quarantine) file {
	f := file{known: entries != nil, has: map[string]bool{}, deletes: map[string][]Quarantine{}}
	for _, q := range entries {
		if q.Deleted.IsZero() {
			f.has[q.ID()] = true
		} else {
			f.deletes[q.ID()] = append(f.deletes[q.ID()], q)
		}
	}
	return f
}

// deleted reports whether the file once had the approved quarantine, and has it no longer.
func (f file) deleted(p Proposal) bool {
	if !f.known || f.has[p.ID] {
		return false
	}
	own, _ := p.Quarantine()
	return p.Filed || slices.ContainsFunc(f.deletes[p.ID], func(gone Quarantine) bool {
		return sameApproval(gone.ApprovedAt, own.ApprovedAt) || gone.Deleted.After(own.ApprovedAt.Add(time.Second))
	})
}

// Reconcile notes which of the project's approved quarantines are also kept elsewhere,
// as [Queue.InForce] takes those. If that is the main branch's own word, it also
// withdraws the ones that were deleted there. The engine calls it.
func (q *Queue) Reconcile(ctx context.Context, project string, elsewhere []Quarantine, onMain bool) error {
	proposals, err := q.Quarantined(ctx, []string{project})
	if err != nil {
		return err
	}
	file := newFile(elsewhere)
	return q.transact(ctx, func(t *transaction) error {
		for _, p := range proposals {
			arrived, left := file.has[p.ID] && !p.Filed, onMain && file.deleted(p)
			if !arrived && !left {
				continue
			}
			e, err := t.load(ctx, project, p.ID)
			if own, _ := p.Quarantine(); err == nil && e.holds(own) {
				e.Filed, e.changed = true, true
				if left {
					err = t.withdraw(ctx, e, engineName, "its entry was deleted from the quarantine file")
				}
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
