package route

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Errors of decisions.
var (
	// ErrState means that the proposal's state does not allow the step, as when
	// someone else decided first.
	ErrState = errors.New("not possible now")
	// ErrStale means that the proposal is no longer the one that the person saw.
	ErrStale = errors.New("it is not the content that was reviewed; look at it again")
	// ErrInvalidDecision means that a decision names no person, neither approves nor rejects, or has too long a term.
	ErrInvalidDecision = errors.New("invalid decision")
)

func personName(by string) (string, error) {
	if by = text.Line(redact.Secrets(by), maxName); by == "" {
		return "", fmt.Errorf("%w: it names no person; say who decided", ErrInvalidDecision)
	}
	return by, nil
}

// reason makes a person's reason fit for the audit trail, which is never pruned.
func reason(why string) string { return text.Line(redact.Secrets(text.Clean(why)), maxSentence) }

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
// A quarantine's term counts from the approval. Approving a release ends its quarantines.
func (q *Queue) Decide(ctx context.Context, p Proposal, d Decision) (Proposal, error) {
	p.Digest = d.Digest
	decided, err := q.DecideAll(ctx, []Proposal{p}, d)
	if err != nil {
		return Proposal{}, err
	}
	return decided[0], nil
}

func (t *transaction) decide(e *entry, d Decision) {
	d.Why = reason(d.Why)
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
		e.Expires = d.At.Add(max(time.Duration(cmp.Or(e.Days, e.QuietDays))*day-used, time.Second))
		if e.Days == 0 {
			e.Ends = d.At.Add(longestTerm - used)
		}
	}
	t.moveAt(e, d.State, d.By, d.Why, d.At)
}

// Withdraw takes back a pending or approved proposal, with any earlier approval that
// it holds. Like a rejection, it stands until there is new evidence.
func (q *Queue) Withdraw(ctx context.Context, p Proposal, by, why string) (Proposal, error) {
	return q.edit(ctx, p, func(t *transaction, e *entry) error {
		by, err := personName(by)
		if err != nil {
			return err
		}
		if !e.open() {
			return e.stateError()
		}
		return t.withdraw(ctx, e, by, reason(why))
	})
}

func (t *transaction) withdraw(ctx context.Context, e *entry, by, why string) error {
	t.move(e, Withdrawn, by, why)
	if e.Kind != KindQuarantine {
		return nil
	}
	return t.dropReleases(ctx, e.Project, e.Test, e.Signature, "its quarantine was withdrawn")
}

// open reports whether the proposal awaits a decision, or has an approval in force.
func (e *entry) open() bool { return e.State == Pending || e.State == Approved || e.Held != nil }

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
		return t.open(ctx, e, e.Proposal, by, reason(why))
	})
}
