package scenario

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
)

func passAs(repeat evidence.Repeat) evidence.Result {
	return with(pass(), func(r *evidence.Result) { r.Repeat = repeat })
}

func reasons(a *flakewarden.Assessment) string { return strings.Join(a.Verdicts[0].Reasons, " ") }

func TestAPassThatIsNoRetryNeverBecomesProofByRepetition(t *testing.T) {
	for _, repeat := range []evidence.Repeat{evidence.Sample, evidence.Narrowed, evidence.Altered} {
		t.Run(string(repeat), func(t *testing.T) {
			rule(t, func(p *project) {
				p.steady(5)
				for _, branch := range []string{"feature", "feature", "other", "main", "main", "third", "main"} {
					assert.NotZero(p, p.on(branch, fail(wrongTotal), passAs(repeat)).ExitCode(), branch)
				}
			})
		})
	}
}

func TestANarrowedPassExcusesOnlyWhatHasComeAndGoneElsewhere(t *testing.T) {
	rule(t, func(p *project) {
		narrowed := func(branch, message string) *flakewarden.Assessment {
			return p.on(branch, fail(message), passAs(evidence.Narrowed))
		}
		p.on("feature", fail(lateReply), pass())
		assert.NotZero(p, narrowed("feature", lateReply).ExitCode(), "its own flake is no evidence")

		p.knownFlake(lateReply)
		known := narrowed("docs", lateReply)
		assert.Zero(p, known.ExitCode())
		assert.Contains(p, reasons(known), "has come and gone before")
		assert.NotZero(p, narrowed("docs", lateReply).ExitCode(), "twice in a row")

		p.steady(1)
		assert.NotZero(p, narrowed("other", wrongTotal).ExitCode(), "another failure")
	})
}

func TestWhatCountsAsHavingComeAndGone(t *testing.T) {
	gotten := func(n int) evidence.Result { return fail(fmt.Sprintf("checkout_test.go:40: got %d items, want 10", n)) }
	fixed := func(branches ...string) func(*project) {
		return func(p *project) {
			for _, branch := range branches {
				p.on(branch, gotten(7))
				p.on(branch, pass())
			}
		}
	}
	retried := func(values ...int) func(*project) {
		return func(p *project) {
			for _, n := range values {
				p.on("main", gotten(n), pass())
			}
		}
	}
	for name, tc := range map[string]struct {
		past  func(*project)
		green bool
	}{
		"a true retry":                  {retried(7), true},
		"one with other values":         {retried(8, 8), false},
		"values that vary":              {retried(8, 9), true},
		"among samples":                 {func(p *project) { p.on("other", gotten(7), passAs(evidence.Sample)) }, false},
		"twice on main":                 {fixed("main", "main"), true},
		"once on main, as if reverted":  {fixed("main"), false},
		"branches that broke and fixed": {fixed("one", "two", "three"), false},
	} {
		t.Run(name, func(t *testing.T) {
			rule(t, func(p *project) {
				tc.past(p)
				p.steady(2)
				assert.Equal(p, tc.green, p.on("feature", gotten(7), passAs(evidence.Narrowed)).ExitCode() == 0)
			})
		})
	}
}

func TestAnUnprovedFailureSaysWhatWouldProveIt(t *testing.T) {
	p := newProject(t)
	run := p.run("feature", fail(lateReply), passAs(evidence.Narrowed))
	run.RetryNote = "The budget of 30s had no room for the whole command."
	said := reasons(p.triage(run))
	assert.Contains(t, said, "For proof, run the whole command again")
	assert.Contains(t, said, run.RetryNote)
}

func TestAQuarantinedFailureThatComesInEveryRunsSamplesHasTurnedSteady(t *testing.T) {
	g, _ := quarantined(t)
	g.passes(5)
	var statuses []flakewarden.Status
	for range 3 {
		run := g.next("topic", knownFlake, "")
		run.Results[1].Repeat = evidence.Sample
		statuses = append(statuses, g.triage(run).Status)
	}
	assert.Equal(t, []flakewarden.Status{flakewarden.Green, flakewarden.Red, flakewarden.Red}, statuses)
}

func TestACachedPassIsASteadyRunOfUnchangedCode(t *testing.T) {
	rule(t, func(p *project) {
		p.steady(1)
		for range 9 {
			p.on("main", with(pass(), func(r *evidence.Result) { r.Cached = true }))
		}
		run := p.run("feature", fail(nilInCart), pass())
		run.ChangedFiles = []string{"cart/add.go"}
		assert.Contains(p, p.expect(p.triage(run), evidence.RealDefect, 1).Reasons[0], "new after 10 steady runs")
	})
}
