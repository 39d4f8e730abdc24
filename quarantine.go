package flakewarden

import (
	"context"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

// WithQuarantines honours quarantines that are kept outside the store, such as
// those that adapters/quarantinefile reads. The limits on an approved one hold
// for these too. Read is called once for each run that has a failure, and must
// not take them from the change under test. If it fails, those that it did return
// apply, and the triage goes on.
func WithQuarantines(read func(context.Context) ([]route.Quarantine, error)) Option {
	return option(func(e *Engine) { e.quarantines = read })
}

// findQuarantines sets the quarantine of each of t.own, before any is judged. It writes nothing.
func (e *Engine) findQuarantines(ctx context.Context, t *trial) error {
	cases := make([]*evidence.Case, len(t.own))
	for i, j := range t.own {
		cases[i] = j.c
	}
	covers, err := e.gate().Covers(ctx, cases)
	for _, j := range t.own {
		j.quarantine = covers[j.c.Test]
	}
	return err
}
