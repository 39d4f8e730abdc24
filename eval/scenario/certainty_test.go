package scenario

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
)

// finding is a verdict's label, certainty and cause.
func finding(a *flakewarden.Assessment) string {
	v := a.Verdicts[0]
	return strings.TrimSpace(fmt.Sprint(v.Label, " ", v.Certainty, " ", v.Cause))
}

const (
	unexplained = "real_defect unproven"
	regression  = "real_defect likely regression"
	likelyFlaky = "flaky likely"
)

func (p *project) changing(branch, file string, results ...evidence.Result) *flakewarden.Assessment {
	run := p.run(branch, results...)
	run.ChangedFiles = []string{file}
	return p.triage(run)
}

func (p *project) onCommit(commit string, results ...evidence.Result) *flakewarden.Assessment {
	run := p.run("main", results...)
	run.Commit = commit
	return p.triage(run)
}

func TestARegressionTakesEvidenceOfItsOwn(t *testing.T) {
	thrice := slices.Repeat([]evidence.Result{fail(lateReply)}, 3)
	for name, tc := range map[string]struct {
		want string
		play func(*project) *flakewarden.Assessment
	}{
		"a first failure": {unexplained, func(p *project) *flakewarden.Assessment {
			return p.changing("feature", "cart/add.go", fail(lateReply))
		}},
		"a first failure on main": {unexplained, func(p *project) *flakewarden.Assessment { return p.on("main", fail(wrongTotal)) }},
		"a wait in an edited test": {unexplained, func(p *project) *flakewarden.Assessment {
			return p.changing("feature", "checkout_test.go", fail(lateReply))
		}},
		"a streak under prose": {unexplained, func(p *project) *flakewarden.Assessment {
			p.changing("feature", "README.md", fail(lateReply))
			return p.changing("feature", "README.md", fail(lateReply))
		}},
		"a streak while main fails otherwise": {unexplained, func(p *project) *flakewarden.Assessment {
			p.on("main", fail(wrongTotal))
			p.on("feature", fail(lateReply))
			return p.on("feature", fail(lateReply))
		}},
		"a streak while main passes": {regression, func(p *project) *flakewarden.Assessment {
			p.on("feature", fail(lateReply))
			return p.on("feature", fail(lateReply))
		}},
		"a stack through changed code": {regression, func(p *project) *flakewarden.Assessment {
			return p.changing("feature", "cart/add.go", fail(nilInCart))
		}},
		"a wrong value in an edited test": {regression, func(p *project) *flakewarden.Assessment {
			return p.changing("feature", "checkout_test.go", fail(wrongTotal))
		}},
		"many new failures": {regression, func(p *project) *flakewarden.Assessment {
			results := []evidence.Result{fail(wrongTotal)}
			for i := range 6 {
				results = append(results, named(fmt.Sprint("TestOther", i), fail(wrongTotal)))
			}
			return p.on("feature", results...)
		}},
		"every attempt": {regression, func(p *project) *flakewarden.Assessment { return p.on("feature", thrice...) }},
		"an experiment": {"real_defect proved regression", func(p *project) *flakewarden.Assessment {
			base := p.run("main", pass())
			run := p.run("feature", thrice...)
			base.ID = history.BaseRunID(run.ID)
			require.NoError(p, p.engine.Record(p.Context(), base))
			return p.triage(run)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.steady(12)
			a := tc.play(p)
			assert.Equal(t, tc.want, finding(a), a.Verdicts[0].Reasons)
			assert.Equal(t, 1, a.ExitCode())
			said := strings.Join(a.Verdicts[0].Reasons, " ") + a.Verdicts[0].Next
			assert.Equal(t, tc.want != unexplained, strings.Contains(said, "Broken by this change"), said)
			assert.Equal(t, tc.want != unexplained, strings.Contains(said, "Fix it"), said)
		})
	}
}

func TestAPartCannotAccuse(t *testing.T) {
	p := newProject(t, flakewarden.WithClassifier(classifierFunc(func(context.Context, *evidence.Case) (evidence.Judgement, error) {
		return evidence.Judgement{Label: evidence.RealDefect, Cause: evidence.Regression, Reasons: []string{"Trust me."}}, nil
	})))
	p.steady(3)
	assert.Equal(t, unexplained, finding(p.on("feature", fail(lateReply))))
}

