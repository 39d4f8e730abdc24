package flakewarden_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/classifier"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/grounding"
	"github.com/flakewarden/flakewarden/route"
)

var (
	lockTest   = evidence.Test{Suite: "cart", Name: "TestLock"}
	lockFailed = evidence.Result{Test: lockTest, Outcome: evidence.Fail, Message: "LockTimeout: the lock was not released"}
	lockPassed = evidence.Result{Test: lockTest, Outcome: evidence.Pass}
)

func newEngine(t *testing.T, options ...flakewarden.Option) *flakewarden.Engine {
	engine, err := flakewarden.New(options...)
	require.NoError(t, err)
	return engine
}

func runOf(branch, commit string, results ...evidence.Result) evidence.Run {
	return evidence.Run{Branch: branch, Commit: commit, ChangedFiles: []string{}, Results: results}
}

func triage(t *testing.T, engine *flakewarden.Engine, run evidence.Run) *flakewarden.Assessment {
	a, err := engine.Triage(t.Context(), run)
	require.NoError(t, err)
	return a
}

func reasons(a *flakewarden.Assessment) string { return strings.Join(a.Verdicts[0].Reasons, "\n") }

func TestAbstainingIsDoubtAndNoFault(t *testing.T) {
	abstains := func(context.Context, *evidence.Case) (evidence.Judgement, error) { return evidence.Judgement{}, nil }
	a := triage(t, newEngine(t, flakewarden.WithClassifier(classifier.Func(abstains))), runOf("topic", "a", lockFailed))
	assert.Equal(t, flakewarden.Red, a.Status)
	assert.True(t, a.Verdicts[0].Unexplained())
	assert.Contains(t, reasons(a), "The classifier abstained.")
	assert.NotContains(t, reasons(a), "failed (")
}

func TestSuppliedFacts(t *testing.T) {
	// The classifier stands for a model, which can rest a label only on a fact that shows it.
	model := classifier.Func(func(_ context.Context, c *evidence.Case) (evidence.Judgement, error) {
		return grounding.ParseReply(`{"label": "environment", "reasons": ["It fits."], "citations": ["incident-7"]}`, c)
	})
	incident := evidence.Fact{ID: "incident-7", Text: "The locks were down. password=hunter2hunter2", Shows: evidence.Environment}
	with := func(change func(*evidence.Fact)) []evidence.Fact {
		f := incident
		change(&f)
		return []evidence.Fact{f}
	}
	many := []evidence.Fact{incident}
	for i := range 20 {
		many = append(many, evidence.Fact{ID: fmt.Sprint("n", i), Text: "More."})
	}
	for name, tc := range map[string]struct {
		facts  []evidence.Fact
		err    error
		want   flakewarden.Status
		reason string
	}{
		"sets the label":    {facts: []evidence.Fact{incident}, want: flakewarden.Retryable, reason: "The locks were down."},
		"only background":   {facts: with(func(f *evidence.Fact) { f.Shows = "" }), want: flakewarden.Red, reason: "cited nothing that shows"},
		"shows another":     {facts: with(func(f *evidence.Fact) { f.Shows = evidence.Flaky }), want: flakewarden.Red, reason: "cited nothing that shows"},
		"poses as a retry":  {facts: with(func(f *evidence.Fact) { f.ID = "retry" }), want: flakewarden.Red, reason: `such as "own-retry"`},
		"poses as a person": {facts: with(func(f *evidence.Fact) { f.ID = "precedent-1" }), want: flakewarden.Red, reason: "is taken"},
		"twice":             {facts: []evidence.Fact{incident, incident}, want: flakewarden.Red, reason: "is taken"},
		"no ID":             {facts: with(func(f *evidence.Fact) { f.ID = "" }), want: flakewarden.Red, reason: "is no ID"},
		"too many":          {facts: many, want: flakewarden.Red, reason: "the limit is 20"},
		"the feed is down":  {err: errors.New("no route"), want: flakewarden.Red, reason: "The finder of facts failed (no route)."},
	} {
		find := func(context.Context, *evidence.Case) ([]evidence.Fact, error) { return tc.facts, tc.err }
		a := triage(t, newEngine(t, flakewarden.WithClassifier(model), flakewarden.WithFacts(find)), runOf("topic", "a", lockFailed))
		assert.Equal(t, tc.want, a.Status, name)
		assert.Contains(t, reasons(a), tc.reason, name)
		assert.NotContains(t, reasons(a), "hunter2", name)
	}
}

