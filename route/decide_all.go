package route

import (
	"context"
	"errors"
	"fmt"

	"github.com/flakewarden/flakewarden/evidence"
)

// DecideAll is [Queue.Decide] for many proposals in one write, each with its own
// audit entry. It returns them in their order, without repeats.
//
// Give the proposals as the person saw them: the decision binds to the Digest of each,
// and its own is ignored. If any is refused then none is decided, and the error joins
// every refusal.
func (q *Queue) DecideAll(ctx context.Context, proposals []Proposal, d Decision) ([]Proposal, error) {
	var err error
	if d.By, err = personName(d.By); err != nil {
		return nil, err
	}
	if d.State != Approved && d.State != Rejected {
		return nil, fmt.Errorf("%w: %q is neither %s nor %s", ErrInvalidDecision, d.State, Approved, Rejected)
	}
	var decided []Proposal
	err = q.transact(ctx, func(t *transaction) error {
		entries, err := t.loadUndecided(ctx, proposals)
		if err != nil {
			return err
		}
		decided = make([]Proposal, len(entries))
		for i, e := range entries {
			d.Digest = e.digest()
			t.decide(e, d)
			if e.Kind == KindRelease && d.State == Approved {
				if err := t.release(ctx, e); err != nil {
					return err
				}
			}
			decided[i] = e.Proposal
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return decided, nil
}

// loadUndecided returns the stored proposals, if every one is pending and still as it was seen.
func (t *transaction) loadUndecided(ctx context.Context, seen []Proposal) ([]*entry, error) {
	var entries []*entry
	var refusals []error
	taken := map[*entry]bool{}
	for _, p := range seen {
		e, err := t.load(ctx, p.Project, p.ID)
		switch {
		case err != nil:
			return nil, err
		case e.Revision == 0:
			err = evidence.ErrNotFound
		case e.State != Pending:
			err = e.stateError()
		case p.Digest != e.digest():
			err = ErrStale
		case !taken[e]:
			entries, taken[e] = append(entries, e), true
		}
		if err != nil {
			refusals = append(refusals, fmt.Errorf("proposal %s: %w", p.ID, err))
		}
	}
	return entries, errors.Join(refusals...)
}
