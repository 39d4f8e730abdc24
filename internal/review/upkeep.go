package review

import (
	"context"
	"fmt"
	"slices"

	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/route"
)

type copyingKey struct{}

// Copying returns the context in which to record runs from another store. They renew
// and propose nothing, since that store's queue comes with them.
func Copying(ctx context.Context) context.Context { return context.WithValue(ctx, copyingKey{}, true) }

// IsCopying reports whether the context is one of [Copying].
func IsCopying(ctx context.Context) bool { return ctx.Value(copyingKey{}) != nil }

// Update brings the quarantines up to date with a recorded run: each recovery renews those
// that cover it, and a test that failed loses its pending release.
func (s *Session) Update(ctx context.Context, recoveries []history.Recovery) error {
	if s.run.Untrusted {
		return nil
	}
	var recurred []route.Quarantine
	for _, test := range s.run.Failed() {
		inForce, err := s.inForce(ctx, test)
		if err != nil {
			return err
		}
		recurred = append(recurred, inForce...)
	}
	if err := s.Queue.Recur(ctx, recurred...); err != nil {
		return fmt.Errorf("let releases lapse: %w", err)
	}
	for _, r := range recoveries {
		inForce, err := s.inForce(ctx, r.Test)
		if err != nil {
			return err
		}
		if len(inForce) == 0 {
			continue
		}
		faults := slices.Concat(symptom.Readings(r.Result)...)
		for i, q := range inForce {
			if !slices.ContainsFunc(faults, func(f symptom.Fault) bool { return symptom.Covers(q.Pattern, f) }) {
				continue
			}
			if err := s.Queue.Renew(ctx, q, s.run.Time); err != nil {
				return fmt.Errorf("renew quarantine %s: %w", q.ID(), err)
			}
			if !s.run.Time.After(s.now) {
				inForce[i] = q.Renewed(s.run.Time)
			}
		}
	}
	return nil
}
