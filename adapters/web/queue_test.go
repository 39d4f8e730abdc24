package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/route"
)

const (
	refused  = "dial tcp: the payment sandbox refused the connection"
	outOfInk = "PrinterError: the receipt printer is out of ink"
	noIndex  = "IndexError: the search index was not built yet"
)

func TestTheQueueIsGroupedAndOrderedAsTheCommandsIs(t *testing.T) {
	s := newSite(t)
	s.flake(outOfInk, "TestReceipt")
	for range 3 {
		s.flake(refused, "TestPay", "TestRefund")
	}
	backlog, err := insight.Pending(t.Context(), s.Store(), insight.Options{Now: s.now})
	require.NoError(t, err)

	assert.Equal(t, []any{"TestPay", "TestRefund", "TestReceipt"}, s.api("proposals", "items.name"))
	assert.Equal(t, []any{3.0, 3.0, 1.0}, s.api("proposals", "items.figures.flakes"))
	page := textOf(s.page("proposals"))
	assert.Contains(t, page, fmt.Sprintf("2 quarantines with one cause Impact %.2f", backlog[0].Impact.Score))
	assert.Contains(t, page, "flaked in 3 of 3 runs, blocked 0 builds, last seen 2026-03-02")
	assert.Contains(t, page, "Rate 100%")
	assert.Contains(t, textOf(s.page("proposals?per_page=1")), "TestRefund", "a group is not split")
	assert.Contains(t, textOf(s.page("proposals?q=refund")), "1 of 2 quarantines with one cause")
	assert.NotContains(t, s.page("proposals?q=refund", bearer(secret)), backlog[0].Members[0].Digest, "what is not shown cannot be ticked")
}

func TestEveryStateHasItsTab(t *testing.T) {
	s := newSite(t)
	s.decide(s.flake(refused, "TestPay")[0], route.Rejected)
	s.flake(outOfInk, "TestReceipt")
	s.wait(31 * 24 * time.Hour)
	assert.Contains(t, textOf(s.page("proposals")), "pending 0 approved 0 rejected 1 applied 0 expired 1 withdrawn 0 tripped 0 released 0 all 2")
	assert.Contains(t, s.page(linkTo(t, s.page("proposals"), "<span>expired")), "TestReceipt")
}

func TestManyAreDecidedAtOnceOrNone(t *testing.T) {
	s := newSite(t)
	all := append(s.flake(refused, "TestPay", "TestRefund"), s.flake(outOfInk, "TestReceipt")...)
	s.decide(all[2], route.Rejected)

	w := s.post("decide", picks("approved", all...))
	assert.Equal(t, http.StatusConflict, w.Code)
	assert.Contains(t, textOf(w.Body.String()), "TestReceipt shop/cart The quarantine was rejected by b@example.com")
	assert.NotContains(t, w.Body.String(), "TestPay")
	changed := all[1]
	changed.Digest = all[0].Digest
	assert.Equal(t, http.StatusConflict, s.post("decide", picks("approved", all[0], changed)).Code)
	assert.Equal(t, http.StatusBadRequest, s.post("decide", picks("approved")).Code)
	assert.Len(t, s.api("proposals", "items"), 2)

	form := picks("approved", all[0], all[1], all[0])
	form.Set("back", "./proposals?page=2&q=cart#results")
	for range 2 {
		assert.Equal(t, "./proposals?count=2&done=approved&page=2&q=cart#results", s.submit("decide", form))
	}
	assert.Equal(t, []any{"reviewer", "reviewer"}, s.api("audit?q=approved", "items.by"))
	assert.Contains(t, s.page("proposals?count=2&done=approved"), "You approved 2 proposals.")
}

func TestTheNextProposalKeepsTheSearchAndThePage(t *testing.T) {
	s := newSite(t)
	s.flake(noIndex, "TestLateThird")
	s.flake("QuotaError: the mail server has had enough", "TestOther")
	s.flake(outOfInk, "TestLateSecond")
	s.flake(refused, "TestLateFirst")
	const list = "./proposals?page=2&per_page=1&q=testlate"
	second := linkTo(t, s.page(list), "Open")
	assert.Contains(t, s.page(linkTo(t, s.page(second), "Skip to the next")), "<title>quarantine of TestLateThird")

	decided := s.page(s.submit("decide", s.form(second, "decide", "state", "approved")))
	assert.Contains(t, textOf(decided), "It was approved by reviewer")
	third := s.page(linkTo(t, decided, "Next: TestLateThird"))
	assert.Equal(t, list+"#results", linkTo(t, third, "Back to the list"))
}

func TestAProposalShowsTodaysFigures(t *testing.T) {
	s := newSite(t)
	p := s.flakes()
	for range 56 {
		s.triage(s.next("main", ""))
	}
	assert.Contains(t, textOf(s.page("proposal?id="+p.ID)), "flaked in 2 of 96 runs, blocked 0 builds, last seen 2026-03-03. Rate 2.1%")
	assert.Equal(t, []any{96.0}, s.api("proposal?id="+p.ID, "figures.runs"))
}

