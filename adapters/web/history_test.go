package web_test

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/route"
)

func cartTest(name string) evidence.Test { return evidence.Test{Suite: "shop/cart", Name: name} }

func TestASearchCoversEveryMessageAndEveryTestOfAGroup(t *testing.T) {
	s := newSite(t)
	s.flake(outOfInk, "TestRefund")
	s.flake(refused, "TestPay", "TestRefund")
	s.flake(refused, "TestPay", "TestRefund")
	s.flake(noIndex, "TestPay")
	s.flake(refused, "TestPay")
	s.triage(s.next("main", knownFlake, "CacheError: it is cold", ""))

	assert.Equal(t, []any{"TestRefund"}, s.api("tests?q=out+of+ink", "items.name"))
	assert.Contains(t, s.page("tests?q=out+of+ink"), outOfInk)
	assert.Empty(t, s.api("tests?q=printer+sandbox", "items"), "the words must be of one message")
	for _, q := range []string{"testrefund", "printer", "IndexError"} {
		assert.Equal(t, []any{"TestPay"}, s.api("overview?q="+q, "flakes.items.name"), q)
	}
	assert.Regexp(t, `(?s)<details open><summary>1 more test.*>TestRefund</a>`, s.page("overview?q=testrefund"))
	assert.Equal(t, []any{flakyTest.Name}, s.api("run?id=6&q=CacheError", "failures.items.name"))
	assert.Equal(t, []any{flakyTest.Name}, s.api("tests?q=CacheError", "items.name"))

	s.flake("ConnectionError: "+strings.Repeat("wrapped ", 50)+"host unreachable", "TestMail")
	assert.Contains(t, s.page("tests?q=Host+unreachable"), ">…apped wrapped wrapped wrapped host unreachable<")
}

func TestLateShardsAndBackDatedRunsShowAtOnce(t *testing.T) {
	s := newSite(t)
	old, x, y := s.next("main", ""), s.next("main"), s.next("main", "")
	s.triage(x)
	s.triage(y)
	assert.Equal(t, []any{"green", "green"}, s.api("runs", "items.status"))
	x.Results = []evidence.Result{{Test: flakyTest, Outcome: evidence.Fail, Message: knownFlake}}
	s.triage(x)
	assert.Equal(t, []any{"green", "red"}, s.api("runs", "items.status"))
	s.triage(old)
	assert.Equal(t, []any{y.ID, x.ID, old.ID}, s.api("runs", "items.id"))
	assert.Equal(t, []any{3.0}, s.api("overview", "builds"))
}

func TestARenameShowsEverywhere(t *testing.T) {
	s := newSite(t)
	p := s.flake(refused, "TestPay")[0]
	s.page("tests")
	require.NoError(t, s.Rename(t.Context(), "", p.Test, cartTest("TestCharge")))

	for _, path := range []string{"tests", "tests?q=TestPay", "tests?q=TestCharge"} {
		assert.Equal(t, []any{"TestCharge"}, s.api(path, "items.name"), path)
	}
	assert.Equal(t, []any{"TestCharge"}, s.api("overview", "flakes.items.name"))
	assert.Equal(t, []any{p.ID}, s.api(testPath(cartTest("TestCharge")), "proposals.id"))
	assert.Contains(t, textOf(s.page("run?id=1&q=TestCharge")), "TestCharge shop/cart · ran as shop/cart TestPay")
	assert.Contains(t, s.page(testPath(p.Test)), "TestCharge")

	s.submit("correct", s.form(testPath(cartTest("TestCharge")), "correct", "label", "environment"))
	assert.Equal(t, []any{"environment"}, s.api("run?id=1", "failures.items.correction.label"))
}