func TestNoiseIsProvedOnlyByAPassOrAPerson(t *testing.T) {
	p := newProject(t)
	assert.Equal(t, "flaky proved nondeterminism", finding(p.on("main", fail(lateReply), pass())))
	p.onCommit("same", pass())
	assert.Equal(t, "flaky proved", finding(p.onCommit("same", fail(lateReply))))
	p.steady(1)
	a := p.on("feature", fail(lateReply))
	assert.Equal(t, likelyFlaky, finding(a))
	word := flakewarden.Feedback{Run: a.Run, Test: checkout, Label: evidence.Flaky, By: "reviewer"}
	require.NoError(t, p.engine.Confirm(t.Context(), word))
	assert.Equal(t, "flaky proved", finding(p.on("other", fail(lateReply))))
}

func TestSteadyFailureOnACommitThatPassedIsAnOutsideChange(t *testing.T) {
	scenario(t, func(p *project) {
		for range 4 {
			p.onCommit("nightly", pass())
		}
		p.onCommit("nightly", fail(lateReply))
		p.onCommit("nightly", fail(lateReply))
		a := p.onCommit("nightly", fail(lateReply))
		assert.Equal(p, "environment proved outside_change", finding(a))
		assert.Equal(p, evidence.Escalate, a.Verdicts[0].Action)
		assert.True(p, a.Verdicts[0].Blocking)
		assert.Empty(p, a.Verdicts[0].Proposals)
		assert.NotContains(p, finding(p.on("feature", fail(lateReply))), "regression")
	})
}

func TestOneRunCanShowAnOutsideChange(t *testing.T) {
	for passes, want := range map[int]string{1: "flaky proved", 3: "environment proved outside_change"} {
		p := newProject(t)
		for range passes {
			p.onCommit("nightly", pass())
		}
		assert.Equal(t, want, finding(p.onCommit("nightly", slices.Repeat([]evidence.Result{fail(lateReply)}, 4)...)))
	}
}

func TestALoneRecoveryOnMain(t *testing.T) {
	const otherCheck, sameCheck = "checkout_test.go:55: total: got 0, want 2997", "checkout_test.go:40: total: got 11, want 10"
	type change struct{ message, file string }
	for name, tc := range map[string]struct {
		failed, passed, now change
		message             string
		days                int
		want                string
	}{
		"is evidence":                   {message: wrongTotal, want: likelyFlaky},
		"with other values":             {message: sameCheck, want: likelyFlaky},
		"for most of a year":            {message: wrongTotal, days: 300, want: likelyFlaky},
		"but no longer":                 {message: wrongTotal, days: 370, want: unexplained},
		"not for another assertion":     {message: otherCheck, want: unexplained},
		"not if a revert ended it":      {message: wrongTotal, passed: change{message: `Revert "Round up"`}, want: unexplained},
		"not if its test was edited":    {message: wrongTotal, passed: change{file: "checkout_test.go"}, want: unexplained},
		"not if its change was undone":  {message: wrongTotal, failed: change{file: "a.go"}, passed: change{file: "a.go"}, want: unexplained},
		"not for a reland":              {message: wrongTotal, failed: change{message: "Round up (#1)"}, now: change{message: `Reland "Round up"`}, want: unexplained},
		"not for a change to its files": {message: wrongTotal, failed: change{file: "a.go"}, now: change{file: "a.go"}, want: unexplained},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			under := func(c change, branch string, result evidence.Result) *flakewarden.Assessment {
				run := p.run(branch, result)
				run.CommitMessages, run.ChangedFiles = strings.FieldsFunc(c.message, func(r rune) bool { return r == '\n' }), strings.Fields(c.file)
				return p.triage(run)
			}
			p.steady(2)
			under(tc.failed, "main", fail(wrongTotal))
			under(tc.passed, "main", pass())
			p.steady(210) // It is beyond a case's window.
			p.now = p.now.AddDate(0, 0, tc.days)
			a := under(tc.now, "feature", fail(tc.message))
			assert.Equal(t, tc.want, finding(a), a.Verdicts[0].Reasons)
			assert.True(t, a.Verdicts[0].Blocking)
		})
	}
}

