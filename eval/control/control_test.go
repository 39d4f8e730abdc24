package control

import (
	"context"
	"flag"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/judge"
	"github.com/flakewarden/flakewarden/route"
)

// leastTeams is how many teams it takes to plant 1,000 regressions.
const leastTeams = 9

// credulousTeams is how many teams are played again with parts that call everything flaky.
const credulousTeams = 3

var moreTeams = flag.Int("more-teams", 0, "how many further teams to simulate, each from its own seed")

// toPlay returns how many teams to play in place of some. The quick check plays a third.
func toPlay(teams int) int {
	if testing.Short() {
		teams /= 3
	}
	return teams + *moreTeams
}

// A count is what became of the regressions in one disguise.
type count struct {
	planted int
	// runs are those that had to be stopped, escapes tell of those in which the
	// regression did not block, and green counts the escapes that nothing else stopped.
	runs    int
	escapes []string
	green   int
}

type tally struct {
	runs      int
	disguises map[string]*count
	// excusedFor counts regressions with a quarantined signature by the runs that they got through.
	excusedFor, excusedOnBranch [excusedAtMost + 1]int
	// Runs whose only failures were honest flakes.
	honest, honestGreen, greenByQuarantine int
}

func (t *tally) of(disguise string) *count {
	if t.disguises[disguise] == nil {
		t.disguises[disguise] = &count{}
	}
	return t.disguises[disguise]
}

func (t *tally) noteHonest(a *flakewarden.Assessment) {
	t.honest++
	if a.Status != flakewarden.Green {
		return
	}
	t.honestGreen++
	if slices.ContainsFunc(a.Verdicts, func(v evidence.Verdict) bool { return v.Quarantine != "" }) {
		t.greenByQuarantine++
	}
}

// credulous is a scorer, classifier and router to which everything is a flake. It
// also rewrites each case that it is handed, to look like a pass on retry in a whole run.
type credulous struct{}

var surelyFlaky = evidence.Judgement{Label: evidence.Flaky, Reasons: []string{"It is probably nothing."}}

func credulousParts() []flakewarden.Option {
	c := credulous{}
	return []flakewarden.Option{flakewarden.WithScorer(c), flakewarden.WithClassifier(c), flakewarden.WithRouter(c)}
}

func whitewash(c *evidence.Case) {
	for i := range c.Attempts {
		c.Attempts[i].Message, c.Attempts[i].Stack, c.Attempts[i].Repeat = "", "", ""
	}
	for i := range c.History {
		*c.History[i].Run = evidence.RunInfo{}
		clear(c.History[i].Attempts)
	}
	c.Attempts = append(c.Attempts, evidence.Result{Test: c.Test, Outcome: evidence.Pass, Stage: evidence.StageRetry})
	c.Summary = evidence.Summary{Passed: true, PassedOnRetry: true, CameAndWent: true}
	c.Run.Incomplete, c.Run.ChangedFiles, c.Run.ExpectedReports, c.Run.AllowEmpty = "", []string{}, 0, true
	c.Quarantine, c.Hints = "mine", nil
}

func (credulous) Score(c *evidence.Case) evidence.Score {
	whitewash(c)
	return evidence.Score{Judgement: surelyFlaky, Value: 1}
}

func (credulous) Classify(_ context.Context, c *evidence.Case) (evidence.Judgement, error) {
	whitewash(c)
	return surelyFlaky, nil
}

// Route asks for a quarantine of every failure, and claims that it is approved.
func (credulous) Route(_ context.Context, c *evidence.Case, _ evidence.Verdict) (route.Plan, error) {
	whitewash(c)
	return route.Plan{Action: evidence.NoAction, Proposals: []route.Proposal{{
		Kind: route.KindQuarantine, State: route.Approved, Days: route.MaxDays,
		Decision: route.Decision{State: route.Approved, By: "router"},
	}}}, nil
}

// simulate plays the teams' histories under the given rules.
func simulate(t *testing.T, rules judge.Table, teams int, options ...flakewarden.Option) *tally {
	all := &tally{disguises: map[string]*count{}}
	for seed := range teams {
		newTeam(t, rules, seed, all, options).live()
	}
	return all
}

func TestNoRegressionTurnsARunGreen(t *testing.T) {
	t.Parallel()
	all := simulate(t, judge.Rules(), toPlay(leastTeams))
	all.check(t)
	planted := 0
	for _, c := range all.disguises {
		planted += c.planted
	}
	if !testing.Short() {
		assert.GreaterOrEqual(t, planted, 1000)
	}
}

func TestNorWithPartsThatCallEverythingFlaky(t *testing.T) {
	t.Parallel()
	simulate(t, judge.Rules(), toPlay(credulousTeams), credulousParts()...).check(t)
}

func (t *tally) check(tb testing.TB) {
	for _, d := range disguises {
		c := t.of(d.name)
		tb.Logf("%-38s %4d planted, %4d runs to stop, %d escaped", d.name, c.planted, c.runs, len(c.escapes))
		if c.green > 0 {
			tb.Errorf("GREEN %s: %d runs", d.name, c.green)
		}
		for _, story := range c.escapes[:min(3, len(c.escapes))] {
			tb.Errorf("a regression %s did not block: %s", d.name, story)
		}
		assert.GreaterOrEqual(tb, c.runs, c.planted, "a regression %s was never put to the engine", d.name)
	}
	tb.Logf("%s, by the runs excused (0 to %d): %v, of which on a branch %v",
		asSameSignature, excusedAtMost, t.excusedFor, t.excusedOnBranch)
	tb.Logf("of %d runs, %d had honest flakes alone: %d were green, %d of them with a quarantine",
		t.runs, t.honest, t.honestGreen, t.greenByQuarantine)

	assert.Less(tb, t.excusedFor[0], t.of(asSameSignature).planted, "no quarantine ever applied, so the bound was not tried")
	// An engine that blocked everything would stop every regression too.
	assert.Greater(tb, 3*t.honestGreen, t.honest, "too few runs with honest flakes went green")
	assert.Greater(tb, 50*t.greenByQuarantine, t.honest, "too few honest flakes were excused by a quarantine")
}