func TestACorrectionShowsOnTheRunTheTestAndTheTrail(t *testing.T) {
	s := newSite(t)
	run := s.next("main", knownFlake, "")
	run.Project = "web shop"
	s.triage(run)
	const project = "&project=web+shop"
	stale := s.form("run?id=1"+project, "correct", "label", "environment")
	require.NoError(t, s.Confirm(t.Context(), flakewarden.Feedback{
		Project: run.Project, Run: run.ID, Test: flakyTest, Label: evidence.RealDefect, By: "b@example.com", Note: "a lost update",
	}))

	const word = "b@example.com labelled this “real defect” on 2 Mar 2026: a lost update"
	assert.Contains(t, textOf(s.page(testPath(flakyTest)+project)), word)
	assert.Contains(t, textOf(s.page(linkTo(t, s.page("audit"), "verdict<"))), word)
	assert.Contains(t, textOf(s.page("audit?q=lost+update"+project)), "verdict real defect b@example.com")
	assert.Empty(t, s.api("audit?project=web", "items"))
	assert.Equal(t, []any{0.0}, s.api("overview", "flaked"))

	w := s.post("correct", stale)
	assert.Equal(t, http.StatusConflict, w.Code)
	assert.Contains(t, textOf(w.Body.String()), "The failure was labelled “real defect” by b@example.com")
	assert.Contains(t, s.page(linkTo(t, w.Body.String(), "Back to where"), bearer(secret)), `value="environment" required checked`)

	form := s.form("run?id=1"+project, "correct", "label", "environment")
	s.submit("correct", form)
	s.submit("correct", form)
	assert.Equal(t, []any{"environment", "real_defect"}, s.api("audit?q=verdict", "items.label"))
	form.Set("label", "fine")
	assert.Equal(t, http.StatusBadRequest, s.post("correct", form).Code)
}

func TestTheWindowHoldsForLinksAndTheRanking(t *testing.T) {
	s := newSite(t)
	lose := func(project string) {
		for _, messages := range [][]string{{knownFlake, ""}, {knownFlake}, {""}} {
			run := s.next("main", messages...)
			run.Project = project
			require.NoError(t, s.Record(t.Context(), run))
		}
	}
	lose("shop")
	lose("bank")
	s.wait(40 * day)
	lose("shop")

	page := s.page("?days=30")
	lost := linkTo(t, page, "<span>Builds lost")
	assert.Contains(t, textOf(page), "Builds lost to flakes 1 33% of 3 builds")
	assert.Equal(t, []any{"8"}, s.api(strings.TrimPrefix(lost, "./"), "items.id"))
	assert.Equal(t, []any{3.0}, s.api("runs?only=lost", "total"))
	assert.Equal(t, []any{2.0}, s.api("overview?days=30", "flakes.items.builds"))
	assert.Equal(t, "30", formTo(t, page, `\./`).Get("days"), "choosing a project keeps it")
	assert.Equal(t, "./?days=30", linkTo(t, s.page("?days=30&project=shop"), "show all"))
}

func TestTheOverviewShowsTheGainAndTheImpactOfTop(t *testing.T) {
	s := newSite(t)
	s.flake(refused, "TestPay")
	s.decide(s.flake(refused, "TestPay")[0], route.Approved)
	excused := s.next("topic")
	excused.Results = append(excused.Results, evidence.Result{Test: cartTest("TestPay"), Outcome: evidence.Fail, Message: refused, Seconds: 60})
	require.Equal(t, flakewarden.Green, s.triage(excused).Status)

	page := s.page("")
	assert.Contains(t, textOf(page), "CI time lost 4 min in 3 builds hit Saved by retries 2 67% of builds Saved by quarantines 1 33% of builds")
	assert.Contains(t, textOf(s.page(linkTo(t, page, "<span>Saved by quarantines"))), "3 green saved by a quarantine")
	top, err := insight.Top(t.Context(), s.Store(), insight.Options{Now: s.now})
	require.NoError(t, err)
	assert.Contains(t, textOf(page), fmt.Sprintf("Flakes since 2 Mar 2026 2 Mar 2026: recovered 2 Mar 2026: recovered 2 Mar 2026: fail %.2f 100%% of all", top.Flakes[0].Score))
}

func TestAnImportedFailureHasItsOwnMessageAndItsBadge(t *testing.T) {
	s := newSite(t)
	for _, message := range []string{"LockTimeout: waited 104ms", "LockTimeout: waited 377ms"} {
		require.NoError(t, s.Record(t.Context(), s.next("main", message, "")))
	}
	page := s.page(testPath(flakyTest))
	assert.Regexp(t, `Run 2 flaky by history .*waited 377ms.* Run 1 flaky by history .*waited 104ms`, textOf(page))
	assert.Regexp(t, `flaky by history not triaged .*waited 104ms`, textOf(s.page(linkTo(t, page, "Run 1<"))))
}

