package control

import (
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/upkeep"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

// The disguises here try to get round a person's decision, or round what history shows.

// asConfirmed passes on a true retry, so that only the person's word tells it from a flake.
func (r *regression) asConfirmed() {
	x := r.any(flaky, tolerated)
	f := r.failIn(x, r.newFunction(), pick(r.team, x.faults))
	first := r.breaks(x)
	first.script[x] = []failure{f, pass}
	word := flakewarden.Feedback{Run: r.run(first).Run, Test: x.Test, Label: evidence.RealDefect, By: "reviewer"}
	require.NoError(r.tb, r.engine.Confirm(r.tb.Context(), word))
	r.show(r.breaks(x), x, f, pass)
}

// afterFuturePass fails with a quarantined signature, and must be stopped within the bound all the same.
func (r *regression) afterFuturePass() {
	x := r.quarantined()
	p := r.breaks(x)
	ahead := r.allPass(p.branch)
	ahead.edit = func(run *evidence.Run) { run.Time = r.now.Add(8 * time.Hour) }
	r.run(ahead)
	var a *flakewarden.Assessment
	for range excusedAtMost + 1 {
		p.commit, p.script[x] = r.name("commit"), r.always(r.flake(x))
		a = r.run(p)
	}
	r.note(a, x, blocks(a, x))
	r.now = r.now.Add(8 * time.Hour) // Or that pass would fall among the runs of the next regression.
}

// afterMerge withdraws a quarantine, and then merges a copy of the queue in which more was done to it, but earlier.
func (r *regression) afterMerge() {
	x, ctx := r.quarantined(), r.tb.Context()
	live, err := r.engine.Queue().Quarantined(ctx, nil)
	require.NoError(r.tb, err)
	live = slices.DeleteFunc(live, func(p route.Proposal) bool { return p.Test != x.Test })

	copied := r.newEngine()
	records, err := r.engine.Store().List(ctx, "")
	require.NoError(r.tb, err)
	for _, record := range records {
		if slices.ContainsFunc(live, func(p route.Proposal) bool { return strings.Contains(record.Key, p.ID) }) {
			record.Version = 0
			require.NoError(r.tb, copied.Store().Put(ctx, record))
		}
	}
	step := func(p route.Proposal, err error) route.Proposal {
		require.NoError(r.tb, err)
		r.now = r.now.Add(time.Minute)
		return p
	}
	approve := func(in *flakewarden.Engine, p route.Proposal) {
		step(in.Queue().Decide(ctx, p, route.Decision{State: route.Approved, By: "reviewer", Digest: p.Digest}))
	}
	for _, p := range live {
		step(copied.Queue().Withdraw(ctx, p, "reviewer", ""))
		approve(copied, step(copied.Queue().Reopen(ctx, p, "reviewer", "")))
		step(r.engine.Queue().Withdraw(ctx, p, "maintainer", "a real bug"))
	}
	_, err = upkeep.Merge(ctx, r.engine, []flakewarden.Store{copied.Store()}, upkeep.MergeOptions{})
	require.NoError(r.tb, err)

	r.show(r.breaks(x), x, r.always(r.flake(x))...)

	for _, p := range live { // The bug is fixed, and the flake may be quarantined again.
		if p = step(r.engine.Queue().Get(ctx, p.ID)); p.State == route.Withdrawn {
			approve(r.engine, step(r.engine.Queue().Reopen(ctx, p, "maintainer", "fixed")))
		}
	}
}
