package flakewarden

import (
	"context"
	"fmt"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
)

// histories is the engine's one way of reading tests' histories.
func (e *Engine) histories(ctx context.Context, q evidence.HistoryQuery) ([]evidence.History, error) {
	if len(q.Tests) == 0 {
		return nil, nil
	}
	renamed, err := history.LoadRenames(ctx, e.store, q.Project)
	if err != nil {
		return nil, fmt.Errorf("read the renamed tests: %w", err)
	}
	histories, err := renamed.Histories(ctx, e.store, q)
	if err != nil {
		return nil, fmt.Errorf("read the history of the failed tests: %w", err)
	}
	return histories, nil
}
