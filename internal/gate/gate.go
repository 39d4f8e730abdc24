// Package gate is the part of the engine that keeps a person in charge. It says
// which failures an approved quarantine covers, and stands between the queue and
// whatever router and reviewer are plugged in.
package gate

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/route"
)

// Gate holds what the rules need. Only Filed may be nil.
type Gate struct {
	Queue     *route.Queue
	Histories func(context.Context, evidence.HistoryQuery) ([]evidence.History, error)
	Review    func(context.Context, route.Proposal) (route.Decision, error)
	// Filed returns the quarantines that are kept outside the queue.
	Filed  func(context.Context) ([]route.Quarantine, error)
	Now    func() time.Time
	Logger *slog.Logger
}

// histories returns the fresh history of each test, up to and with the run if that
// is recorded. A failure counts even if its report is a copy of an earlier one: a
// steady failure may well write the same bytes each time.
func (g *Gate) histories(ctx context.Context, run *evidence.Run, tests []evidence.Test, limit int) ([]evidence.History, error) {
	if len(tests) == 0 {
		return nil, nil
	}
	histories, err := g.Histories(ctx, evidence.HistoryQuery{Project: run.Project, Tests: tests, Until: run.Time, Limit: limit})
	if err != nil {
		return nil, err
	}
	for i, h := range histories {
		histories[i] = history.FreshOrFailing(h)
	}
	return histories, nil
}

// Ask puts the pending ones among the proposals to the reviewer, and stores each
// answer that counts. It returns those that were decided. One failure does not
// stop the rest, but several in a row do: the reviewer is then out of reach.
func (g *Gate) Ask(ctx context.Context, proposals []route.Proposal) (decided []route.Proposal, err error) {
	const maxFailures = 3
	var errs []error
	failures := 0
	for _, p := range proposals {
		if p.State != route.Pending {
			continue
		}
		if ctx.Err() != nil || failures == maxFailures {
			break
		}
		d, err := g.answer(ctx, p)
		if err != nil {
			errs, failures = append(errs, fmt.Errorf("review proposal %s: %w", p.ID, err)), failures+1
			continue
		}
		if failures = 0; d.State == "" || d.State == route.Pending {
			continue
		}
		switch p, err = g.Queue.Decide(ctx, p, d); {
		case err == nil:
			decided = append(decided, p)
		case errors.Is(err, route.ErrState): // Someone else came first.
		case errors.Is(err, route.ErrStale), errors.Is(err, route.ErrInvalidDecision):
			g.Logger.WarnContext(ctx, "a reviewer's answer does not count", "error", err)
		default:
			errs = append(errs, err)
		}
	}
	return decided, errors.Join(append(errs, ctx.Err())...)
}

func (g *Gate) answer(ctx context.Context, p route.Proposal) (d route.Decision, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("the reviewer panicked: %v", fault)
		}
	}()
	return g.Review(ctx, p)
}

// signatures returns the distinct exact signatures of the failed attempts, in order.
func signatures(c *evidence.Case) []string {
	var all []string
	for _, a := range c.Attempts {
		if a.Outcome == evidence.Fail && !slices.Contains(all, a.Signature.Exact) {
			all = append(all, a.Signature.Exact)
		}
	}
	return all
}

func sighting(run *evidence.Run) route.Sighting {
	return route.Sighting{Run: run.ID, Time: run.Time, Commit: run.Commit, Branch: run.Branch, URL: run.URL}
}

func percent(rate float64) string { return fmt.Sprintf("%.3g%%", 100*rate) }