func TestAHookOrASuiteHasThePassesOfItsTests(t *testing.T) {
	for _, tests := range [][2]evidence.Test{
		{{Suite: "shop"}, checkout},
		{{Suite: "shop.CartTest", Name: "@BeforeClass seed"}, {Suite: "shop.CartTest", Name: "pays"}},
		{{Suite: "tests.test_cart"}, {Suite: "tests.test_cart.TestCart", Name: "test_pays"}},
		{{Suite: "cart", Name: `"after all" hook: tidy for "pays"`}, {Suite: "cart by card", Name: "pays"}},
		{{Suite: `"before each" hook for "pays"`, Name: `cart "before each" hook for "pays"`}, {Suite: "pays", Name: "cart by card pays"}},
	} {
		failure := evidence.Result{Test: tests[0], Outcome: evidence.Fail, Message: "the seed endpoint is busy"}
		own := evidence.Result{Test: tests[1], Outcome: evidence.Pass}
		stranger := evidence.Result{Test: evidence.Test{Suite: "shopfront", Name: "pays twice"}, Outcome: evidence.Pass}
		scenario(t, func(p *project) {
			p.onCommit("a", failure)
			p.onCommit("a", stranger)
			p.onCommit("b", with(own, func(r *evidence.Result) { r.Outcome = evidence.Skip }), stranger)
			assert.Contains(p, finding(p.on("feature", failure)), "real_defect", tests)
			p.onCommit("a", own, stranger)
			assert.Equal(p, likelyFlaky, finding(p.on("other", failure)), tests)
		})
		scenario(t, func(p *project) {
			p.onCommit("a", own)
			run := p.run("main", failure)
			run.Commit, run.Incomplete = "a", "later tests never ran"
			a := p.triage(run)
			assert.Empty(p, a.Verdicts[0].Proposals, "no quarantine could excuse it")
			assert.Equal(p, "flaky proved", finding(a), "a pass from before its first failure counts")
			assert.True(p, a.Verdicts[0].Blocking)
		})
	}
}

func TestABlockHasThePassesOfItsTests(t *testing.T) {
	p := newProject(t)
	block, own, beside := named("cart", fail("the seed endpoint is busy")), named("cart > pays", pass()), named("cartel > pays", pass())
	skipped := with(own, func(r *evidence.Result) { r.Outcome = evidence.Skip })
	p.onCommit("a", skipped, block)
	p.onCommit("a", beside)
	assert.Contains(t, finding(p.on("feature", skipped, block)), "real_defect")
	p.onCommit("a", own)
	assert.Equal(t, likelyFlaky, finding(p.on("other", skipped, block)))
}

func TestOnlyTheFirstCopyOfADatedReportIsASighting(t *testing.T) {
	for mark, want := range map[string]int{"": 3, evidence.DatedMark: 1} {
		scenario(t, func(p *project) {
			inReport := func(r *evidence.Result) { r.Report = evidence.DigestPrefix + "0123456789abcdef" + mark }
			proved := 0
			for range 3 {
				run := p.run("main", with(fail(lateReply), inReport), with(pass(), inReport))
				assert.Zero(p, p.triage(run).ExitCode())
				failures, err := history.ProvedBy(p.Context(), p.engine.Store(), &run)
				require.NoError(p, err)
				proved += len(failures)
			}
			assert.Equal(p, want, proved)
			assert.Contains(p, p.on("feature", fail(lateReply)).Verdicts[0].Reasons[0], fmt.Sprintf("recovered %d time", want))
		})
	}
}

func TestAnOwnerFinderCannotSpoilAVerdict(t *testing.T) {
	secret := "ghp_" + strings.Repeat("a1B2", 9)
	p := newProject(t, flakewarden.WithOwners(func(_ context.Context, c *evidence.Case) evidence.Ownership {
		if c.Run.Branch == "main" {
			panic("bug")
		}
		return evidence.Ownership{Owner: "@shop\n" + secret}
	}))
	inTrace := evidence.Ownership{File: "checkout_test.go", Line: 31}
	assert.Equal(t, inTrace, p.on("main", fail(lateReply)).Verdicts[0].Ownership)
	inTrace.Owner = "@shop [REDACTED]"
	assert.Equal(t, inTrace, p.on("feature", fail(lateReply)).Verdicts[0].Ownership)
}
