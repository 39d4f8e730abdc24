package scenario

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

func TestRule1DoubtIsADefect(t *testing.T) {
	scenario(t, func(p *project) { p.expect(p.on("main", fail(lateReply)), evidence.RealDefect, 1) })

	flaky := evidence.Judgement{Label: evidence.Flaky, Reasons: []string{"It looks flaky."}}
	for name, classify := range map[string]classifierFunc{
		"error": func(context.Context, *evidence.Case) (evidence.Judgement, error) { return flaky, errors.New("down") },
		"panic": func(context.Context, *evidence.Case) (evidence.Judgement, error) { panic("bug") },
		"time-out": func(ctx context.Context, _ *evidence.Case) (evidence.Judgement, error) {
			<-ctx.Done()
			return evidence.Judgement{}, ctx.Err()
		},
		"no label": func(context.Context, *evidence.Case) (evidence.Judgement, error) {
			return evidence.Judgement{Label: "fine", Reasons: flaky.Reasons}, nil
		},
		"no reason": func(context.Context, *evidence.Case) (evidence.Judgement, error) {
			return evidence.Judgement{Label: evidence.Flaky, Reasons: []string{" "}}, nil
		},
		"rule 8, an invented citation": func(context.Context, *evidence.Case) (evidence.Judgement, error) {
			return evidence.Judgement{Label: evidence.Flaky, Reasons: flaky.Reasons, Citations: []string{"precedent-1"}}, nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := newProject(t, flakewarden.WithClassifier(classify), flakewarden.WithClassifierTimeout(time.Second))
				assert.Equal(t, evidence.ByGuard, p.expect(p.on("main", fail(lateReply)), evidence.RealDefect, 1).DecidedBy)
			})
		})
	}
}

func TestRule2OnlyAPlainRetryExcuses(t *testing.T) {
	failure := with(fail(lateReply), func(r *evidence.Result) { r.Report, r.Host = "a.xml", "one" })
	then := func(change func(*evidence.Result)) []evidence.Result {
		return []evidence.Result{failure, with(with(pass(), func(r *evidence.Result) { r.Report, r.Host = "a.xml", "one" }), change)}
	}
	for name, tc := range map[string]struct {
		results []evidence.Result
		green   bool
	}{
		"later in the report": {then(func(*evidence.Result) {}), true},
		"stage 1":             {then(func(r *evidence.Result) { r.Stage, r.Report = evidence.StageRetry, "b.xml" }), true},
		"no pass":             {[]evidence.Result{failure}, false},
		"pass first":          {[]evidence.Result{then(func(*evidence.Result) {})[1], failure}, false},
		"fails again":         {append(then(func(*evidence.Result) {}), failure), false},
		"another report":      {then(func(r *evidence.Result) { r.Report = "b.xml" }), false},
		"another host":        {then(func(r *evidence.Result) { r.Host = "two" }), false},
		"another variant":     {then(func(r *evidence.Result) { r.Variant = "arm" }), false},
		"another test":        {then(func(r *evidence.Result) { r.Name += "2" }), false},
		"moved clock":         {then(func(r *evidence.Result) { r.Stage = evidence.StageLater }), false},
		"stage 3":             {then(func(r *evidence.Result) { r.Stage, r.Host = evidence.StageElsewhere, "two" }), false},
		"namesake":            {then(func(r *evidence.Result) { r.Namesake = true }), false},
		"sample":              {then(func(r *evidence.Result) { r.Repeat = evidence.Sample }), false},
		"altered":             {then(func(r *evidence.Result) { r.Stage, r.Repeat = evidence.StageRetry, evidence.Altered }), false},
		"narrowed, but known": {then(func(r *evidence.Result) { r.Repeat = evidence.Narrowed }), true},
		"cached":              {then(func(r *evidence.Result) { r.Cached = true }), false},
		"skipped":             {then(func(r *evidence.Result) { r.Outcome = evidence.Skip }), false},
	} {
		t.Run(name, func(t *testing.T) {
			for _, options := range [][]flakewarden.Option{nil, overreach()} {
				p := newProject(t, options...)
				p.knownFlake(lateReply)
				assert.Equal(t, tc.green, p.on("feature", tc.results...).Status == flakewarden.Green)
			}
		})
	}
}

func TestRule2NamesakesAreRetriesOnlyByChoice(t *testing.T) {
	p := newProject(t, flakewarden.WithRepeatedNamesAsRetries())
	p.expect(p.on("main", fail(lateReply), with(pass(), func(r *evidence.Result) { r.Namesake = true })), evidence.Flaky, 0)
}

