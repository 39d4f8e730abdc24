package intake

import (
	"context"

	"github.com/flakewarden/flakewarden/evidence"
)

type spareKey struct{}

// Spare returns the context in which to give an engine a run whose results the caller needs
// no more. The engine then does not copy them, which for 100,000 takes a tenth of a triage.
func Spare(ctx context.Context, run *evidence.Run) context.Context {
	if len(run.Results) == 0 {
		return ctx
	}
	return context.WithValue(ctx, spareKey{}, &run.Results[0])
}

// IsSpare reports whether the context is that of [Spare] for these very results.
func IsSpare(ctx context.Context, run *evidence.Run) bool {
	return len(run.Results) > 0 && ctx.Value(spareKey{}) == &run.Results[0]
}
