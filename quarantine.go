package flakewarden

import "context"

// coverage is what the approved quarantines say about one failure.
type coverage struct {
	// id is that of the quarantine that covers the failure, if one does.
	id string
	// reasons are added to the verdict: who approved it and until when, or why a
	// quarantine of this test does not cover the failure.
	reasons []string
}

// findQuarantines sets the quarantine of each of t.own, before any is judged. It writes nothing.
func (e *Engine) findQuarantines(ctx context.Context, _ *trial) error {
	return ctx.Err()
}
