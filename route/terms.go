package route

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/flakewarden/flakewarden/internal/record"
)

// Grant proposes a quarantine and approves it in one step, for a person who asks for
// it. It starts the term anew, and replaces any revision that the queue has.
func (q *Queue) Grant(ctx context.Context, p Proposal, by, why string) (Proposal, error) {
	by, err := personName(by)
	if err != nil {
		return Proposal{}, err
	}
	p.Kind = KindQuarantine
	if err := p.Validate(); err != nil {
		return Proposal{}, fmt.Errorf("quarantine for %s: %w", p.Test, err)
	}
	draft := p.draft()
	var e *entry
	err = q.transact(ctx, func(t *transaction) (err error) {
		if e, err = t.load(ctx, draft.Project, draft.ID); err != nil {
			return err
		}
		if err := t.open(ctx, e, draft, by, "asked for"); err != nil {
			return err
		}
		e.Filed = false // It stands on its own until it is seen in the file again.
		t.decide(e, Decision{State: Approved, By: by, Why: why, Digest: e.Digest})
		return t.dropReleases(ctx, e.Project, e.Test, e.Signature, "a quarantine was approved since")
	})
	if err != nil {
		return Proposal{}, fmt.Errorf("quarantine %s: %w", draft.ID, err)
	}
	return e.Proposal, nil
}

// Extend approves a quarantine anew, so that its term starts again. It may be one that has
// lapsed, or one from a file. Days is a fixed term, or zero for the terms that it had.
func (q *Queue) Extend(ctx context.Context, quarantine Quarantine, days int, by, why string) (Proposal, error) {
	if days < 0 || days > MaxDays {
		const outOfRange = "%w: a fixed term is 1 to %d days; give none to keep the terms"
		return Proposal{}, fmt.Errorf(outOfRange, ErrInvalidDecision, MaxDays)
	}
	p := quarantine.Proposal()
	p.Days = cmp.Or(days, p.Days)
	return q.Grant(ctx, p, by, why)
}

// End withdraws a quarantine wherever it is kept. One from a file stays in the
// file, and the audit trail keeps it from applying until it is approved anew.
func (q *Queue) End(ctx context.Context, quarantine Quarantine, by, why string) error {
	by, err := personName(by)
	if err != nil {
		return err
	}
	return q.transact(ctx, func(t *transaction) error {
		e, err := t.load(ctx, quarantine.Project, quarantine.ID())
		if err != nil {
			return err
		}
		if e.open() {
			return t.withdraw(ctx, e, by, reason(why))
		}
		t.endFiled(quarantine, e.Revision, Withdrawn, by, reason(why))
		return nil
	})
}

// endFiled notes in the audit trail the end of a quarantine that the queue does not hold.
func (t *transaction) endFiled(quarantine Quarantine, revision int, state State, by, why string) {
	filed := Proposal{
		ID: quarantine.ID(), Project: quarantine.Project, Kind: KindQuarantine, Test: quarantine.Test,
		Revision: revision, State: state,
	}
	t.events = append(t.events, event(filed, by, why, t.now))
}

// Trip ends the queue's copy of a quarantine, whose failure has turned steady in the way given. The engine calls it.
func (q *Queue) Trip(ctx context.Context, quarantine Quarantine, how string) error {
	return q.transact(ctx, func(t *transaction) error {
		e, err := t.load(ctx, quarantine.Project, quarantine.ID())
		if err == nil && e.holds(quarantine) {
			t.move(e, Tripped, engineName, reason(how))
		}
		return err
	})
}

// holds reports whether the entry has that very approval in force.
func (e *entry) holds(quarantine Quarantine) bool {
	own, approved := e.Quarantine()
	return approved && sameApproval(own.ApprovedAt, quarantine.ApprovedAt)
}

// renewal is the latest recovery under a quarantine, by which its entry in a file renews.
// Of two copies, a merge keeps the later.
type renewal struct {
	Time       time.Time `json:"time"`
	ApprovedAt time.Time `json:"approved_at"`
}

func renewalKey(q Quarantine) string { return record.Key(renewalKind, q.Project, q.ID()) }

// Renew takes note that the test recovered, at the given time, from a failure
// that the quarantine covers. It does nothing to a fixed term. The engine calls it.
func (q *Queue) Renew(ctx context.Context, quarantine Quarantine, at time.Time) error {
	at = earlier(at, q.now()) // A wrong clock must not stretch it.
	renewed := quarantine.Renewed(at)
	if renewed.Expires.Sub(quarantine.Expires) < day { // A common flake is not worth a write in every run.
		return nil
	}
	err := q.transact(ctx, func(t *transaction) error {
		e, err := t.load(ctx, quarantine.Project, quarantine.ID())
		if err != nil || !e.holds(quarantine) {
			return err
		}
		own, _ := e.Quarantine()
		own, e.changed = own.Renewed(at), true
		if e.Held != nil {
			e.Held = &own
		} else {
			e.Expires = own.Expires
		}
		return nil
	})
	if err != nil {
		return err
	}
	return record.Update(ctx, q.records, renewalKey(quarantine), func(r *renewal, _ bool) (bool, error) {
		later := at.After(r.Time) || !sameApproval(r.ApprovedAt, quarantine.ApprovedAt)
		*r = renewal{Time: at.UTC(), ApprovedAt: quarantine.ApprovedAt}
		return later, nil
	})
}

// LapseBefore lets the project's pending quarantines lapse whose failure was last
// seen before the given time, as are those of flakes that an imported history is long past.
func (q *Queue) LapseBefore(ctx context.Context, project string, before time.Time) error {
	filter := Filter{Projects: []string{project}, Kinds: []Kind{KindQuarantine}, States: []State{Pending}}
	pending, err := q.List(ctx, filter)
	if err != nil {
		return err
	}
	return q.transact(ctx, func(t *transaction) error {
		for _, p := range pending {
			if !p.LastSeen.Time.Before(before) {
				continue
			}
			e, err := t.load(ctx, project, p.ID)
			if err != nil {
				return err
			}
			if e.State == Pending && e.Digest == p.Digest {
				t.move(e, Expired, engineName, "its failure has not come for a long time")
			}
		}
		return nil
	})
}
