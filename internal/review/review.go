// Package review keeps a person in charge. It stands between the queue and whatever
// router and reviewer are plugged in: it queues what may be proposed, stores the
// answers that count, and finds the quarantines that people have approved.
package review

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

// Coordinator does the package's work on one store. Only Filed and Never may be nil.
type Coordinator struct {
	Store history.Store
	Queue *route.Queue
	// Review asks people about a proposal, as a flakewarden.Reviewer does.
	Review func(context.Context, route.Proposal) (route.Decision, error)
	// Filed returns the quarantines that are kept outside the queue.
	Filed func(context.Context) ([]route.Quarantine, error)
	// RouteRecovery returns what the router proposes for a failure that has no verdict at hand.
	RouteRecovery func(context.Context, history.Failure) []route.Proposal
	// Never reports whether the project allows the test no quarantine.
	Never func(evidence.Test) bool

	MainBranch string
	Now        func() time.Time
	Logger     *slog.Logger
}

// Ask puts pending proposals to the reviewer, and stores each answer that counts.
// It returns those that were decided. One failure does not stop the rest, but
// several in a row do: the reviewer is then out of reach.
func (co *Coordinator) Ask(ctx context.Context, pending []route.Proposal) (decided []route.Proposal, err error) {
	const maxFailures = 3
	var errs []error
	failures := 0
	for _, p := range pending {
		if ctx.Err() != nil || failures == maxFailures {
			break
		}
		d, err := co.Review(ctx, p)
		if err != nil {
			errs = append(errs, fmt.Errorf("review proposal %s: %w", p.ID, err))
			failures++
			continue
		}
		failures = 0
		if d.State == "" || d.State == route.Pending {
			continue
		}
		stored, err := co.Queue.Decide(ctx, p, d)
		switch {
		case err == nil:
			decided = append(decided, stored)
		case errors.Is(err, route.ErrState): // Someone else came first.
		case errors.Is(err, route.ErrStale):
			errs = append(errs, co.checkStale(ctx, p, d))
		default:
			errs = append(errs, fmt.Errorf("store the reviewer's answer to proposal %s: %w", p.ID, err))
		}
	}
	return decided, errors.Join(append(errs, ctx.Err())...)
}

// checkStale tells an answer to another revision, which a person may well give, from one to none.
func (co *Coordinator) checkStale(ctx context.Context, p route.Proposal, d route.Decision) error {
	trail, err := co.Queue.Trail(ctx, p)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(trail, func(e route.Event) bool { return e.Digest == d.Digest }) {
		return fmt.Errorf("the reviewer's answer to proposal %s: %w: it lacks the proposal's digest; "+
			"set Decision.Digest to the Digest of the proposal that the person saw", p.ID, route.ErrInvalidDecision)
	}
	co.Logger.WarnContext(ctx, "a reviewer's answer does not count, since the proposal has changed", "proposal", p.ID)
	return nil
}
