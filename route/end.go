package route

import (
	"context"

	"github.com/flakewarden/flakewarden/internal/text"
)

// End withdraws a quarantine wherever it is kept. One from a file stays in the
// file, and the audit trail keeps it from applying until it is approved anew.
func (q *Queue) End(ctx context.Context, quarantine Quarantine, by, why string) error {
	by, err := personName(by)
	if err != nil {
		return err
	}
	why = text.Line(why, maxSentence)
	return q.transact(ctx, func(t *transaction) error {
		e, err := t.load(ctx, quarantine.Project, quarantine.ID())
		if err != nil {
			return err
		}
		if e.State == Pending || e.State == Approved {
			return t.withdraw(ctx, e, by, why)
		}
		filed := Proposal{
			ID: quarantine.ID(), Project: quarantine.Project, Kind: KindQuarantine, Test: quarantine.Test,
			Revision: e.Revision, State: Withdrawn,
		}
		t.events = append(t.events, event(filed, by, why, t.now))
		return nil
	})
}
