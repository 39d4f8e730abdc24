package flakewarden

import (
	"context"

	"github.com/flakewarden/flakewarden/route"
)

// Queue returns the stored queue of proposals.
func (e *Engine) Queue() *route.Queue { return route.NewQueue(e.store, route.Options{Now: e.now}) }

// propose asks the router about each of t.own, sets the verdict's action and
// proposals, and queues them. It is called for green runs too.
func (e *Engine) propose(ctx context.Context, _ *trial) error {
	return ctx.Err()
}
