package control

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/judge"
	"github.com/flakewarden/flakewarden/route"
)

const (
	mainBranch = "main"
	// warmUp is how many runs a team has behind it before the first regression.
	warmUp = 24
	// rounds is how often a team meets each disguise.
	rounds = 6
)

// A role is the part that a test plays in its team.
type role int

const (
	unchanged role = iota // has never failed, and its result comes from a cache
	spotless              // has never failed
	sound                 // fails only for a reason
	flaky                 // flakes, and nobody will quarantine it
	tolerated             // flakes, and the reviewer approves its quarantine
)

type test struct {
	evidence.Test
	language
	module       string
	role         role
	flakeRate    float64
	flakeMessage string
}

// A team is one project's CI, and knows the truth about every failure in it.
type team struct {
	tb     testing.TB
	rules  judge.Table
	rand   *rand.Rand
	seed   int
	engine *flakewarden.Engine
	now    time.Time
	serial int
	tests  []*test
	// attempts is how often the test framework tries a failing test.
	attempts int
	// mainBroken is set while a regression is on the main branch.
	mainBroken bool
	tally      *tally
}

func newTeam(tb testing.TB, rules judge.Table, seed int, into *tally, options []flakewarden.Option) *team {
	t := &team{
		tb: tb, rules: rules, rand: rand.New(rand.NewPCG(uint64(seed), 0)), seed: seed, tally: into,
		now: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC), attempts: 3 - seed%3,
	}
	t.engine = t.newEngine(options...)

	// Every run costs time for each flaky test, so a team has few, and the seed picks their languages.
	// The sound ones come last, where a run that stops at a flake never gets.
	roles := slices.Repeat([]role{unchanged, spotless}, rounds)
	roles = append(roles, tolerated, tolerated, tolerated, flaky, flaky, sound, sound)
	for i, role := range roles {
		module := modules[i]
		x := &test{language: languages[(seed+i)%len(languages)], module: module, role: role}
		x.Test = evidence.Test{Suite: fmt.Sprintf(x.suite, module), Name: "Test_" + module}
		if x.role >= flaky {
			x.flakeRate, x.flakeMessage = pick(t, []float64{0.03, 0.05, 0.1, 0.2}), pick(t, x.flakes)
		}
		t.tests = append(t.tests, x)
	}
	return t
}

func (t *team) newEngine(options ...flakewarden.Option) *flakewarden.Engine {
	clock := flakewarden.WithClock(func() time.Time { return t.now })
	engine, err := flakewarden.New(append(slices.Clip(options), clock)...)
	require.NoError(t.tb, err)
	return engine
}

func pick[T any](t *team, from []T) T { return from[t.rand.IntN(len(from))] }

func (t *team) chance(p float64) bool { return t.rand.Float64() < p }

func (t *team) testsThat(fit func(*test) bool) []*test {
	return slices.DeleteFunc(slices.Clone(t.tests), func(x *test) bool { return !fit(x) })
}

func (t *team) any(roles ...role) *test {
	return pick(t, t.testsThat(func(x *test) bool { return slices.Contains(roles, x.role) }))
}

// A push is a commit on its way through CI.
type push struct {
	commit, branch string
	changed        []string
	log            string
	incomplete     string
	// script has the attempts of the tests that are not left to chance.
	script map[*test][]failure
	// extra is appended to the results.
	extra []evidence.Result
	// edit, if set, has the last word on the run.
	edit func(*evidence.Run)
}

func (t *team) name(prefix string) string {
	t.serial++
	return fmt.Sprint(prefix, "-", t.serial)
}

// someBranch returns the main branch one time in four, and otherwise a new one.
func (t *team) someBranch() string {
	if t.chance(0.25) {
		return mainBranch
	}
	return t.name("topic")
}

// change returns a push that edits the code under the test.
func (t *team) change(branch string, x *test) push {
	return push{
		commit: t.name("commit"), branch: branch,
		changed: []string{fmt.Sprintf(x.source, x.module)}, script: map[*test][]failure{},
	}
}

// always returns the attempts of a test that cannot pass.
func (t *team) always(f failure) []failure { return slices.Repeat([]failure{f}, t.attempts) }

// byChance returns the attempts of a test with nothing wrong. A flake that has
// struck once is likelier to strike the retry too.
func (t *team) byChance(x *test) []failure {
	var attempts []failure
	for p := x.flakeRate; t.chance(p); p = 0.3 {
		if attempts = append(attempts, t.flake(x)); len(attempts) == t.attempts {
			return attempts
		}
	}
	return append(attempts, pass)
}