func TestAProposalSaysWhoBroughtItToItsState(t *testing.T) {
	s := newSite(t)
	p := s.decide(s.flake(refused, "TestPay")[0], route.Approved)
	_, err := s.Queue().Withdraw(t.Context(), p, "c@example.com", "it is a real race")
	require.NoError(t, err)
	page := textOf(s.page("proposal?id=" + p.ID))
	assert.Contains(t, page, "It was withdrawn by c@example.com on 2 Mar 2026: it is a real race")
	assert.NotContains(t, page, "It was approved")

	lapsed := s.decide(s.flake(outOfInk, "TestReceipt")[0], route.Approved)
	s.wait(91 * 24 * time.Hour)
	assert.Contains(t, textOf(s.page("proposal?id="+lapsed.ID)), "It expired on 31 May 2026: its time ran out")
}

func TestReopeningAndWithdrawingBindToWhatWasShown(t *testing.T) {
	s := newSite(t)
	p := s.decide(s.proposeRepair(""), route.Approved)
	path := "proposal?id=" + p.ID
	withdrawal := s.form(path, "withdraw", "why", "it hides the race")
	s.submit("withdraw", withdrawal)
	s.submit("withdraw", withdrawal)
	reopening := s.form(path, "reopen")
	s.submit("reopen", reopening)
	s.submit("reopen", reopening)
	assert.Equal(t, []any{"pending", "approved", "withdrawn", "pending"}, s.api(path, "trail.state"))

	assert.Equal(t, http.StatusConflict, s.post("withdraw", withdrawal).Code)
	s.decide(s.stored(p), route.Rejected)
	assert.Contains(t, textOf(s.post("reopen", reopening).Body.String()), "The repair was rejected by b@example.com")
	assert.Equal(t, route.Rejected, s.stored(p).State)
}

func TestAFormOutlivesTheSignIn(t *testing.T) {
	s := newSite(t)
	p := s.flake(refused, "TestPay")[0]
	afterSignIn := func(form url.Values) string {
		w := s.do(http.MethodPost, "decide", form)
		require.Equal(t, http.StatusUnauthorized, w.Code)
		require.Contains(t, w.Body.String(), "nothing was done yet")
		login := formTo(t, w.Body.String(), "login")
		login.Set("token", secret)
		return s.page(s.submit("login", login), bearer(secret))
	}
	page := afterSignIn(s.form("proposal?id="+p.ID, "decide", "state", "approved", "why", "known & <b>old</b>"))
	assert.Contains(t, page, ">known &amp; &lt;b&gt;old&lt;/b&gt;</textarea>")
	assert.NotContains(t, formTo(t, page, "decide").Get("back"), "known")

	form := picks("approved", p)
	form.Set("why", "see password=hunter22")
	page = afterSignIn(form)
	assert.Contains(t, page, `TestPay" checked>`)
	assert.Contains(t, page, `name="why" value="see password=`)
	assert.NotContains(t, page, "hunter22")
	assert.Equal(t, route.Pending, s.stored(p).State)
}

func TestAFormLeadsBackOnlyToTheDashboard(t *testing.T) {
	s := newSite(t)
	p := s.flake(refused, "TestPay")[0]
	for _, back := range []string{"https://example.com/", "//example.com", "../admin", "javascript:1", "decide"} {
		form := approval(p)
		form.Set("back", back)
		assert.Equal(t, "./proposal?id="+p.ID, s.submit("decide", form), back)
		assert.Equal(t, "./proposals#results", linkTo(t, s.page("proposal?id="+p.ID+"&list="+url.QueryEscape(back)), "Back to the list"))
	}
}

func TestAChangeIsDownloadedExactly(t *testing.T) {
	s := newSite(t)
	repair := s.proposeRepair("")
	download := linkTo(t, s.page("proposal?id="+repair.ID), "Download the patch")
	w := s.get(download)
	assert.Equal(t, repair.Change.Diff, w.Body.String())
	assert.Equal(t, "attachment; filename="+repair.ID+".patch", w.Header().Get("Content-Disposition"))

	baseline := s.propose("", route.KindBaseline, route.Change{Path: `shots/a";b é.html`, Content: []byte(markup)})
	w = s.get("patch?id=" + baseline.ID)
	assert.Equal(t, markup, w.Body.String())
	assert.Equal(t, "application/octet-stream", w.Header().Get("Content-Type"))
	assert.Equal(t, "attachment; filename*=utf-8''a%22%3Bb%20%C3%A9.html", w.Header().Get("Content-Disposition"))

	other := *repair.Change
	other.Diff = strings.Replace(other.Diff, "+new", "+newer", 1)
	s.propose("", route.KindRepair, other)
	assert.Equal(t, http.StatusConflict, s.get(download).Code)
	assert.Equal(t, http.StatusNotFound, s.get("patch?id="+s.flake(refused, "TestPay")[0].ID).Code)
}
