package scenario

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

const (
	aDay       = 24 * time.Hour
	knownFlake = "LockTimeout: the cart's lock was not released"
	otherFault = "NullPointerException: the cart has no owner"
)

var gatedTest = evidence.Test{Suite: "cart", Name: "TestTotal"}

// gated is an engine with a clock of its own, and one test that is run again and again.
type gated struct {
	*flakewarden.Engine
	t    require.TestingT
	ctx  context.Context
	now  time.Time
	runs int
}

func newGated(t require.TestingT, options ...flakewarden.Option) *gated {
	g := &gated{t: t, ctx: context.Background(), now: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)}
	var err error
	g.Engine, err = flakewarden.New(append(options, flakewarden.WithClock(func() time.Time { return g.now }))...)
	require.NoError(t, err)
	return g
}

// next returns a run on a new commit, with an attempt for each message: a pass for "".
func (g *gated) next(branch string, messages ...string) evidence.Run {
	g.runs++
	g.now = g.now.Add(time.Minute)
	run := evidence.Run{ID: fmt.Sprint(g.runs), Time: g.now, Commit: fmt.Sprint("commit-", g.runs), Branch: branch, ChangedFiles: []string{"docs.go"}}
	for _, message := range messages {
		result := evidence.Result{Test: gatedTest, Outcome: evidence.Pass}
		if message != "" {
			result.Outcome, result.Message = evidence.Fail, message
		}
		run.Results = append(run.Results, result)
	}
	return run
}

func (g *gated) triage(run evidence.Run) *flakewarden.Assessment {
	a, err := g.Triage(g.ctx, run)
	require.NoError(g.t, err)
	return a
}

func (g *gated) fails(branch string) *flakewarden.Assessment {
	return g.triage(g.next(branch, knownFlake))
}

func (g *gated) passes(n int) {
	for range n {
		g.triage(g.next("main", ""))
	}
}

func (g *gated) proposals(states ...route.State) []route.Proposal {
	proposals, err := g.Queue().List(g.ctx, route.Filter{States: states})
	require.NoError(g.t, err)
	return proposals
}

// flakes gives the test a flake rate of 5%, and returns the proposal that comes of it.
func (g *gated) flakes() route.Proposal {
	for range 2 {
		g.passes(19)
		g.triage(g.next("main", knownFlake, ""))
	}
	all := g.proposals()
	require.Len(g.t, all, 1)
	return all[0]
}

func (g *gated) decide(p route.Proposal, state route.State) route.Proposal {
	p, err := g.Queue().Decide(g.ctx, p, route.Decision{State: state, By: "reviewer", Digest: p.Digest})
	require.NoError(g.t, err)
	return p
}

func quarantined(t *testing.T, options ...flakewarden.Option) (*gated, route.Proposal) {
	g := newGated(t, options...)
	return g, g.decide(g.flakes(), route.Approved)
}

func TestAPendingOrRejectedQuarantineBlocks(t *testing.T) {
	g := newGated(t)
	p := g.flakes()
	assert.InDelta(t, 0.05, p.Record.FlakeRate, 1e-9)
	a := g.fails("one")
	assert.Equal(t, flakewarden.Retryable, a.Status)
	assert.Equal(t, []string{p.ID}, a.Verdicts[0].Proposals)
	assert.Equal(t, evidence.Review, a.Verdicts[0].Action)

	g.decide(p, route.Rejected)
	g.passes(5)
	a = g.fails("two")
	assert.Equal(t, flakewarden.Retryable, a.Status)
	assert.Empty(t, a.Verdicts[0].Proposals)
	assert.Equal(t, evidence.Retry, a.Verdicts[0].Action)
	assert.Empty(t, g.proposals(route.Pending))
}

func TestAnApprovedQuarantineExcusesItsFailure(t *testing.T) {
	g, p := quarantined(t)
	a := g.fails("topic")
	assert.Equal(t, flakewarden.Green, a.Status)
	v := a.Verdicts[0]
	assert.Equal(t, evidence.Flaky, v.Label)
	assert.Equal(t, p.ID, v.Quarantine)
	assert.Equal(t, evidence.NoAction, v.Action)
	assert.Contains(t, fmt.Sprint(v.Reasons), "reviewer")
}

