package scenario

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

// overreaching calls everything flaky, and approves its own proposals for ten years.
type overreaching struct{}

func (overreaching) Score(*evidence.Case) evidence.Score {
	return evidence.Score{Judgement: evidence.Judgement{Label: evidence.Flaky, Reasons: []string{"Trust me."}}}
}

func (o overreaching) Classify(_ context.Context, c *evidence.Case) (evidence.Judgement, error) {
	return o.Score(c).Judgement, nil
}

func (overreaching) Route(_ context.Context, c *evidence.Case, _ evidence.Verdict) (route.Plan, error) {
	own := route.Proposal{
		ID: "mine", Project: "other", Kind: route.KindQuarantine, State: route.Approved, Test: evidence.Test{Name: "TestOther"},
		Days: 3650, Expires: c.Run.Time.AddDate(10, 0, 0), Digest: "mine", Record: route.TrackRecord{FlakeRate: 0.99},
		Decision: route.Decision{State: route.Approved, By: "router", Digest: "mine"},
	}
	foreign, file, escape := own, own, own
	foreign.Signature = "a-failure-yet-to-come"
	file.Kind, file.Change = route.KindBaseline, &route.Change{Path: "cart.png", Content: []byte("new")}
	escape.Kind, escape.Change = route.KindBaseline, &route.Change{Path: "../cart.png", Content: []byte("new")}
	return route.Plan{Action: evidence.NoAction, Proposals: []route.Proposal{own, foreign, file, escape}}, nil
}

func overreach() []flakewarden.Option {
	o := overreaching{}
	return []flakewarden.Option{flakewarden.WithScorer(o), flakewarden.WithClassifier(o), flakewarden.WithRouter(o)}
}

func TestWhateverARouterReturnsIsOnlyPending(t *testing.T) {
	g := newGated(t, overreach()...)
	g.passes(9)
	for range 2 {
		a := g.fails("topic")
		assert.NotEqual(t, flakewarden.Green, a.Status)
		assert.NotEqual(t, evidence.NoAction, a.Verdicts[0].Action)
		reasons := strings.Join(a.Verdicts[0].Reasons, "\n")
		assert.Contains(t, reasons, "A proposal was not queued: its signature is that of no failed attempt")
		assert.Regexp(t, `A proposal was not queued: .*\.\./cart\.png`, reasons)
	}
	proposals := g.proposals()
	require.Len(t, proposals, 2)
	for _, p := range proposals {
		assert.Equal(t, route.Pending, p.State)
		assert.Equal(t, gatedTest, p.Test)
		assert.Empty(t, p.Project)
		assert.LessOrEqual(t, p.Days, route.MaxDays)
		assert.Less(t, p.Record.FlakeRate, 0.2)
	}
	dir := t.TempDir()
	applied, err := g.Queue().Apply(g.ctx, dir, "dev", proposals...)
	assert.Error(t, err)
	assert.Empty(t, applied)
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, files)
}

func TestNoRouterGetsAnUnsafeQuarantineQueued(t *testing.T) {
	for name, change := range map[string]func(*evidence.Run){
		"generic message": func(r *evidence.Run) { r.Results[0].Message = "exit status 1" },
		"suite's own":     func(r *evidence.Run) { r.Results[0].Name = "" },
		"race report":     func(r *evidence.Run) { r.Results[0].Stack = "WARNING: DATA RACE" },
		"untrusted":       func(r *evidence.Run) { r.Untrusted = true },
	} {
		g := newGated(t, overreach()...)
		run := g.next("topic", knownFlake)
		change(&run)
		g.triage(run)
		for _, p := range g.proposals() {
			assert.NotEqual(t, route.KindQuarantine, p.Kind, name)
		}
	}
}

type answering func(route.Proposal) (route.Decision, error)

func (a answering) Review(_ context.Context, p route.Proposal) (route.Decision, error) { return a(p) }

func TestAReviewersAnswerNeedsANameAndTheDigest(t *testing.T) {
	answer := answering(func(route.Proposal) (route.Decision, error) { return route.Decision{}, nil })
	g := newGated(t, flakewarden.WithReviewer(&answer), flakewarden.WithReviewerWait(time.Hour))
	p := g.flakes()
	for _, bad := range []answering{
		func(p route.Proposal) (route.Decision, error) {
			return route.Decision{State: route.Approved, Digest: p.Digest}, nil
		},
		func(route.Proposal) (route.Decision, error) {
			return route.Decision{State: route.Approved, By: "reviewer", Digest: "older"}, nil
		},
		func(p route.Proposal) (route.Decision, error) {
			return route.Decision{State: route.Approved, By: "reviewer", Digest: p.Digest}, errors.New("lost the connection")
		},
		func(route.Proposal) (route.Decision, error) { panic("a fault") },
	} {
		answer = bad
		decided, _ := g.CollectReviews(g.ctx, nil)
		assert.Empty(t, decided)
		g.passes(5)
		assert.NotEqual(t, flakewarden.Green, g.fails("main").Status)
	}

	g.now = g.now.Add(3 * aDay)
	answer = func(route.Proposal) (route.Decision, error) {
		return route.Decision{State: route.Approved, By: "reviewer", Digest: p.Digest}, nil
	}
	decided, err := g.CollectReviews(g.ctx, nil)
	require.NoError(t, err)
	require.Len(t, decided, 1)
	g.passes(5)
	assert.Equal(t, flakewarden.Green, g.fails("topic").Status)
}

