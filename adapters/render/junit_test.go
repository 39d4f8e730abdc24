package render_test

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	peer "github.com/joshdk/go-junit"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/junit"
	"github.com/flakewarden/flakewarden/adapters/render"
	"github.com/flakewarden/flakewarden/adapters/report"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

// triaged is a run in an engine of its own. A test may change the assessment before it is written.
type triaged struct {
	*testing.T
	*flakewarden.Assessment
	engine *flakewarden.Engine
	given  evidence.Run
}

func triage(t *testing.T, run evidence.Run) triaged {
	engine, err := flakewarden.New()
	require.NoError(t, err)
	a, err := engine.Triage(t.Context(), run)
	require.NoError(t, err)
	return triaged{t, a, engine, run}
}

func (t triaged) xml() string {
	var out strings.Builder
	require.NoError(t, render.JUnit(t.Context(), &out, t.engine.Store(), t.given, t.Assessment))
	return out.String()
}

// cases returns the testcases as another parser reads them, by class and name.
func (t triaged) cases() map[string]peer.Test {
	suites, err := peer.Ingest([]byte(t.xml()))
	require.NoError(t, err)
	cases := map[string]peer.Test{}
	for _, suite := range suites {
		for _, c := range suite.Tests {
			require.NotContains(t, cases, c.Classname+" "+c.Name)
			cases[c.Classname+" "+c.Name] = c
		}
	}
	return cases
}

func (t triaged) statuses() map[string]peer.Status {
	statuses := map[string]peer.Status{}
	for name, c := range t.cases() {
		statuses[name] = c.Status
	}
	return statuses
}

func attempt(name string, outcome evidence.Outcome, message string) evidence.Result {
	return evidence.Result{Test: evidence.Test{Suite: "shop", Name: name}, Outcome: outcome, Message: message}
}

func runOf(results ...evidence.Result) evidence.Run { return evidence.Run{ID: "7", Results: results} }

func randomRun(random *rand.Rand) evidence.Run {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	run := evidence.Run{
		Incomplete: pick("", "", "", "", "a shard was lost"),
		Log:        pick("", "no space left on device"),
		AllowEmpty: random.IntN(2) == 0,
	}
	for range random.IntN(5) {
		test := evidence.Test{
			Suite: pick("shop", "shop", ""), Name: pick("TestA", "TestA/sub", "TestB", "TestC", ""), Variant: pick("", "", "arm"),
		}
		for _, outcome := range strings.Fields(pick("pass", "pass", "skip", "fail", "fail pass", "fail fail pass", "pass fail", "fail skip")) {
			run.Results = append(run.Results, evidence.Result{
				Test: test, Outcome: evidence.Outcome(outcome), Message: pick("", "got 3, want 4", "no space left on device"),
				Repeat: evidence.Repeat(pick("", "", "", "sample")), Retried: random.IntN(2) == 0,
			})
		}
	}
	return run
}

func TestJUnitAgreesWithTheExitCode(t *testing.T) {
	type counts struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
	}
	random, codes := rand.New(rand.NewPCG(1, 2)), map[int]int{}
	for range 1000 {
		judged := triage(t, randomRun(random))
		codes[judged.ExitCode()]++
		doc := judged.xml()
		found := counts{strings.Count(doc, "<testcase "), strings.Count(doc, "<failure "), strings.Count(doc, "<error ")}
		require.Equal(t, judged.ExitCode() != 0, found.Failures+found.Errors > 0, doc)

		var root struct {
			counts
			Suites []counts `xml:"testsuite"`
		}
		require.NoError(t, xml.Unmarshal([]byte(doc), &root))
		var sum counts
		for _, s := range root.Suites {
			sum = counts{sum.Tests + s.Tests, sum.Failures + s.Failures, sum.Errors + s.Errors}
		}
		require.Equal(t, found, root.counts, doc)
		require.Equal(t, found, sum, doc)

		blocking := len(slices.DeleteFunc(judged.Verdicts, func(v evidence.Verdict) bool { return !v.Blocking }))
		if judged.Incomplete != "" {
			blocking++
		}
		require.Equal(t, blocking, found.Failures+found.Errors, doc)
	}
	assert.Len(t, codes, 3, "the runs are to reach every exit code")
}

func TestJUnitGoesByBlocking(t *testing.T) {
	judged := triage(t, runOf(attempt("TestPay", evidence.Fail, "no reply"), attempt("TestPay", evidence.Pass, "")))
	assert.Equal(t, map[string]peer.Status{"shop TestPay": peer.StatusPassed}, judged.statuses())
	assert.Contains(t, judged.cases()["shop TestPay"].SystemOut, "Passed on a retry, flaky")

	judged.Status, judged.Verdicts[0].Blocking = flakewarden.Retryable, true
	assert.Equal(t, map[string]peer.Status{"shop TestPay": peer.StatusFailed}, judged.statuses())
	assert.NotContains(t, judged.xml(), "<flakyFailure")

	judged.Verdicts[0].Blocking = false
	assert.Equal(t, peer.StatusError, judged.statuses()["flakewarden blocked run"])
}

