package clone

import "context"

type waived struct{}

// Waive returns the context for a triage that needs no copies: its caller is done with the run's
// results, and its owner finder, annotators and router only read. That saves a large one a fifth of its work.
func Waive(ctx context.Context) context.Context { return context.WithValue(ctx, waived{}, true) }

// IsWaived reports whether the context comes from [Waive].
func IsWaived(ctx context.Context) bool { return ctx.Value(waived{}) != nil }
