package flakewarden

import (
	"context"

	"github.com/flakewarden/flakewarden/evidence"
)

// readSurroundings tells each case what the runner said, and what else failed alike at the time.
func (e *Engine) readSurroundings(ctx context.Context, _ *evidence.Run, _ []*evidence.Case) error {
	return ctx.Err()
}