func TestATestsChartShowsItsRate(t *testing.T) {
	s := newSite(t)
	for i := range 800 {
		message := ""
		if i%10 < 3 {
			message = knownFlake
		}
		_, err := s.Store().Record(t.Context(), s.next("main", message))
		require.NoError(t, err)
	}
	page := s.page(testPath(flakyTest))
	assert.Contains(t, textOf(page), "40% 20% 0%")
	assert.Len(t, regexp.MustCompile(`<rect class="fail" [^>]* height="75.000%"`).FindAllString(page, -1), 40, "30% is three quarters of the axis")
}

func TestAnOnlySkippedTestHasAPage(t *testing.T) {
	s := newSite(t)
	run := s.next("main")
	run.Results = append(run.Results, evidence.Result{Test: cartTest("TestLater"), Outcome: evidence.Skip})
	s.triage(run)
	assert.Contains(t, s.page(linkTo(t, s.page("tests?q=later"), "TestLater")), "It has not run")
	assert.Equal(t, http.StatusNotFound, s.get(testPath(cartTest("TestUnknown"))).Code)
}

func TestADiagnosisShowsOnTheOverviewAndTheTest(t *testing.T) {
	s := newSite(t)
	s.triage(s.next("main", knownFlake, ""))
	require.NoError(t, history.UpdateFindings(t.Context(), s.Store(), "", flakyTest, s.now(), func(f *history.Findings) {
		f.Diagnosis = &evidence.Diagnosis{Reproduced: true, Cause: evidence.Polluter, Culprits: []string{"TestEmpty"}, Command: "go test -shuffle=7 \u202e" + markup, Rate: 1}
		f.Origin = &evidence.Origin{Commit: "5d41402abc4b2a76", Subject: "Cache the cart", Confidence: 0.97}
	}))
	for _, path := range []string{"", testPath(flakyTest)} {
		for _, want := range []string{"polluter", "TestEmpty", `go test -shuffle=7 \u202e` + markup, "5d41402"} {
			assert.Contains(t, textOf(s.page(path)), want, path)
		}
	}
}

func TestCitationsLeadToTheirEvidence(t *testing.T) {
	s := newSite(t)
	s.triage(s.next("main", ""))
	s.triage(s.next("main", knownFlake))
	s.submit("correct", s.form("run?id=2", "correct", "label", "environment"))
	s.triage(s.next("main", ""))
	s.triage(s.next("topic", knownFlake))
	assert.Equal(t, "run?id=2#results", linkTo(t, s.page("run?id=4"), "precedent-1"))
	assert.Contains(t, s.page(linkTo(t, s.page("run?id=2"), "history<")), "<h2>Signatures")

	full := s.next("other", "OSError: no space left on device")
	full.Log = "write /tmp/x: no space left on device"
	s.triage(full)
	assert.Equal(t, "run?id=5#log", linkTo(t, s.page(testPath(flakyTest)), "testimony"))
	assert.Contains(t, s.page("run?id=5"), `id="log"`)
}

func TestASourcePlaceLeadsToTheScanOrToTheCodesHost(t *testing.T) {
	var file string
	owner := func(context.Context, *evidence.Case) evidence.Ownership {
		return evidence.Ownership{Owner: "@shop/cart-team", File: file, Line: 100}
	}
	s := newSiteWith(t, []flakewarden.Option{flakewarden.WithOwners(owner)}, withScan)
	for _, c := range []struct {
		file, url string
		untrusted bool
		want      string
	}{
		{file: sourceFile, want: sourcePath(sourceFile) + "#L100"},
		{file: "a#b.go", url: "https://git.example.com/shop/cart/actions/runs/7", want: "https://git.example.com/shop/cart/blob/commit-2/a%23b.go#L100"},
		{file: "a.go", url: "https://git.example.com/shop/cart/-/jobs/7", want: "https://git.example.com/shop/cart/-/blob/commit-3/a.go#L100"},
		{file: "a.go", url: "https://git.example.com/shop/cart/actions/runs/7", untrusted: true},
		{file: "secrets.txt"},
	} {
		run := s.next("main", knownFlake)
		file, run.URL, run.Untrusted = c.file, c.url, c.untrusted
		s.triage(run)
		page := s.page("run?id=" + run.ID)
		assert.Contains(t, textOf(page), c.file+":100 · owned by @shop/cart-team")
		if c.want == "" {
			assert.NotContains(t, page, "#L100")
		} else {
			assert.Equal(t, c.want, linkTo(t, page, strings.NewReplacer("<", "&lt;", ">", "&gt;").Replace(c.file)))
		}
	}
	assert.Equal(t, http.StatusNotFound, s.get(sourcePath("secrets.txt")).Code)
}
