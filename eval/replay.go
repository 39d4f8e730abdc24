// Package eval measures flakewarden on a project's own history, before anyone
// has to trust it: it replays runs in shadow mode, and scores the verdicts against labels.
package eval

import (
	"context"
	"iter"
	"slices"
	"sync/atomic"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/intake"
	"github.com/flakewarden/flakewarden/internal/memstore"
	"github.com/flakewarden/flakewarden/route"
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
			flakewarden.WithReviewerWait(time.Hour), // An answer has to count for the next run, on any machine.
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

// Approver is a reviewer who approves every quarantine as it is proposed, and nothing else.
// In a [Replay], it shows the most that quarantines would have saved, and what they would have let through.
type Approver struct {
	approvals atomic.Int64
}

// Review implements [flakewarden.Reviewer].
func (a *Approver) Review(_ context.Context, p route.Proposal) (route.Decision, error) {
	if p.Kind != route.KindQuarantine {
		return route.Decision{}, nil
	}
	a.approvals.Add(1)
	return route.Decision{State: route.Approved, By: "replay", Digest: p.Digest}, nil
}

// Approvals returns how many it has given.
func (a *Approver) Approvals() int { return int(a.approvals.Load()) }

// Savings counts what quarantines did for the builds of a replay.
type Savings struct {
	// Saved builds were green because of a quarantine, and Blocked ones were not green.
	Saved, Blocked int
}

// Add counts one build.
func (s *Savings) Add(a *flakewarden.Assessment) {
	switch {
	case a.Status != flakewarden.Green:
		s.Blocked++
	case a.SavedByQuarantine():
		s.Saved++
	}
}

func restoreNames(a *flakewarden.Assessment, run *evidence.Run) {
	type name struct{ suite, name string }
	given := map[name][]name{} // Redaction can give several tests one name.
	for _, t := range run.Failed() {
		kept := intake.Test(t)
		redacted, original := name{kept.Suite, kept.Name}, name{t.Suite, t.Name}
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