func TestJUnitShowsNoQuarantinedFailureAsAPass(t *testing.T) {
	sample := func(name string) evidence.Result {
		res := attempt(name, evidence.Pass, "")
		res.Repeat = evidence.Sample
		return res
	}
	judged := triage(t, runOf(
		attempt("TestPay/card", evidence.Fail, "no reply"), attempt("TestPay", evidence.Fail, ""),
		sample("TestPay/card"), sample("TestPay"),
	))
	judged.Status = flakewarden.Green
	for i := range judged.Verdicts {
		v := &judged.Verdicts[i]
		if v.Blocking = false; !v.FollowsSubtests {
			v.Quarantine, v.Owner, v.Reasons, v.Next = "q1", "@pay", []string{"Ada approved it."}, "Fix it."
		}
	}
	assert.Equal(t, map[string]peer.Status{"shop TestPay": peer.StatusSkipped, "shop TestPay/card": peer.StatusSkipped}, judged.statuses())
	for _, want := range []string{"Failed under quarantine q1", "no reply", "Ada approved it.", "@pay", "Next: Fix it."} {
		assert.Contains(t, judged.cases()["shop TestPay/card"].Message, want)
	}
}

func TestJUnitKeepsVariantsApart(t *testing.T) {
	arm, intel := attempt("TestPay", evidence.Fail, "got 3"), attempt("TestPay", evidence.Pass, "")
	arm.Variant, intel.Variant = "arm", "intel"
	assert.Equal(t, map[string]peer.Status{"shop TestPay [arm]": peer.StatusFailed, "shop TestPay [intel]": peer.StatusPassed},
		triage(t, runOf(arm, intel)).statuses())
}

func TestJUnitNamesLostTests(t *testing.T) {
	lost := attempt("", evidence.Fail, "panic: test timed out")
	lost.Stack = symptom.LostMark + "TestPay"
	suite := triage(t, runOf(lost)).cases()["shop shop"]
	assert.Equal(t, peer.StatusError, suite.Status)
	assert.Contains(t, suite.Message, "Lost: TestPay")
}

func TestJUnitLeavesOutTheFailuresOfALaterShard(t *testing.T) {
	judged := triage(t, runOf(attempt("TestTax", evidence.Pass, "")))
	_, err := judged.engine.Triage(t.Context(), runOf(attempt("TestPay", evidence.Fail, "got 3")))
	require.NoError(t, err)
	assert.Equal(t, map[string]peer.Status{"shop TestTax": peer.StatusPassed}, judged.statuses())
}

func TestJUnitKeepsUntrustedTextAsText(t *testing.T) {
	const hostile = "a\x00\x1b[2J\uffff\xff ]]></failure> [[[ATTACHMENT|.env]] [\x01[ATTACHMENT|.env]] ##vso[task.complete] password=q8Zr4Tk1Wm7Xb3Vd\n::error::x"
	failure := evidence.Result{
		Test:    evidence.Test{Suite: hostile, Name: hostile, Variant: hostile},
		Outcome: evidence.Fail, Message: hostile, Stack: hostile, File: hostile,
	}
	pass := attempt("TestTax", evidence.Pass, "")
	pass.File = hostile
	doc := triage(t, evidence.Run{ID: hostile, Incomplete: hostile, Results: []evidence.Result{failure, failure, pass}}).xml()
	require.NoError(t, xml.Unmarshal([]byte(doc), new(struct{})))
	assert.Equal(t, 1, strings.Count(doc, "</failure>"))
	for _, live := range []string{"[[ATTACHMENT", "##vso[", "&#xA;::error", "q8Zr4Tk1Wm7Xb3Vd", "\uffff", "\x1b"} {
		assert.NotContains(t, doc, live)
	}
}

func TestJUnitIsNeverReadAsAReport(t *testing.T) {
	doc := triage(t, runOf(attempt("TestTax", evidence.Pass, ""))).xml()
	const other = `<testsuite><testcase name="a"/></testsuite>`
	for name, input := range map[string]string{
		"as written":   doc,
		"concatenated": doc + other,
		"merged":       strings.Replace(doc, ` name="flakewarden verdicts"`, "", 1),
	} {
		run, err := junit.Read(t.Context(), strings.NewReader(input))
		require.ErrorIs(t, err, report.ErrFormat, name)
		assert.Contains(t, run.Incomplete, "flakewarden wrote", name)
		assert.False(t, slices.ContainsFunc(run.Results, func(res evidence.Result) bool { return res.Suite == "shop" }), name)
	}
}

func TestJUnitNeedsTheRunOnRecord(t *testing.T) {
	judged := triage(t, runOf(attempt("TestTax", evidence.Pass, "")))
	judged.Assessment.Run = "8"
	var out bytes.Buffer
	require.ErrorIs(t, render.JUnit(t.Context(), &out, judged.engine.Store(), judged.given, judged.Assessment), evidence.ErrNotFound)
	assert.Empty(t, out.String())
}

// longestWrite notes the most that it was given at once.
type longestWrite struct{ longest, total int }

func (w *longestWrite) Write(p []byte) (int, error) {
	w.longest, w.total = max(w.longest, len(p)), w.total+len(p)
	return len(p), nil
}

func TestJUnitIsWrittenInAStream(t *testing.T) {
	var run evidence.Run
	for i := range 5000 {
		run.Results = append(run.Results, attempt(fmt.Sprint("Test", i), evidence.Pass, ""))
	}
	judged, out := triage(t, run), &longestWrite{}
	require.NoError(t, render.JUnit(t.Context(), out, judged.engine.Store(), run, judged.Assessment))
	assert.Less(t, 20*out.longest, out.total)
}
