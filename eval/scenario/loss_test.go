package scenario

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/adapters/render"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/route"
)

// listed returns the results that a line describes, in order. A word is a test of the
// suite shop, or SUITE:NAME; it passed, unless it ends in ! for a failure or - for a
// skip. A bar starts the next report.
func listed(line string) []evidence.Result {
	var results []evidence.Result
	for i, report := range strings.Split(line, "|") {
		for word := range strings.FieldsSeq(report) {
			r := evidence.Result{Outcome: evidence.Pass, Report: fmt.Sprint("report-", i)}
			r.Suite, r.Name = "shop", strings.TrimRight(word, "!-")
			if suite, name, found := strings.Cut(r.Name, ":"); found {
				r.Suite, r.Name = suite, name
			}
			if strings.HasSuffix(word, "!") {
				r.Outcome, r.Message = evidence.Fail, lateReply
			} else if strings.HasSuffix(word, "-") {
				r.Outcome = evidence.Skip
			}
			results = append(results, r)
		}
	}
	return results
}

// lossRule runs the steps on each store and with credulous parts, with the test F of shop under quarantine.
func lossRule(t *testing.T, steps func(*project)) {
	var p *project
	filed := flakewarden.WithQuarantines(func(context.Context) ([]route.Quarantine, error) {
		return []route.Quarantine{{
			Test: evidence.Test{Suite: "shop", Name: "F"}, Signature: symptom.Sign(evidence.Result{Message: lateReply}).Exact,
			ApprovedBy: "reviewer", ApprovedAt: p.now, Expires: p.now.Add(aDay),
		}}, nil
	})
	play := func(given *project) {
		p = given
		steps(p)
	}
	scenario(t, play, filed)
	t.Run("everything is flaky", func(t *testing.T) { play(newProject(t, append(overreach(), filed)...)) })
}

func TestAFailureThatKeptTestsFromRunningIsNotExcused(t *testing.T) {
	const ten = "a b c d e f g h i j"
	for name, tc := range map[string]struct {
		// before has the earlier runs, which are played twice.
		before  []string
		now     string
		changed []string
		lost    int
	}{
		"fail-fast":                           {before: []string{"a F b c"}, now: "a F!", lost: 2},
		"fail-fast with a test under way":     {before: []string{"F " + ten}, now: "F! a", lost: 9},
		"fail-fast in one package":            {before: []string{"F a pay:a pay:b"}, now: "F! pay:a pay:b", lost: 1},
		"fail-fast across packages":           {before: []string{"a F pay:a pay:b"}, now: "a F!", lost: 2},
		"fail-fast in a shuffled suite":       {before: []string{"F c b a", "a b F c"}, now: "F!", lost: 3},
		"fail-fast in shuffled files":         {before: []string{"a F pay:a pay:b", "pay:b pay:a a F"}, now: "F!", lost: 2},
		"fail-fast after deleting the first":  {before: []string{"a F b pay:a", "pay:a a F b"}, now: "F!", changed: []string{"shop/cart_test.go"}, lost: 2},
		"fail-fast at the first test":         {before: []string{"F a b"}, now: "F!", lost: 2},
		"fail-fast beside a deleted test":     {before: []string{"a b c F d"}, now: "a c F!", lost: 1},
		"fail-fast under an edit of tests":    {before: []string{"F a"}, now: "F!", changed: []string{"shop_test.go"}, lost: 1},
		"fail-fast after a rerun for proof":   {before: []string{"a F b", "F"}, now: "a F!", lost: 1},
		"a dependent test is skipped":         {before: []string{"F a b c"}, now: "F! a b- c", lost: 1},
		"a dependent suite is skipped":        {before: []string{"pay:a | F a"}, now: "pay:a- | F! a", lost: 1},
		"its own subtests":                    {before: []string{"F F/x a b"}, now: "F! a b", lost: 1},
		"a hook that is listed when it fails": {before: []string{"a b pay:a"}, now: "a- b- F! pay:a", lost: 2},
		"a hook that leaves no test behind":   {before: []string{"a b pay:a"}, now: "F! pay:a", lost: 2},
		"the next module is never built":      {before: []string{"F a b | api:a"}, now: "F! a b", lost: 1},
		"nor under an edit of other tests":    {before: []string{"F a | shop.ApiTest:a"}, now: "F! a", changed: []string{"src/test/java/CartTest.java"}, lost: 1},

		"nothing is missing":             {before: []string{"a F b"}, now: "a F! b"},
		"an earlier test is deleted":     {before: []string{"a b F"}, now: "a F!"},
		"a later test is deleted":        {before: []string{"F a b"}, now: "F! b"},
		"a later test is renamed":        {before: []string{"F a"}, now: "F! z"},
		"a package is deleted":           {before: []string{"F a pay:a pay:b"}, now: "F! a"},
		"a class is deleted":             {before: []string{"F a | shop.ApiTest:a"}, now: "F! a", changed: []string{"src/test/java/ApiTest.java"}},
		"it was deleted before":          {before: []string{"a F b", "a F"}, now: "a F!"},
		"a few are chosen":               {before: []string{"a b c F d e f"}, now: "b F!"},
		"it alone is chosen":             {before: []string{"a F b c"}, now: "F!"},
		"it is chosen among packages":    {before: []string{"a F b pay:a pay:b", "pay:a pay:b a F b"}, now: "F!"},
		"a few are chosen by skipping":   {before: []string{"a b F c d"}, now: "a- b- F! c- d"},
		"a job that always chooses":      {before: []string{"a F b c", "a F"}, now: "a F!"},
		"an earlier test is now skipped": {before: []string{"a b F"}, now: "a- b F!"},
		"a test is always skipped":       {before: []string{"a F b-"}, now: "a F! b-"},
		"it passed on a true retry":      {before: []string{"F a b"}, now: "F! F"},
		"no test failed":                 {before: []string{"F " + ten}, now: "F a-"},
	} {
		t.Run(name, func(t *testing.T) {
			lossRule(t, func(p *project) {
				for range 2 {
					for _, line := range tc.before {
						require.Zero(p, p.on("main", listed(line)...).ExitCode())
					}
				}
				run := p.run("feature", listed(tc.now)...)
				run.ChangedFiles = tc.changed
				a := p.triage(run)
				if tc.lost == 0 {
					assert.Equal(p, flakewarden.Green, a.Status, a.Incomplete)
					return
				}
				assert.True(p, a.Verdicts[0].Blocking)
				assert.Regexp(p, fmt.Sprintf("^%d tests? that ran before did not run after shop F failed", tc.lost), a.Incomplete)
			})
		})
	}
}