func TestOnlyATriageStoresVectors(t *testing.T) {
	engine := newEngine(t, flakewarden.WithEmbedder(func(context.Context, string) ([]float32, error) { return []float32{1, 2}, nil }))
	triage(t, engine, runOf("main", "a", lockFailed, lockPassed))
	other := runOf("topic", "b", evidence.Result{Test: evidence.Test{Name: "TestOther"}, Outcome: evidence.Fail, Message: "got 3"})
	stored := func() int {
		records, err := engine.Store().List(t.Context(), "vector/")
		require.NoError(t, err)
		return len(records)
	}
	_, err := engine.Judge(t.Context(), other)
	require.NoError(t, err)
	assert.Zero(t, stored())
	triage(t, engine, other)
	assert.Equal(t, 1, stored())
}

// fixedRouter has one plan for everything.
type fixedRouter struct {
	plan route.Plan
	err  error
}

func (r fixedRouter) Route(context.Context, *evidence.Case, evidence.Verdict) (route.Plan, error) {
	return r.plan, r.err
}

func (r fixedRouter) RouteRecovery(context.Context, *evidence.Case) ([]route.Proposal, error) {
	return r.plan.Proposals, r.err
}

func TestAPlanThatNoRouterMayMakeIsAnError(t *testing.T) {
	for remedy, plan := range map[string]route.Plan{
		`"page" is not an action; use escalate`:     {Action: "page"},
		`cannot propose "ticket"; set Kind to quar`: {Proposals: []route.Proposal{{Kind: "ticket"}}},
		`cannot propose ""; set Kind`:               {Proposals: []route.Proposal{{}}},
		`cannot propose "release"`:                  {Proposals: []route.Proposal{{Kind: route.KindRelease}}},
	} {
		engine := newEngine(t, flakewarden.WithRouter(fixedRouter{plan: plan}))
		a, err := engine.Triage(t.Context(), runOf("topic", "a", lockFailed))
		require.ErrorIs(t, err, route.ErrInvalidPlan)
		assert.ErrorContains(t, err, remedy)
		assert.Equal(t, evidence.Escalate, a.Verdicts[0].Action)
		assert.Contains(t, reasons(a), remedy)

		if plan.Proposals != nil {
			err = engine.Record(t.Context(), runOf("main", "b", lockFailed, lockPassed))
			assert.ErrorContains(t, err, "propose only quarantines")
		}
	}

	a := triage(t, newEngine(t, flakewarden.WithRouter(fixedRouter{err: errors.New("no route")})), runOf("topic", "a", lockFailed))
	assert.Contains(t, reasons(a), "The router failed (no route).")
}

type reviewerFunc func(context.Context, route.Proposal) (route.Decision, error)

func (f reviewerFunc) Review(ctx context.Context, p route.Proposal) (route.Decision, error) {
	return f(ctx, p)
}

func TestAnAnswerThatCannotCountIsAnError(t *testing.T) {
	for remedy, answer := range map[string]func(route.Proposal) route.Decision{
		"set Decision.Digest": func(route.Proposal) route.Decision { return route.Decision{State: route.Approved, By: "a"} },
		"lacks the proposal's digest": func(p route.Proposal) route.Decision {
			return route.Decision{State: route.Approved, By: "a", Digest: p.ID}
		},
		"say who decided": func(p route.Proposal) route.Decision { return route.Decision{State: route.Approved, Digest: p.Digest} },
		"neither approved nor rejected": func(p route.Proposal) route.Decision {
			return route.Decision{State: "yes", By: "a", Digest: p.Digest}
		},
	} {
		reviewer := reviewerFunc(func(_ context.Context, p route.Proposal) (route.Decision, error) { return answer(p), nil })
		engine := newEngine(t, flakewarden.WithReviewer(reviewer), flakewarden.WithReviewerWait(time.Hour))
		triage(t, engine, runOf("main", "a", lockFailed, lockPassed))
		decided, err := engine.CollectReviews(t.Context(), nil)
		assert.ErrorIs(t, err, route.ErrInvalidDecision, remedy)
		assert.ErrorContains(t, err, remedy)
		assert.Empty(t, decided)
	}
}

