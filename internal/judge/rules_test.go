package judge

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
)

// ruleTest is a situation that one rule decides.
type ruleTest struct {
	situation
	// with and without are the outcomes under all rules, and under all but this one.
	with, without string
	// reason is a part of what the verdict says with it.
	reason string
}

const (
	guardedDefect  = "real_defect by guard, blocks, red"
	unprovedFlake  = "flaky by scorer, blocks, retryable"
	excusedFlake   = "flaky by scorer, excused, green"
	classifiedReal = "real_defect by classifier, blocks, red"
)

var (
	flaky       = says(evidence.Flaky)
	realDefect  = says(evidence.RealDefect)
	outright    = evidence.Run{Results: results(fail(lockHeld))}
	retried     = evidence.Run{Results: results(fail(lockHeld), pass)}
	failedTwice = runs("topic", fail(lockHeld), fail(lockHeld))
)

func changed(r evidence.Result, change func(*evidence.Result)) evidence.Result {
	change(&r)
	return r
}

func withExperiment(run evidence.Run, e evidence.Experiment) evidence.Run {
	e.Test = total
	run.Experiments = []evidence.Experiment{e}
	return run
}

// withOthers adds failures of that many other tests.
func withOthers(run evidence.Run, n int) evidence.Run {
	for i := range n {
		run.Results = append(slices.Clip(run.Results), changed(fail(wrongTotal), func(r *evidence.Result) { r.Name = fmt.Sprint("TestZ", i) }))
	}
	return run
}

func provedOnMain() evidence.Observation {
	o := runs("main", fail(lockHeld))[0]
	o.Run.ID, o.Run.Commit, o.Attempts = "proved", "proved", append(o.Attempts, pass.Attempt())
	return o
}