func TestARunnerThatRanToItsEndLosesOnlyWhatAFailureSkips(t *testing.T) {
	for now, exit := range map[string]int{"F! F/x": 0, "F! F/x a-": 3, "F! a": 3} {
		lossRule(t, func(p *project) {
			p.on("main", listed("F F/x a pay:a pay:b")...)
			run := p.run("feature", listed(now)...)
			run.RanToEnd = true
			assert.Equal(p, exit, p.triage(run).ExitCode(), now)
		})
	}
}

func TestARunThatLostTestsDoesNotMakeTheirAbsenceNormal(t *testing.T) {
	lossRule(t, func(p *project) {
		p.on("main", listed("F a b c")...)
		require.NotEmpty(p, p.on("other", listed("F a b!")...).Incomplete)
		assert.NotZero(p, p.on("feature", listed("F! a b c-")...).ExitCode())
	})
}

func TestAFailureThatItsRunnerMovedToTheFrontWasNotChosen(t *testing.T) {
	lossRule(t, func(p *project) {
		for range 8 {
			p.on("main", listed("a F b")...)
		}
		require.Zero(p, p.on("main", listed("a F! b")...).ExitCode())
		assert.Contains(p, p.on("feature", listed("F!")...).Incomplete, "did not run after shop F failed")
	})
}

func TestJudgingOneTestAsItFailsMissesNoOthers(t *testing.T) {
	lossRule(t, func(p *project) {
		p.on("main", listed("F a b")...)
		for line, want := range map[string]flakewarden.Status{"F!": flakewarden.Green, "F! a- b-": flakewarden.Retryable} {
			a, err := p.engine.Judge(p.Context(), p.run("feature", listed(line)...))
			require.NoError(p, err)
			assert.Equal(p, want, a.Status, line)
		}
	})
}

func TestAShardIsNotBlamedForThoseStillToCome(t *testing.T) {
	lossRule(t, func(p *project) {
		shards := func(lines ...string) (last *flakewarden.Assessment) {
			run := p.run("main")
			for _, line := range lines {
				run.Results = listed(line)
				last = p.triage(run)
			}
			return last
		}
		shards("a F b", "| pay:a pay:b")
		assert.Zero(p, shards("a F! b").ExitCode())
		shards("a F b", "| pay:a pay:b")
		assert.NotZero(p, shards("a F!", "| pay:a pay:b").ExitCode(), "its own shard stopped")
	})
}