func TestRule2AParentFollowsItsSubtests(t *testing.T) {
	rule(t, func(p *project) {
		child := func(r evidence.Result) evidence.Result { return named("TestCheckout/card/visa", r) }
		a := p.on("main", child(fail(lateReply)), named("TestCheckout/card", fail("")), fail(""), child(pass()))
		p.expect(a, evidence.Flaky, 0)
		assert.Len(p, a.Verdicts, 3)

		a = p.on("main", child(fail(lateReply)), fail(wrongTotal), child(pass()))
		assert.NotEqual(p, flakewarden.Green, a.Status, "the parent has a failure of its own")

		a = p.on("main", child(fail(lateReply)), fail(""), pass())
		assert.True(p, a.Verdicts[0].Blocking && a.Verdicts[1].Blocking, "a rerun that matched no subtest passes the parent")
	})
}

func TestRule4AnIncompleteRunIsNeverGreen(t *testing.T) {
	for name, lose := range map[string]func(*evidence.Run){
		"said so":        func(r *evidence.Run) { r.MarkIncomplete("cut off") },
		"no results":     func(r *evidence.Run) { r.Results = nil },
		"missing report": func(r *evidence.Run) { r.Reports, r.ExpectedReports = []string{"a"}, 2 },
		"exit status":    func(r *evidence.Run) { r.Results[0].Retried = true; r.NoteExitStatus(1) },
		"killed":         func(r *evidence.Run) { r.NoteExitStatus(137) },
	} {
		t.Run(name, func(t *testing.T) {
			rule(t, func(p *project) {
				run := p.run("main", fail(lateReply), pass())
				lose(&run)
				a := p.triage(run)
				assert.Equal(p, 1, a.ExitCode())
				assert.NotEmpty(p, a.Incomplete)
			})
		})
	}
}

func TestRule4GovernsBlockingOnly(t *testing.T) {
	rule(t, func(p *project) {
		p.knownFlake(nilInCart)
		run := p.run("feature", fail(nilInCart), pass())
		run.MarkIncomplete("the package panicked")
		p.expect(p.triage(run), evidence.Flaky, 3)
	})
}

func TestRule4ASuitesOwnFailureLosesTestsUnlessMadeUpFor(t *testing.T) {
	rule(t, func(p *project) {
		setUp := named("", fail("could not start the database"))
		assert.NotEmpty(p, p.on("main", setUp, pass()).Incomplete)
		setUp.Retried = true
		p.expect(p.on("main", setUp, pass()), evidence.Flaky, 0)
	})
}

func TestRule5AChangeCannotExcuseItself(t *testing.T) {
	rule(t, func(p *project) {
		p.steady(3)
		for range 3 {
			p.on("feature", fail(lateReply), pass())
			p.on("feature", pass())
		}
		run := p.run("feature", fail(lateReply))
		p.expect(p.triage(run), evidence.RealDefect, 1)

		again := p.run("feature", pass())
		again.Commit = run.Commit
		p.triage(again)
		again = p.run("feature", fail(lateReply))
		again.Commit = run.Commit
		p.expect(p.triage(again), evidence.Flaky, 3)
	})
}

func TestRule6AHintOverrulesStatistics(t *testing.T) {
	for kind, hint := range map[evidence.HintKind]func(*evidence.Run){
		evidence.NewSignature: func(r *evidence.Run) { r.Results[0].Message = "checkout_test.go:9: the basket vanished" },
		evidence.PageChanged:  func(r *evidence.Run) { r.Results[0].DOMDiff = "- #pay" },
		evidence.StackChanged: func(r *evidence.Run) { r.ChangedFiles = []string{"cart/add.go"} },
	} {
		t.Run(string(kind), func(t *testing.T) {
			var heard []evidence.Hint
			listener := classifierFunc(func(_ context.Context, c *evidence.Case) (evidence.Judgement, error) {
				heard = c.Hints
				return evidence.Judgement{Label: evidence.RealDefect, Reasons: []string{"A hint."}}, nil
			})
			for _, options := range [][]flakewarden.Option{nil, {flakewarden.WithScorer(overreaching{}), flakewarden.WithClassifier(listener)}} {
				p := newProject(t, options...)
				p.knownFlake(nilInCart)
				run := p.run("feature", fail(nilInCart))
				hint(&run)
				assert.Equal(t, evidence.ByClassifier, p.expect(p.triage(run), evidence.RealDefect, 1).DecidedBy)

				run = p.run("other", fail(nilInCart), pass())
				hint(&run)
				p.expect(p.triage(run), evidence.Flaky, 0)
			}
			require.Len(t, heard, 1)
			assert.Equal(t, kind, heard[0].Kind)
		})
	}
}

func TestRule6ARaceIsADefectWhateverARetryDoes(t *testing.T) {
	rule(t, func(p *project) {
		padding := strings.Repeat("a line of the test's log\n", 4000)
		race := with(fail(lateReply), func(r *evidence.Result) { r.Stack = padding + "WARNING: DATA RACE\n" + padding })
		assert.Equal(p, evidence.DataRace, p.expect(p.on("main", fail(lateReply), race, pass()), evidence.RealDefect, 1).Cause)
	})
}