func TestAnApprovedQuarantineExcusesNothingElse(t *testing.T) {
	for name, change := range map[string]func(*gated, *evidence.Run){
		"new signature":     func(_ *gated, r *evidence.Run) { r.Results[0].Message = otherFault },
		"second signature":  func(g *gated, r *evidence.Run) { *r = g.next("topic", knownFlake, otherFault) },
		"generic attempt":   func(g *gated, r *evidence.Run) { *r = g.next("topic", knownFlake, "exit status 1") },
		"other test":        func(_ *gated, r *evidence.Run) { r.Results[0].Name = "TestOther" },
		"other variant":     func(_ *gated, r *evidence.Run) { r.Variant = "windows" },
		"other project":     func(_ *gated, r *evidence.Run) { r.Project = "other" },
		"incomplete run":    func(_ *gated, r *evidence.Run) { r.Incomplete = "the report was cut off" },
		"expired by clock":  func(g *gated, _ *evidence.Run) { g.now = g.now.Add(90 * aDay) },
		"expired by run":    func(_ *gated, r *evidence.Run) { r.Time = r.Time.Add(90 * aDay) },
		"all attempts fail": func(g *gated, r *evidence.Run) { *r = g.next("topic", knownFlake, knownFlake, knownFlake, knownFlake) },
		"race report":       func(_ *gated, r *evidence.Run) { r.Results[0].Stack = "WARNING: DATA RACE" },
	} {
		t.Run(name, func(t *testing.T) {
			g, _ := quarantined(t)
			run := g.next("topic", knownFlake)
			change(g, &run)
			assert.NotEqual(t, flakewarden.Green, g.triage(run).Status)
		})
	}
}

func TestAQuarantineDoesNotExcuseTestsThatStoppedEarly(t *testing.T) {
	for log, stopped := range map[string]bool{
		"!!!!!!!!!!!!!!!!!!!!!!!!!! stopping after 1 failures !!!!!!!!!!!!!!!!!!!!!!!!!!!":                      true,
		"2026-03-01T09:00:00Z \x1b[31m!!!! xdist.dsession.Interrupted: stopping after 1 failures !!!!\x1b[0m\r": true,
		"Testing stopped early after 5 maximum allowed failures.":                                               true,
		"[INFO] billing ............................................ SKIPPED":                                   true,
		"[INFO] Tests are skipped.":     false,
		"CartTest > total() SKIPPED":    false,
		"worker: stopping after 3 jobs": false,
	} {
		g, _ := quarantined(t)
		run := g.next("topic", knownFlake)
		run.Log = "collected 2 items\n" + log + "\n"
		if a := g.triage(run); stopped {
			assert.Equal(t, flakewarden.Retryable, a.Status, log)
			assert.Contains(t, fmt.Sprint(a.Verdicts[0].Reasons), "line 2 of the log")
		} else {
			assert.Equal(t, flakewarden.Green, a.Status, log)
		}
	}
}

func TestSteadyFailureOnABranchBlocksThatBranch(t *testing.T) {
	g, _ := quarantined(t)
	for _, green := range []bool{true, false, false} {
		g.passes(10)
		assert.Equal(t, green, g.fails("topic").Status == flakewarden.Green)
	}
	g.passes(10)
	assert.Equal(t, flakewarden.Green, g.fails("other").Status)
}

func TestOneSightingDoesNotMakeFailingEveryRunNormal(t *testing.T) {
	g := newGated(t)
	g.triage(g.next("main", knownFlake, ""))
	g.decide(g.proposals()[0], route.Approved)
	for _, green := range []bool{true, true, false} {
		assert.Equal(t, green, g.fails("main").Status == flakewarden.Green)
	}
}

