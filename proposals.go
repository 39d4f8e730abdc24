package flakewarden

import (
	"context"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/gate"
	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/route"
)

// Queue returns the stored queue of proposals.
func (e *Engine) Queue() *route.Queue { return route.NewQueue(e.store, route.Options{Now: e.now}) }

// CollectReviews asks the [Reviewer] about each pending proposal of the projects,
// or of all if nil, and stores every answer that names a person and carries the
// proposal's digest. It returns the proposals that were decided, even with an error.
func (e *Engine) CollectReviews(ctx context.Context, projects []string) ([]route.Proposal, error) {
	pending, err := e.Queue().List(ctx, route.Filter{Projects: projects, States: []route.State{route.Pending}})
	if err != nil {
		return nil, err
	}
	return e.gate().Ask(ctx, pending)
}

// gate returns what enforces safety rules 3 and 7.
func (e *Engine) gate() *gate.Gate {
	g := &gate.Gate{Queue: e.Queue(), Histories: e.histories, Filed: e.quarantines, Now: e.now, Logger: e.logger}
	if g.Review = g.Queue.Review; e.reviewer != nil {
		g.Review = e.reviewer.Review
	}
	return g
}

// propose asks the router about each of t.own, sets the verdict's action and
// proposals, and queues them. A green run may bring a release.
func (e *Engine) propose(ctx context.Context, t *trial) error {
	routed := make([]gate.Routed, len(t.own))
	for i, j := range t.own {
		v := j.v
		v.Reasons = slices.Clone(v.Reasons)
		plan, err := contain(func() (route.Plan, error) { return e.router.Route(ctx, j.c, v) })
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			e.logger.WarnContext(ctx, "the router failed, so the failure is escalated", "test", j.c.Test.String(), "error", redact.Secrets(err.Error()))
			plan = route.Plan{Action: evidence.Escalate}
		}
		j.v.Action = plan.Action
		routed[i] = gate.Routed{Case: j.c, Verdict: &j.v, Cover: j.quarantine, Proposals: plan.Proposals}
	}
	return e.gate().Settle(ctx, t.run, routed)
}
