package flakewarden

import (
	"context"
	"time"

	"github.com/flakewarden/flakewarden/route"
)

// CollectReviews asks the [Reviewer] about each pending proposal of the projects,
// or of all if nil, and stores every answer that names a person and carries the
// proposal's digest. Any other answer is an error that wraps [route.ErrInvalidDecision], unless
// it is to an earlier revision. It returns the proposals that were decided, even with an error.
func (e *Engine) CollectReviews(ctx context.Context, projects []string) ([]route.Proposal, error) {
	pending, err := e.Queue().List(ctx, route.Filter{Projects: projects, States: []route.State{route.Pending}})
	if err != nil {
		return nil, err
	}
	return e.coordinator().Ask(ctx, pending)
}

// askBriefly puts proposals to the reviewer, and waits for that only so long. An answer counts
// from the next run on. Whatever goes wrong leaves them pending, for [Engine.CollectReviews] to tell.
func (e *Engine) askBriefly(ctx context.Context, pending []route.Proposal) {
	if e.reviewer == nil || len(pending) == 0 {
		return
	}
	done := make(chan struct{})
	e.asking.Store(done, nil)
	go func() {
		defer close(done)
		defer e.asking.Delete(done)
		if _, err := e.coordinator().Ask(ctx, pending); err != nil && ctx.Err() == nil {
			e.logger.WarnContext(ctx, "the reviewer failed; the proposals stay in the queue", "error", err)
		}
	}()
	select {
	case <-done:
	case <-time.After(e.reviewerWait):
	}
}

// AwaitReviewer returns once the reviewer has been asked about the proposals of the triages so far, or ctx ends.
func (e *Engine) AwaitReviewer(ctx context.Context) {
	for done := range e.asking.Range {
		select {
		case <-done.(chan struct{}):
		case <-ctx.Done():
		}
	}
}

// askReviewer returns the reviewer's answer to a proposal. The queue keeps its own copy of that.
func (e *Engine) askReviewer(ctx context.Context, p route.Proposal) (route.Decision, error) {
	if e.reviewer == nil {
		return e.Queue().Review(ctx, p)
	}
	answers := e.reviews.DoChan(p.Digest, func() (any, error) {
		return contain(func() (route.Decision, error) { return e.reviewer.Review(ctx, p) })
	})
	select {
	case answer := <-answers:
		d, _ := answer.Val.(route.Decision)
		return d, answer.Err
	case <-ctx.Done():
		return route.Decision{}, ctx.Err()
	}
}