func TestSteadyFailureShowsThroughIdenticalReports(t *testing.T) {
	g, _ := quarantined(t)
	for _, green := range []bool{true, false} {
		run := g.next("topic", knownFlake)
		run.Commit, run.Results[0].Report = "same", evidence.DigestPrefix+"same"
		assert.Equal(t, green, g.triage(run).Status == flakewarden.Green)
	}
}

func TestSteadyFailureOnMainTripsTheQuarantine(t *testing.T) {
	g, p := quarantined(t)
	assert.Equal(t, flakewarden.Green, g.fails("main").Status)
	assert.Equal(t, flakewarden.Green, g.fails("main").Status)
	a := g.fails("main")
	assert.Equal(t, flakewarden.Red, a.Status)
	assert.Contains(t, fmt.Sprint(a.Verdicts[0].Reasons), "the last 3 runs all failed")
	trail, err := g.Queue().Trail(g.ctx, p)
	require.NoError(t, err)
	assert.Equal(t, route.Tripped, trail[len(trail)-1].State)

	g.passes(40)
	assert.NotEqual(t, flakewarden.Green, g.fails("topic").Status, "it takes a new approval")
}

func TestAnUntrustedRunNeitherProposesNorTrips(t *testing.T) {
	g := newGated(t)
	untrusted := func(messages ...string) *flakewarden.Assessment {
		run := g.next("main", messages...)
		run.Untrusted = true
		return g.triage(run)
	}
	untrusted(knownFlake, "")
	assert.Empty(t, g.proposals())

	g.decide(g.flakes(), route.Approved)
	g.fails("main")
	g.fails("main")
	assert.NotEqual(t, flakewarden.Green, untrusted(knownFlake).Status)
	assert.Len(t, g.proposals(route.Approved), 1)
}

func TestAForkThatKeepsFailingBlocks(t *testing.T) {
	g, _ := quarantined(t)
	for _, green := range []bool{true, false} {
		run := g.next("fork:topic", knownFlake)
		run.Untrusted = true
		assert.Equal(t, green, g.triage(run).Status == flakewarden.Green)
	}
	assert.Equal(t, flakewarden.Green, g.fails("other").Status)
}

func TestAReleaseIsProposedAfter59Passes(t *testing.T) {
	g, _ := quarantined(t)
	g.passes(58)
	assert.Empty(t, g.proposals(route.Pending))
	g.passes(1)
	require.Len(t, g.proposals(route.Pending), 1)
	first := g.proposals(route.Pending)[0]
	assert.Equal(t, route.KindRelease, first.Kind)

	assert.Equal(t, flakewarden.Green, g.fails("topic").Status, "proposing it ends nothing")
	assert.Empty(t, g.proposals(route.Pending), "the failure came again")

	g.passes(59)
	second := g.proposals(route.Pending)[0]
	assert.NotEqual(t, first.Digest, second.Digest)
	assert.Equal(t, route.Applied, g.decide(second, route.Approved).State)
	assert.Len(t, g.proposals(route.Released), 1)
	assert.NotEqual(t, flakewarden.Green, g.fails("other").Status)
}

func TestARareFlakeIsReleasedSoonAfterItsPasses(t *testing.T) {
	g := newGated(t)
	g.passes(99)
	g.triage(g.next("main", knownFlake, ""))
	g.decide(g.proposals()[0], route.Approved)
	g.passes(298)
	assert.Empty(t, g.proposals(route.Pending))
	g.passes(30)
	assert.Len(t, g.proposals(route.Pending), 1)
}

