// Package eval measures flakewarden on a project's own history, before anyone
// has to trust it: it replays runs in shadow mode, and scores the verdicts against labels.
package eval

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/memstore"
	"github.com/flakewarden/flakewarden/internal/redact"
)

// Replay triages each run from the runs before it alone, in a throw-away store,
// and yields its assessment. It stops at the first error.
//
// The options are the engine's, but for the store and the clock: the clock shows
// the time of the run being judged. A run with no time follows the one before it.
// Verdicts name tests as the runs do, unredacted, so that labels can be joined to them.
func Replay(
	ctx context.Context, runs iter.Seq2[evidence.Run, error], options ...flakewarden.Option,
) iter.Seq2[*flakewarden.Assessment, error] {
	return func(yield func(*flakewarden.Assessment, error) bool) {
		now := time.Unix(0, 0)
		engine, err := flakewarden.New(append(slices.Clip(options),
			flakewarden.WithStore(memstore.New()),
			flakewarden.WithClock(func() time.Time { return now }),
		)...)
		if err != nil {
			yield(nil, err)
			return
		}
		for run, err := range runs {
			var assessment *flakewarden.Assessment
			if err == nil {
				if !run.Time.IsZero() {
					now = run.Time
				}
				assessment, err = engine.Triage(ctx, run)
				if err == nil {
					restoreNames(assessment, &run)
				}
			}
			if !yield(assessment, err) || err != nil {
				return
			}
		}
	}
}

func restoreNames(a *flakewarden.Assessment, run *evidence.Run) {
	type name struct{ suite, name string }
	given := map[name][]name{} // Redaction can give several tests one name.
	for _, t := range run.Failed() {
		redacted, original := name{redact.Name(t.Suite), redact.Name(t.Name)}, name{t.Suite, t.Name}
		if redacted != original && !slices.Contains(given[redacted], original) {
			given[redacted] = append(given[redacted], original)
		}
	}
	verdicts := make([]evidence.Verdict, 0, len(a.Verdicts))
	for _, v := range a.Verdicts {
		names := given[name{v.Suite, v.Name}]
		if names == nil {
			verdicts = append(verdicts, v)
		}
		for _, n := range names {
			v.Suite, v.Name = n.suite, n.name
			verdicts = append(verdicts, v)
		}
	}
	a.Verdicts = verdicts
}