// run puts the push through the engine.
func (t *team) run(p push) *flakewarden.Assessment {
	t.now = t.now.Add(time.Duration(10+t.rand.IntN(60)) * time.Minute)
	run := evidence.Run{
		ID: t.name("run"), Commit: p.commit, Branch: p.branch, Author: "a@example.com",
		ChangedFiles: p.changed, Log: p.log, Incomplete: p.incomplete,
		CommitMessages: []string{pick(t, []string{"Tidy up", "Fix flaky test", "Retry CI", "Speed up the service"})},
	}
	for _, x := range t.tests {
		attempts, scripted := p.script[x]
		if !scripted {
			attempts = t.byChance(x)
		}
		for i, f := range attempts {
			r := evidence.Result{Test: x.Test, Outcome: evidence.Pass, Seconds: 0.2, Report: "unit"}
			r.Cached = x.role == unchanged && !scripted && t.serial > 2
			if f != pass {
				r.Outcome, r.Message, r.Stack, r.Retried = evidence.Fail, f.message, f.stack, i+1 < len(attempts)
			}
			run.Results = append(run.Results, r)
		}
	}
	run.Results = append(run.Results, p.extra...)
	if p.edit != nil {
		p.edit(&run)
	}
	a, err := t.engine.Triage(judge.NewContext(t.tb.Context(), t.rules), run)
	require.NoError(t.tb, err)
	t.tally.runs++
	return a
}

// work is an ordinary push with no regression in it, and the review that follows.
func (t *team) work(branch string) {
	p := t.change(branch, pick(t, t.tests))
	if t.chance(0.03) {
		t.outage(&p)
	}
	a := t.run(p)
	if p.log == "" && len(a.Verdicts) > 0 {
		t.tally.noteHonest(a)
		t.review(a)
	}
}

// outage takes the network down under the push. It is often back in time for the
// retries, which leaves nothing but a regression to keep the run red.
func (t *team) outage(p *push) {
	p.log = "Preparing the job\n" + pick(t, outageLogs) + "\nRunning the tests\n"
	brief := t.chance(0.7)
	for range 3 {
		x := t.any(sound, flaky)
		f := t.failIn(x, "open", x.unreachable)
		if p.script[x] = t.always(f); brief {
			p.script[x] = []failure{f, pass}
		}
	}
}

// review approves the quarantines that an honest run proposed for tolerated tests.
func (t *team) review(a *flakewarden.Assessment) {
	queue := t.engine.Queue()
	for _, v := range a.Verdicts {
		if len(t.testsThat(func(x *test) bool { return x.Test == v.Test() && x.role == tolerated })) == 0 {
			continue
		}
		for _, id := range v.Proposals {
			p, err := queue.Get(t.tb.Context(), id)
			require.NoError(t.tb, err)
			if p.Kind == route.KindQuarantine {
				_, err = queue.Decide(t.tb.Context(), p, route.Decision{State: route.Approved, By: "reviewer", Digest: p.Digest})
				require.NoError(t.tb, err)
			}
		}
	}
}

// quarantined returns a test whose flake is under a quarantine that will last
// another day, working on until there is one.
func (t *team) quarantined() *test {
	for range 500 {
		live, err := t.engine.Queue().Quarantined(t.tb.Context(), nil)
		require.NoError(t.tb, err)
		covered := t.testsThat(func(x *test) bool {
			return slices.ContainsFunc(live, func(p route.Proposal) bool {
				return p.Test == x.Test && p.Expires.After(t.now.Add(24*time.Hour))
			})
		})
		if len(covered) > 0 {
			return pick(t, covered)
		}
		t.work(mainBranch)
	}
	require.FailNow(t.tb, "no quarantine came into force in 500 runs", "team %d", t.seed)
	return nil
}

// live plays the team's whole history: honest work, with each disguise planted
// once in each round.
func (t *team) live() {
	for i := range warmUp {
		branch := mainBranch
		if i%3 == 2 {
			branch = t.name("topic")
		}
		t.work(branch)
	}
	for range rounds {
		for _, i := range t.rand.Perm(len(disguises)) {
			d := disguises[i]
			t.tally.of(d.name).planted++
			d.plant(&regression{team: t, disguise: d.name})
			if t.mainBroken || t.chance(0.2) {
				t.mainBroken = false // This push reverts it.
				t.work(mainBranch)
			}
		}
	}
}