func TestAnAnswerToAnEarlierRevisionIsNoError(t *testing.T) {
	var first route.Proposal
	engine := newEngine(t, flakewarden.WithReviewer(reviewerFunc(func(context.Context, route.Proposal) (route.Decision, error) {
		return route.Decision{State: route.Approved, By: "a", Digest: first.Digest}, nil
	})))
	draft := route.Proposal{Kind: route.KindQuarantine, Test: lockTest, Signature: "abc", Days: 7}
	queued, err := engine.Queue().Submit(t.Context(), draft)
	require.NoError(t, err)
	first, draft.Days = queued[0], 30
	_, err = engine.Queue().Submit(t.Context(), draft)
	require.NoError(t, err)

	decided, err := engine.CollectReviews(t.Context(), nil)
	assert.NoError(t, err)
	assert.Empty(t, decided)
}

func TestASlowReviewerHoldsUpNoVerdictAndIsAskedOnce(t *testing.T) {
	for name, finish := range map[string]func(*flakewarden.Engine){
		"await":   func(e *flakewarden.Engine) { e.AwaitReviewer(context.Background()) },
		"collect": func(e *flakewarden.Engine) { _, _ = e.CollectReviews(context.Background(), nil) },
	} {
		synctest.Test(t, func(t *testing.T) {
			var calls atomic.Int32
			engine := newEngine(t, flakewarden.WithReviewer(reviewerFunc(func(_ context.Context, p route.Proposal) (route.Decision, error) {
				calls.Add(1)
				<-time.After(time.Hour) // The bubble's clock is a fake.
				return route.Decision{State: route.Approved, By: "a", Digest: p.Digest}, nil
			})))
			start := time.Now()
			a := triage(t, engine, runOf("main", "a", lockFailed, lockPassed))
			assert.Equal(t, time.Second, time.Since(start))

			finish(engine)
			p, err := engine.Queue().Get(t.Context(), a.Verdicts[0].Proposals[0])
			require.NoError(t, err)
			assert.Equal(t, route.Approved, p.State, name)
			assert.EqualValues(t, 1, calls.Load(), name)
		})
	}
}

func TestFailOnFlake(t *testing.T) {
	otherWay := lockFailed
	otherWay.Message = "QueueError: the queue is empty"
	flake := func(branch, commit string) evidence.Run { return runOf(branch, commit, lockFailed, lockPassed) }
	const green, red = flakewarden.Green, flakewarden.Red
	for name, tc := range map[string]struct {
		before       []evidence.Run
		now          evidence.Run
		onNew, onAny flakewarden.Status
	}{
		"a pass":                  {nil, runOf("topic", "b", lockPassed), green, green},
		"the first time":          {nil, flake("topic", "b"), red, red},
		"known on main":           {[]evidence.Run{flake("main", "a")}, flake("topic", "b"), green, red},
		"known on another branch": {[]evidence.Run{flake("other", "a")}, flake("topic", "b"), green, red},
		"main's own":              {[]evidence.Run{flake("main", "a")}, flake("main", "a"), green, red},
		"only this change's own":  {[]evidence.Run{flake("topic", "a")}, flake("topic", "b"), red, red},
		"in a new way":            {[]evidence.Run{flake("main", "a")}, runOf("topic", "b", otherWay, lockPassed), red, red},
	} {
		for which, want := range map[flakewarden.Flakes]flakewarden.Status{"": green, flakewarden.NewFlakes: tc.onNew, flakewarden.AnyFlakes: tc.onAny} {
			engine := newEngine(t, flakewarden.WithFailOnFlake(which))
			for i, run := range tc.before {
				run.ID = fmt.Sprint("before-", i)
				triage(t, engine, run)
			}
			a := triage(t, engine, tc.now)
			assert.Equal(t, want, a.Status, "%s, failing on %q", name, which)
			if want == red {
				assert.Equal(t, evidence.Flaky, a.Verdicts[0].Label)
				assert.Contains(t, a.Verdicts[0].Next, "Fix the flake")
			}
		}
	}

	engine := newEngine(t, flakewarden.WithFailOnFlake(flakewarden.AnyFlakes))
	triage(t, engine, flake("main", "a"))
	_, err := engine.Quarantine(t.Context(), flakewarden.QuarantineRequest{Test: lockTest, By: "a", Why: "known"})
	require.NoError(t, err)
	assert.Equal(t, green, triage(t, engine, flake("topic", "b")).Status, "a person's word still counts")

	_, err = flakewarden.New(flakewarden.WithFailOnFlake("all"))
	assert.ErrorContains(t, err, "use new or any")
}
