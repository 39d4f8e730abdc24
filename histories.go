package flakewarden

import (
	"context"
	"fmt"

	"github.com/flakewarden/flakewarden/evidence"
)

// histories is the engine's one way of reading tests' histories.
func (e *Engine) histories(ctx context.Context, q evidence.HistoryQuery) ([]evidence.History, error) {
	if len(q.Tests) == 0 {
		return nil, nil
	}
	histories, err := e.store.Histories(ctx, q)
	if err != nil {
		return nil, fmt.Errorf("read the history of the failed tests: %w", err)
	}
	if len(histories) != len(q.Tests) {
		return nil, fmt.Errorf("the store returned %d histories for %d tests", len(histories), len(q.Tests))
	}
	return histories, nil
}