func TestARenamedSuiteIsNotLost(t *testing.T) {
	lossRule(t, func(p *project) {
		p.on("main", listed("a F | old:a")...)
		require.NoError(p, p.engine.Rename(p.Context(), "", evidence.Test{Suite: "old"}, evidence.Test{Suite: "new"}))
		assert.Zero(p, p.on("feature", listed("a F! | new:a")...).ExitCode())
	})
}

func TestARunInWhichNoTestRanIsGreenOnlyIfThatIsExpected(t *testing.T) {
	rule(t, func(p *project) {
		assert.Equal(p, "no test ran: 1 of 1 were skipped", p.on("main", listed("a-")...).Incomplete)
		for range 3 {
			p.on("main", listed("a b windows-")...)
		}
		for _, branch := range []string{"feature", "main", "main"} {
			assert.Equal(p, 1, p.on(branch, listed("a- b- windows-")...).ExitCode(), branch)
		}
		assert.Zero(p, p.on("feature", listed("windows-")...).ExitCode(), "it has always been skipped")

		for _, line := range []string{"", "a- b-"} {
			run := p.run("feature", listed(line)...)
			run.AllowEmpty = true
			assert.Zero(p, p.triage(run).ExitCode(), line)
		}
		run := p.run("feature")
		run.AllowEmpty = true
		run.NoteExitStatus(2)
		assert.Equal(p, 1, p.triage(run).ExitCode(), "it allows no other loss")
	})
}

func TestAShardThatRanTwiceDoesNotStandInForAnother(t *testing.T) {
	rule(t, func(p *project) {
		run := p.run("main")
		run.ExpectedReports = 3
		add := func(report, line string) *flakewarden.Assessment {
			run.Reports, run.Results = []string{report}, listed(line)
			for i := range run.Results {
				run.Results[i].Report = report
			}
			return p.triage(run)
		}
		add("first", "setup a b")
		add("second", "setup c")
		assert.Contains(p, add("first again", "setup a b").Incomplete, "only 2 of the 3 expected reports came")
		assert.NotZero(p, add("a part of the first", "b").ExitCode())
		assert.Zero(p, add("third, with nothing to run", "").ExitCode())
	})
}

func TestATestThatPassedOnThisCommitIsNotLost(t *testing.T) {
	for name, tc := range map[string]struct {
		earlier   string
		untrusted bool
		green     bool
	}{
		"all passed":          {earlier: "a F b c", green: true},
		"one of them failed":  {earlier: "a F b c!"},
		"in a fork's reports": {earlier: "a F b c", untrusted: true},
	} {
		t.Run(name, func(t *testing.T) {
			lossRule(t, func(p *project) {
				for range 2 {
					p.on("main", listed("a F b c")...)
				}
				earlier := p.run("feature", listed(tc.earlier)...)
				earlier.Untrusted = tc.untrusted
				p.triage(earlier)
				run := p.run("feature", listed("a F!")...)
				run.Commit = earlier.Commit
				assert.Equal(p, tc.green, p.triage(run).Status == flakewarden.Green)
			})
		})
	}
}

func TestLostTestsAreNeitherAttemptsNorFlakes(t *testing.T) {
	lost := func(name string, disown func(*evidence.Result)) evidence.Result {
		return with(named(name, fail("the database did not start")), disown)
	}
	t.Run("to a set-up", func(t *testing.T) {
		p := newProject(t)
		p.steady(3)
		a := p.on("feature", lost("TestA", parse.Disown), lost("TestB", parse.Disown), lost("TestC", parse.Disown), lost("TestD", parse.Disown))
		assert.Equal(t, unexplained, finding(a))
		assert.NotContains(t, strings.Join(a.Verdicts[0].Reasons, " "), "attempts")
	})
	t.Run("to a crash", func(t *testing.T) {
		p := newProject(t)
		bystander := lost("TestIdle", func(r *evidence.Result) { parse.DisownBystander(r, "the process ended") })
		var a *flakewarden.Assessment
		for _, commit := range []string{"a", "b"} {
			a = p.onCommit(commit, fail("panic: test timed out after 2s"), bystander)
			p.onCommit(commit, pass(), named("TestIdle", pass()))
		}
		assert.Equal(t, 3, a.ExitCode(), "the culprit is a known flake")
		require.Len(t, render.Groups(a.Verdicts), 1)
		top, err := insight.Top(t.Context(), p.engine.Store(), insight.Options{})
		require.NoError(t, err)
		require.Len(t, top.Flakes, 1)
		assert.Equal(t, checkout, top.Flakes[0].Test)

		assert.Equal(t, 1, p.on("feature", fail(lateReply), pass(), bystander).ExitCode(), "an excused test hides no loss")
		assert.NotZero(t, p.on("other", bystander).ExitCode())
	})
}