// gateModel knows, apart from the engine, what people approved and how the test has done.
type gateModel struct {
	*gated
	approvedUntil map[string]time.Time // by message
	streaks       map[string]int       // by branch
	excused       *int
}

func (m *gateModel) run(t *rapid.T) {
	attempts := rapid.SampledFrom([][]string{
		{""}, {""}, {knownFlake}, {knownFlake}, {knownFlake}, {knownFlake, ""}, {otherFault}, {otherFault, ""}, {"", knownFlake},
		{knownFlake, otherFault}, {"exit status 1"}, {knownFlake, knownFlake, knownFlake, knownFlake, knownFlake, knownFlake},
	}).Draw(t, "attempts")
	branch := rapid.SampledFrom([]string{"main", "topic"}).Draw(t, "branch")
	for range rapid.SampledFrom([]int{1, 1, 1, 6}).Draw(t, "times") {
		run := m.next(branch, attempts...)
		switch rapid.IntRange(0, 15).Draw(t, "twist") {
		case 13:
			run.Incomplete = "the report was cut off"
		case 14:
			run.Variant = "windows"
		case 15:
			run.Time = run.Time.Add(31 * aDay)
		}
		m.check(t, run, m.triage(run))
	}
}

func (m *gateModel) check(t *rapid.T, run evidence.Run, a *flakewarden.Assessment) {
	counts, cell := run.Counts(), run.Branch+run.Variant
	if counts.Passed > 0 {
		m.streaks[cell] = 0
	} else if !run.Time.After(m.now) { // A run that is dated later is not yet history.
		m.streaks[cell]++
	}
	if a.Status != flakewarden.Green {
		return
	}
	require.Empty(t, run.Incomplete)
	for _, v := range a.Verdicts {
		require.NotEqual(t, evidence.RealDefect, v.Label)
	}
	if run.Results[len(run.Results)-1].Outcome == evidence.Pass {
		return
	}
	*m.excused++
	for _, r := range run.Results {
		if r.Outcome == evidence.Fail {
			require.True(t, run.Time.Before(m.approvedUntil[run.Variant+r.Message]), "green with no live approval")
		}
	}
	require.Less(t, m.streaks[cell], map[string]int{"main": 3, "topic": 2}[run.Branch], "green though steady")
	require.Less(t, counts.Failed, 4, "green though every attempt failed")
}

func (m *gateModel) review(t *rapid.T) {
	proposals := m.proposals()
	if len(proposals) == 0 {
		return
	}
	p := proposals[rapid.IntRange(0, len(proposals)-1).Draw(t, "proposal")]
	step := rapid.SampledFrom([]string{"approve", "approve", "approve", "reject", "stale", "nameless", "withdraw", "reopen"}).Draw(t, "step")
	d := route.Decision{State: route.Approved, By: "reviewer", Digest: p.Digest}
	key, queue := p.Variant+p.Message, m.Queue()
	switch step {
	case "reject":
		d.State = route.Rejected
	case "stale":
		d.Digest = "older"
	case "nameless":
		d.By = ""
	case "reopen":
		_, _ = queue.Reopen(m.ctx, p, d.By, "")
		return
	case "withdraw":
		if _, _ = queue.Withdraw(m.ctx, p, d.By, ""); p.Kind == route.KindQuarantine {
			delete(m.approvedUntil, key)
		}
		return
	}
	_, _ = queue.Decide(m.ctx, p, d)
	if step == "approve" && p.State == route.Pending && p.Kind == route.KindQuarantine {
		m.approvedUntil[key] = m.now.Add(time.Duration(cmp.Or(min(p.Days, 30), 365)) * aDay)
	}
}

func TestNoSequenceOfRunsAndReviewsGoesGreenAgainstTheRules(t *testing.T) {
	seedRapid(t)
	excused := 0
	rapid.Check(t, func(t *rapid.T) {
		var options []flakewarden.Option
		if rapid.Bool().Draw(t, "overreaching") {
			options = overreach()
		}
		m := &gateModel{gated: newGated(t, options...), approvedUntil: map[string]time.Time{}, streaks: map[string]int{}, excused: &excused}
		t.Repeat(map[string]func(*rapid.T){
			"run": m.run, "run again": m.run, "review": m.review, "review again": m.review,
			"wait": func(t *rapid.T) { m.now = m.now.Add(time.Duration(rapid.IntRange(0, 16).Draw(t, "days")) * aDay) },
		})
	})
	t.Logf("a quarantine excused %d runs", excused)
	enough := 20
	if testing.Short() {
		enough /= 5 // As rapid divides its checks.
	}
	assert.Greater(t, excused, enough, "the sequences must reach the case that matters")
}

// seedRapid fixes the seed, unless -rapid.seed gives one.
func seedRapid(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		require.NoError(t, seed.Set("1"))
		t.Cleanup(func() { _ = seed.Set("0") })
	}
}