var ruleTests = map[string]ruleTest{
	"never-quarantine": {
		situation{run: outright, quarantines: quarantineOf(lockHeld), scorer: flaky, never: true},
		unprovedFlake, excusedFlake, "never_quarantine names",
	},
	"same-failure": {
		situation{run: outright, quarantines: quarantineOf(wrongTotal), scorer: flaky},
		unprovedFlake, excusedFlake, "is not this failure's",
	},
	"needs-history": {
		situation{run: outright, quarantines: quarantineOf(lockHeld), scorer: flaky, forgotten: true},
		unprovedFlake, excusedFlake, "the history has no earlier run",
	},
	"among-many": {
		situation{run: withOthers(outright, 6), quarantines: quarantineOf(lockHeld), scorer: flaky},
		unprovedFlake, "flaky by scorer, excused, retryable", "6 other failures of this run have no quarantine",
	},
	"unexpired": {
		situation{
			run:         evidence.Run{Results: outright.Results, Time: now.AddDate(0, 0, 2)},
			quarantines: quarantineOf(lockHeld), scorer: flaky,
		},
		unprovedFlake, excusedFlake, "expired on 2026-03-11",
	},
	"not-steady": {
		situation{run: outright, history: failedTwice, quarantines: quarantineOf(lockHeld), scorer: flaky},
		guardedDefect, excusedFlake, "the last 2 runs all failed on topic",
	},
	"data-race": {
		situation{run: evidence.Run{Results: results(fail(lockHeld), fail("WARNING: DATA RACE"), pass)}, scorer: flaky},
		guardedDefect, excusedFlake, "A race detector reported",
	},
	"lost-element": {
		situation{
			run: evidence.Run{Results: results(changed(fail(lockHeld), func(r *evidence.Result) {
				r.Element = &evidence.Element{Selector: "#pay", Fate: evidence.Removed}
			}))},
			quarantines: quarantineOf(lockHeld), scorer: flaky,
		},
		guardedDefect, excusedFlake, `"#pay" selected at the last pass is gone`,
	},
	"failed-stress": {
		situation{
			run: withExperiment(retried, evidence.Experiment{
				Kind: evidence.Stress, Diagnosis: &evidence.Diagnosis{Reasons: []string{"It failed 4 of 4 runs alone."}},
			}),
			scorer: flaky,
		},
		guardedDefect, excusedFlake, "under stress. It failed 4 of 4 runs alone.",
	},
	"rate-rose": {
		situation{
			run: withExperiment(retried, evidence.Experiment{
				Kind: evidence.RateAtBase, Base: "b",
				Here: evidence.Tally{Runs: 16, Failures: 8}, AtBase: evidence.Tally{Runs: 16},
			}),
			scorer: flaky,
		},
		guardedDefect, excusedFlake, "failed 8 of 16 runs here, and 0 of 16 at b",
	},
	"old-order": {
		situation{
			run: withExperiment(outright, evidence.Experiment{
				Kind: evidence.OrderAtBase, Base: "b", AtBase: evidence.Tally{Runs: 1, Failures: 1},
			}),
			scorer: realDefect,
		},
		"flaky by guard, blocks, retryable", "real_defect by scorer, blocks, red", "in the same way at b",
	},
	"new-intermittent": {
		situation{
			run:     evidence.Run{Results: results(fail(nilMap), pass), ChangedFiles: []string{"cart/add.go"}},
			history: runs("main", slices.Repeat(results(pass), 10)...), scorer: flaky,
		},
		guardedDefect, excusedFlake, "new after 10 steady runs",
	},
	"unknown-change": {
		situation{
			run:     evidence.Run{Results: results(changed(fail(wrongTotal), func(r *evidence.Result) { r.Stack = inCart }), pass)},
			history: runs("main", pass), scorer: flaky,
		},
		guardedDefect, excusedFlake, "The changed files are unknown",
	},
	"does-not-build": {
		situation{
			run: evidence.Run{Results: results(changed(fail("cart/add.go:9:2: undefined: price"), func(r *evidence.Result) {
				r.Name = ""
			}))},
			scorer: flaky,
		},
		guardedDefect, unprovedFlake, "does not compile",
	},
	"passed-alone": {
		situation{
			run: evidence.Run{Results: results(fail(lockHeld), changed(pass, func(r *evidence.Result) {
				r.Stage = evidence.StageElsewhere
			}))},
			quarantines: quarantineOf(lockHeld), scorer: flaky,
		},
		guardedDefect, excusedFlake, "passed only alone",
	},
	"confirmed-defect": {
		situation{
			run: outright, quarantines: quarantineOf(lockHeld),
			confirmed: confirmed(lockHeld, evidence.RealDefect), scorer: flaky,
		},
		guardedDefect, excusedFlake, "reviewer confirmed",
	},
	"scorer-failed": {
		situation{run: retried, scorer: Opinion{Fault: "The scorer failed (panic: bug)"}, classifier: flaky},
		guardedDefect, "flaky by classifier, excused, green", "The scorer failed (panic: bug).",
	},
	"turned-steady": {
		situation{
			run: outright, history: slices.Concat(runs("main", fail(lockHeld), pass), failedTwice),
			quarantines: quarantineOf(lockHeld), scorer: flaky,
		},
		guardedDefect, unprovedFlake, "has turned steady",
	},
	"quarantined": {
		situation{run: outright, quarantines: quarantineOf(lockHeld), classifier: realDefect},
		"flaky by guard, excused, green", classifiedReal, "A person approved this very failure",
	},
	"regression-hint": {
		situation{run: outright, history: runs("main", pass), scorer: flaky, classifier: realDefect},
		classifiedReal, unprovedFlake, "It looks so.",
	},
	"disputed": {
		situation{
			run: outright, confirmed: confirmed(lockHeld, evidence.Environment),
			scorer: flaky, classifier: says(evidence.Environment),
		},
		"environment by classifier, blocks, retryable", unprovedFlake, "It looks so.",
	},
	"clear-case": {
		situation{run: outright, scorer: flaky, classifier: realDefect},
		unprovedFlake, classifiedReal, "It looks so.",
	},
	"open-case": {
		situation{run: outright, classifier: flaky},
		"flaky by classifier, blocks, retryable", guardedDefect, "It looks so.",
	},
	"self-excuse": {
		situation{run: outright, history: runs("topic", fail(lockHeld), pass), scorer: flaky},
		guardedDefect, unprovedFlake, "a change cannot excuse itself",
	},
	"defect-blocks": {
		situation{run: retried, scorer: realDefect},
		"real_defect by scorer, blocks, red", "real_defect by scorer, excused, green", "It looks so.",
	},
	"crash-lost-tests": {
		situation{run: evidence.Run{Results: results(fail(nilMap), pass), Incomplete: "a panic"}, scorer: flaky},
		unprovedFlake, "flaky by scorer, excused, red", "tests were lost with it",
	},
	"failure-lost-tests": {
		situation{run: outright, lost: 2, quarantines: quarantineOf(lockHeld), scorer: flaky},
		unprovedFlake, excusedFlake, "2 tests that ran with it before did not run after it",
	},
	"narrowed-needs-history": {
		situation{
			run: evidence.Run{Results: results(fail(lockHeld), changed(pass, func(r *evidence.Result) {
				r.Repeat = evidence.Narrowed
			}))},
			scorer: flaky,
		},
		unprovedFlake, excusedFlake, "For proof, run the whole command again",
	},
	"stopped-early": {
		situation{
			run:         evidence.Run{Results: outright.Results, Log: "!!!!!!!! stopping after 1 failures !!!!!!!!\n"},
			quarantines: quarantineOf(lockHeld), scorer: flaky,
		},
		unprovedFlake, excusedFlake, "line 1 of the log",
	},
	"needs-whole-run": {
		situation{
			run:         evidence.Run{Results: outright.Results, Incomplete: "cut off"},
			quarantines: quarantineOf(lockHeld), scorer: flaky,
		},
		"flaky by scorer, blocks, red", "flaky by scorer, excused, red", "cannot excuse it in this run",
	},
	"needs-proof": {
		situation{run: outright, scorer: flaky},
		unprovedFlake, excusedFlake, "until it passes on a plain retry",
	},
	"supplied-facts": {
		situation{
			run:      evidence.Run{Results: results(fail(lockHeld), changed(pass, func(r *evidence.Result) { r.Repeat = evidence.Narrowed }))},
			history:  slices.Concat(runs("main", pass), evidence.History{provedOnMain()}),
			supplied: []evidence.Fact{{ID: "incident-7", Text: "The lock server was down."}},
			classifier: Opinion{Judgement: evidence.Judgement{
				Label: evidence.Environment, Reasons: []string{"It fits."}, Citations: []string{"incident-7"},
			}},
		},
		"environment by classifier, blocks, retryable", "environment by classifier, excused, green", "The lock server was down.",
	},
	"fail-on-flake": {
		situation{run: retried, scorer: flaky, failOnFlakes: true},
		"flaky by scorer, blocks, red", excusedFlake, "fails on any flake",
	},
	"incomplete-run": {
		situation{run: evidence.Run{Results: retried.Results, ExpectedReports: 2}, scorer: flaky},
		"flaky by scorer, excused, red", excusedFlake, "It looks so.",
	},
}

