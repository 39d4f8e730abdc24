package route

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/flakewarden/flakewarden/internal/text"
)

// Errors of decisions.
var (
	// ErrState means that the proposal's state does not allow the step, as when
	// someone else decided first.
	ErrState = errors.New("not possible now")
	// ErrStale means that the proposal is no longer the one that the person saw.
	ErrStale = errors.New("it is not the content that was reviewed; look at it again")
	// ErrInvalidDecision means that a decision names no person, or neither approves nor rejects.
	ErrInvalidDecision = errors.New("invalid decision")
)

func personName(by string) (string, error) {
	if by = text.Line(by, maxName); by == "" {
		return "", fmt.Errorf("%w: it names no person", ErrInvalidDecision)
	}
	return by, nil
}

func (e *entry) stateError() error {
	if d := e.Decision; d.State == e.State {
		return fmt.Errorf("%w: it was %s by %s on %s", ErrState, d.State, d.By, d.At.Format(time.DateOnly))
	}
	return fmt.Errorf("%w: it is %s", ErrState, e.State)
}

// Decide approves or rejects a pending proposal, and returns it. The decision
// must name a person and carry the proposal's current digest. Of two decisions at
// once, one is kept and the other gets [ErrState].
//
// A quarantine's days count from the approval. Approving a release ends its quarantine.
func (q *Queue) Decide(ctx context.Context, p Proposal, d Decision) (Proposal, error) {
	return q.edit(ctx, p, func(t *transaction, e *entry) (err error) {
		if d.By, err = personName(d.By); err != nil {
			return err
		}
		switch {
		case d.State != Approved && d.State != Rejected:
			return fmt.Errorf("%w: %q is neither %s nor %s", ErrInvalidDecision, d.State, Approved, Rejected)
		case e.State != Pending:
			return e.stateError()
		case d.Digest != e.digest():
			return ErrStale
		}
		t.decide(e, d)
		if e.Kind == KindRelease && d.State == Approved {
			return t.release(ctx, e)
		}
		return nil
	})
}

func (t *transaction) decide(e *entry, d Decision) {
	d.Why = text.Line(d.Why, maxSentence)
	// An answer can be older than its proposal, when a lost store is made anew and
	// the reviewer still has it. The days since then are used up.
	var used time.Duration
	if d.At.Before(e.Proposed) && !d.At.IsZero() {
		used, d.At = e.Proposed.Sub(d.At), e.Proposed
	}
	if d.At.IsZero() || d.At.After(t.now) {
		d.At = t.now // A date in the future would stretch a quarantine.
	}
	d.At = d.At.UTC()
	e.Decision, e.Expires = d, time.Time{}
	if e.Kind == KindQuarantine && d.State == Approved {
		e.Expires = d.At.Add(max(time.Duration(e.Days)*day-used, time.Second))
	}
	t.moveAt(e, d.State, d.By, d.Why, d.At)
}

func (t *transaction) release(ctx context.Context, release *entry) error {
	id := Quarantine{Project: release.Project, Test: release.Test, Signature: release.Signature}.ID()
	quarantine, err := t.load(ctx, release.Project, id)
	if err != nil {
		return err
	}
	if quarantine.State == Approved && quarantine.Digest == release.Releases {
		t.move(quarantine, Released, release.Decision.By, release.Decision.Why)
	}
	t.move(release, Applied, release.Decision.By, "")
	return nil
}

// Withdraw takes back a pending or approved proposal. Like a rejection, it holds
// until there is new evidence.
func (q *Queue) Withdraw(ctx context.Context, p Proposal, by, why string) (Proposal, error) {
	return q.edit(ctx, p, func(t *transaction, e *entry) error {
		by, err := personName(by)
		if err != nil {
			return err
		}
		if e.State != Pending && e.State != Approved {
			return e.stateError()
		}
		return t.withdraw(ctx, e, by, text.Line(why, maxSentence))
	})
}

func (t *transaction) withdraw(ctx context.Context, e *entry, by, why string) error {
	t.move(e, Withdrawn, by, why)
	return t.dropRelease(ctx, e.Proposal, "its quarantine was withdrawn")
}

// Reopen makes a rejected or withdrawn proposal pending again, for someone who
// has changed their mind. It needs a new decision.
func (q *Queue) Reopen(ctx context.Context, p Proposal, by, why string) (Proposal, error) {
	return q.edit(ctx, p, func(t *transaction, e *entry) error {
		by, err := personName(by)
		if err != nil {
			return err
		}
		if e.State != Rejected && e.State != Withdrawn {
			return e.stateError()
		}
		return t.open(ctx, e, e.Proposal, by, text.Line(why, maxSentence))
	})
}

// Recur takes note that a quarantined failure came again: a pending release of it
// lapses. If steady says how the failure has turned steady, that also trips the
// quarantine. The engine calls it.
func (q *Queue) Recur(ctx context.Context, quarantine Quarantine, steady string) error {
	return q.transact(ctx, func(t *transaction) error {
		e, err := t.load(ctx, quarantine.Project, quarantine.ID())
		if err != nil {
			return err
		}
		if steady != "" && e.State == Approved && e.Decision.At.Equal(quarantine.ApprovedAt) {
			t.move(e, Tripped, engineName, text.Line(steady, maxSentence))
		}
		return t.dropRelease(ctx, e.Proposal, "the failure came again")
	})
}

// dropRelease lets a pending release of the quarantine lapse.
func (t *transaction) dropRelease(ctx context.Context, quarantine Proposal, why string) error {
	if quarantine.Kind != KindQuarantine {
		return nil
	}
	quarantine.Kind = KindRelease
	release, err := t.load(ctx, quarantine.Project, quarantine.id())
	if err == nil && release.State == Pending {
		t.move(release, Expired, engineName, why)
	}
	return err
}
