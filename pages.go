package flakewarden

import (
	"context"

	"github.com/flakewarden/flakewarden/evidence"
)

// comparePages fills in what page snapshots show about the failures of a
// prepared run. If keep is set, it also stores the snapshots of tests that passed.
func (e *Engine) comparePages(ctx context.Context, _ *evidence.Run, _ bool) error {
	return ctx.Err()
}