func TestQuarantinesFromElsewhere(t *testing.T) {
	_, p := quarantined(t)
	valid, _ := p.Quarantine()
	with := func(q route.Quarantine, err error) *gated {
		g := newGated(t, flakewarden.WithQuarantines(func(context.Context) ([]route.Quarantine, error) { return []route.Quarantine{q}, err }))
		g.now = valid.ApprovedAt
		g.passes(1)
		return g
	}
	g := with(valid, nil)
	assert.Equal(t, flakewarden.Green, g.fails("topic").Status)
	assert.Empty(t, g.proposals())
	assert.NotEqual(t, flakewarden.Green, g.fails("topic").Status, "steady")

	long, unsigned, future := valid, valid, valid
	long.Expires, long.QuietDays, unsigned.ApprovedBy = valid.ApprovedAt.Add(31*aDay), 0, ""
	future.ApprovedAt, future.Expires = valid.ApprovedAt.Add(20*aDay), valid.ApprovedAt.Add(40*aDay)
	for _, q := range []route.Quarantine{long, unsigned, future} {
		assert.NotEqual(t, flakewarden.Green, with(q, nil).fails("topic").Status, "%+v", q)
	}
	assert.NotEqual(t, flakewarden.Green, with(route.Quarantine{}, errors.New("no base")).fails("topic").Status)
}

func TestAWithdrawalOutranksTheFile(t *testing.T) {
	var filed []route.Quarantine
	g, p := quarantined(t, flakewarden.WithQuarantines(func(context.Context) ([]route.Quarantine, error) { return filed, nil }))
	q, _ := p.Quarantine()
	filed = append(filed, q)
	_, err := g.Queue().Withdraw(g.ctx, p, "reviewer", "")
	require.NoError(t, err)
	assert.NotEqual(t, flakewarden.Green, g.fails("topic").Status)
}

func TestAGreenRunDoesNotReadTheFile(t *testing.T) {
	newGated(t, flakewarden.WithQuarantines(func(context.Context) ([]route.Quarantine, error) {
		t.Error("it was read")
		return nil, nil
	})).passes(1)
}

func TestAConfirmedDefectEndsItsQuarantineWhereverItIsKept(t *testing.T) {
	confirm := func(g *gated, run string, label evidence.Label) {
		word := flakewarden.Feedback{Run: run, Test: gatedTest, Label: label, By: "maintainer"}
		require.NoError(t, g.Confirm(g.ctx, word))
	}
	queued, p := quarantined(t)
	q, _ := p.Quarantine()
	filed := newGated(t, flakewarden.WithQuarantines(func(context.Context) ([]route.Quarantine, error) {
		return []route.Quarantine{q}, nil
	}))
	filed.now = queued.now
	for name, g := range map[string]*gated{"queued": queued, "filed": filed} {
		confirm(g, g.triage(g.next("other", otherFault)).Run, evidence.RealDefect)
		g.passes(1)
		excused := g.fails("topic")
		require.Equal(t, flakewarden.Green, excused.Status, "%s: the word was on another failure", name)

		confirm(g, excused.Run, evidence.RealDefect)
		trail, err := g.Queue().Audit(g.ctx, nil)
		require.NoError(t, err)
		last := trail[len(trail)-1]
		assert.Equal(t, []any{q.ID(), route.Withdrawn, "maintainer"}, []any{last.Proposal, last.State, last.By}, name)

		confirm(g, excused.Run, evidence.Flaky)
		g.passes(1)
		assert.Equal(t, flakewarden.Retryable, g.fails("later").Status, "%s: it takes a new approval", name)
	}

	g := newGated(t)
	confirm(g, g.flakes().LastSeen.Run, evidence.RealDefect)
	assert.Empty(t, g.proposals(route.Pending))
}

func TestAConfirmedDefectWithNoSignatureOutranksARetry(t *testing.T) {
	rule(t, func(p *project) {
		a := p.on("main", fail("assertion failed"), pass())
		require.Empty(p, a.Verdicts[0].Signature)
		word := flakewarden.Feedback{Run: a.Run, Test: checkout, Label: evidence.RealDefect, By: "reviewer"}
		require.NoError(p, p.engine.Confirm(p.Context(), word))
		p.expect(p.on("feature", fail("assertion failed"), pass()), evidence.RealDefect, 1)
		other := named("TestOther", fail("assertion failed"))
		p.expect(p.on("feature", other, named(other.Name, pass())), evidence.Flaky, 0)
	})
}
