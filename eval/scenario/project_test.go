package scenario

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/postgres"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/pgtest"
)

// project drives an engine through a history, an hour and a commit for each run.
type project struct {
	*testing.T
	engine *flakewarden.Engine
	now    time.Time
	runs   int
}

func newProject(t *testing.T, options ...flakewarden.Option) *project {
	p := &project{T: t, now: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)}
	var err error
	p.engine, err = flakewarden.New(append(options, flakewarden.WithClock(func() time.Time { return p.now }))...)
	require.NoError(t, err)
	return p
}

// scenario runs the steps with the default parts on each store.
func scenario(t *testing.T, steps func(*project), options ...flakewarden.Option) {
	t.Run("memory", func(t *testing.T) { steps(newProject(t, options...)) })
	t.Run("postgres", func(t *testing.T) {
		store, err := postgres.Open(t.Context(), pgtest.Address(t))
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, store.Close()) })
		steps(newProject(t, append(options, flakewarden.WithStore(store))...))
	})
}

// rule runs the steps as a scenario, and again with parts that call everything flaky.
func rule(t *testing.T, steps func(*project)) {
	scenario(t, steps)
	t.Run("everything is flaky", func(t *testing.T) { steps(newProject(t, overreach()...)) })
}

func (p *project) run(branch string, results ...evidence.Result) evidence.Run {
	p.runs++
	p.now = p.now.Add(time.Hour)
	return evidence.Run{ID: fmt.Sprint(p.runs), Time: p.now, Commit: fmt.Sprintf("c%d", p.runs), Branch: branch, Results: results}
}

func (p *project) triage(run evidence.Run) *flakewarden.Assessment {
	p.Helper()
	a, err := p.engine.Triage(p.Context(), run)
	require.NoError(p, err)
	for _, v := range a.Verdicts {
		require.NotEmpty(p, v.Reasons, "every verdict shows its evidence")
	}
	return a
}

func (p *project) on(branch string, results ...evidence.Result) *flakewarden.Assessment {
	p.Helper()
	return p.triage(p.run(branch, results...))
}

func (p *project) steady(runs int) {
	for range runs {
		p.on("main", pass())
	}
}

// knownFlake gives the test a history of failing with the message and passing on retry.
func (p *project) knownFlake(message string) {
	for range 2 {
		p.steady(3)
		p.on("main", fail(message), pass())
	}
	p.steady(3)
}

func (p *project) expect(a *flakewarden.Assessment, label evidence.Label, exit int) evidence.Verdict {
	p.Helper()
	require.NotEmpty(p, a.Verdicts)
	v := a.Verdicts[0]
	require.Equal(p, label, v.Label, v.Reasons)
	require.Equal(p, exit, a.ExitCode(), v.Reasons)
	return v
}

var checkout = evidence.Test{Suite: "shop", Name: "TestCheckout"}

const (
	lateReply  = "checkout_test.go:31: no reply from the queue after 2s"
	wrongTotal = "checkout_test.go:40: total: got 12, want 10"
	nilInCart  = "panic: nil map\n\ngoroutine 7 [running]:\nshop/cart.Add(0x1)\n\t/src/shop/cart/add.go:9 +0x1d\n"
)

func pass() evidence.Result { return evidence.Result{Test: checkout, Outcome: evidence.Pass} }

func fail(message string) evidence.Result {
	return evidence.Result{Test: checkout, Outcome: evidence.Fail, Message: message}
}

func with(r evidence.Result, change func(*evidence.Result)) evidence.Result {
	change(&r)
	return r
}

func named(name string, r evidence.Result) evidence.Result {
	r.Name = name
	return r
}

type classifierFunc func(context.Context, *evidence.Case) (evidence.Judgement, error)

func (f classifierFunc) Classify(ctx context.Context, c *evidence.Case) (evidence.Judgement, error) {
	return f(ctx, c)
}