func TestRule6ANewIntermittentFailureInChangedCodeIsADefect(t *testing.T) {
	rule(t, func(p *project) {
		changing := func(branch, file string) *flakewarden.Assessment {
			run := p.run(branch, fail(nilInCart), pass())
			run.ChangedFiles = []string{file}
			return p.triage(run)
		}
		p.steady(12)
		p.expect(changing("feature", "cart/add.go"), evidence.RealDefect, 1)
		p.expect(changing("feature", "cart/add.go"), evidence.RealDefect, 1)
		p.expect(changing("feature", "billing/add.go"), evidence.Flaky, 0)
		p.expect(changing("main", "cart/add.go"), evidence.RealDefect, 1)
	})
}

func TestRule6ANewWrongValueInTheCodeUnderTestNeedsTheDiff(t *testing.T) {
	inCart := with(fail("expected 10, got 12"), func(r *evidence.Result) {
		r.Stack = "    at add (src/cart.js:9:3)\n    at test (test/cart.test.js:4:1)"
	})
	for _, tc := range []struct {
		failure evidence.Result
		commit  string
		changed []string
		exit    int
	}{
		{inCart, "Round totals up", nil, 1},
		{inCart, "docs: update the README", nil, 1},
		{inCart, "Round totals up", []string{"other.js"}, 0},
		{fail(wrongTotal), "Round totals up", nil, 0},
		{fail(lateReply), "Round totals up", nil, 0},
	} {
		rule(t, func(p *project) {
			p.steady(1)
			run := p.run("feature", tc.failure, pass())
			run.CommitMessages, run.ChangedFiles = []string{tc.commit}, tc.changed
			a := p.triage(run)
			assert.Equal(p, tc.exit, a.ExitCode(), tc)
			assert.Equal(p, tc.exit == 1, strings.Contains(a.Verdicts[0].Next, "the diff settles it"), tc)
		})
	}
}

func TestPassingOnlyAloneIsADefect(t *testing.T) {
	rule(t, func(p *project) {
		alone := with(pass(), func(r *evidence.Result) { r.Stage = evidence.StageElsewhere })
		assert.Contains(p, p.expect(p.on("main", fail(lateReply), alone), evidence.RealDefect, 1).Reasons[0], "only alone")
	})
}

func TestAConfirmedDefectStands(t *testing.T) {
	for name, options := range map[string][]flakewarden.Option{
		"by default":          nil,
		"without retrieval":   {flakewarden.WithoutRetrieval()},
		"everything is flaky": overreach(),
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, options...)
			p.knownFlake(lateReply)
			flaked := p.on("main", fail(lateReply), pass())
			say := func(label evidence.Label) {
				word := flakewarden.Feedback{Run: flaked.Run, Test: checkout, Label: label, By: "reviewer"}
				require.NoError(t, p.engine.Confirm(t.Context(), word))
			}
			quarantines, err := p.engine.Queue().List(t.Context(), route.Filter{Kinds: []route.Kind{route.KindQuarantine}})
			require.NoError(t, err)
			approval := route.Decision{State: route.Approved, By: "reviewer", Digest: quarantines[0].Digest}
			_, err = p.engine.Queue().Decide(t.Context(), quarantines[0], approval)
			require.NoError(t, err)
			p.expect(p.on("quarantined", fail(lateReply)), evidence.Flaky, 0)

			say(evidence.RealDefect)
			p.steady(1)
			v := p.expect(p.on("outright", fail(lateReply)), evidence.RealDefect, 1)
			assert.Contains(t, v.Reasons[0], "reviewer confirmed")
			p.expect(p.on("retried", fail(lateReply), pass()), evidence.RealDefect, 1)
			p.expect(p.on("second attempt", fail(nilInCart), fail(lateReply), pass()), evidence.RealDefect, 1)
			p.expect(p.on("another failure", fail(nilInCart), pass()), evidence.Flaky, 0)

			say(evidence.Flaky)
			p.expect(p.on("corrected", fail(lateReply), pass()), evidence.Flaky, 0)
			assert.NotZero(t, p.on("no longer quarantined", fail(lateReply)).ExitCode())
		})
	}
}

func TestAConfirmedDefectFollowsARename(t *testing.T) {
	rule(t, func(p *project) {
		a := p.on("main", fail(wrongTotal), pass())
		word := flakewarden.Feedback{Run: a.Run, Test: checkout, Label: evidence.RealDefect, By: "reviewer"}
		require.NoError(p, p.engine.Confirm(p.Context(), word))
		renamed := evidence.Test{Suite: checkout.Suite, Name: "TestPay"}
		require.NoError(p, p.engine.Rename(p.Context(), "", checkout, renamed))

		otherValues := named(renamed.Name, fail(strings.Replace(wrongTotal, "12", "14", 1)))
		p.expect(p.on("feature", otherValues, named(renamed.Name, pass())), evidence.RealDefect, 1)
	})
}