// A rule that is added without a row in ruleTests fails here.
func TestEachRuleDecidesItsSituation(t *testing.T) {
	require.Equal(t, len(Rules()), len(ruleTests), "a row names no rule, or two rules have one name")
	for _, rule := range Rules() {
		t.Run(rule.name, func(t *testing.T) {
			tc, found := ruleTests[rule.name]
			require.True(t, found, "the rule has no test")
			require.NotEqual(t, tc.with, tc.without, "the situation does not need the rule")

			got, reasons := tc.outcome(Rules())
			assert.Equal(t, tc.with, got)
			assert.Contains(t, strings.Join(reasons, " "), tc.reason)

			rest, _ := Rules().Without(rule.name)
			got, _ = tc.outcome(rest)
			assert.Equal(t, tc.without, got, "without the rule")
		})
	}
}

func TestTheManualListsTheRulesInOrder(t *testing.T) {
	page, err := os.ReadFile("../../docs/architecture.md")
	require.NoError(t, err)
	tables, _, _ := strings.Cut(string(page), "## Packages")
	var listed, names []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\|").FindAllStringSubmatch(tables, -1) {
		listed = append(listed, row[1])
	}
	for _, rule := range Rules() {
		names = append(names, rule.name)
	}
	assert.Equal(t, names, listed)
}
