package web_test

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/postgres"
	"github.com/flakewarden/flakewarden/adapters/sqlite"
	"github.com/flakewarden/flakewarden/internal/testutil/pgtest"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
	"github.com/flakewarden/flakewarden/route"
)

// TestInChromium shares one browser, which is slow to start.
func TestInChromium(t *testing.T) {
	testenv.SkipIfShort(t)
	chromium := newBrowser(t)
	run := func(name string, test func(*testing.T, browser)) {
		t.Run(name, func(t *testing.T) {
			b := browser{t, chromium.ctx}
			b.resize(1200, 900)
			test(t, b)
		})
	}
	run("actions on SQLite", func(t *testing.T, b browser) {
		store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "history.db"))
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, store.Close()) })
		takeEveryAction(t, b, store)
	})
	run("actions on PostgreSQL", func(t *testing.T, b browser) {
		store, err := postgres.Open(t.Context(), pgtest.Address(t))
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, store.Close()) })
		takeEveryAction(t, b, store)
	})
	run("signing in", signInAndOut)
	run("a double click", clickTwice)
	run("on a phone", lookOnAPhone)
}

// serve returns the address of the site's front page, under a prefix.
func (s *site) serve() string {
	server := httptest.NewServer(http.StripPrefix("/tools/flakes", s.handler))
	s.t.Cleanup(server.Close)
	return server.URL + "/tools/flakes/"
}

func takeEveryAction(t *testing.T, b browser, store flakewarden.Store) {
	s := newSiteWith(t, []flakewarden.Option{flakewarden.WithStore(store)})
	receipt := s.flake(outOfInk, "TestReceipt")[0]
	s.flake(refused, "TestPay", "TestRefund")
	pay := s.flake(refused, "TestPay", "TestRefund")[0]
	repair := s.proposeRepair("")
	root := s.serve()
	b.signIn(root, secret)

	// A group is approved at once, and the search stays.
	b.open(root + "proposals?q=quarantine")
	b.tick(".group > header input")
	b.fill("[name=why]", "the sandbox")
	b.click(".bar [value=approved]")
	assert.Contains(t, b.text(), "You approved 2 proposals.")
	assert.Equal(t, "quarantine", b.eval(`document.querySelector("[name=q]").value`))
	assert.Equal(t, "the sandbox", s.stored(pay).Decision.Why)

	// One is rejected, and reopened.
	b.tick(".member input")
	b.click(".bar [value=rejected]")
	require.Equal(t, route.Rejected, s.stored(receipt).State)
	b.click(`.tabs [href*="state=rejected"]`)
	b.click("a.open")
	b.click("[action=reopen] button")
	require.Equal(t, route.Pending, s.stored(receipt).State)

	// The next one is a repair, whose patch downloads. It is approved with the keyboard, and withdrawn.
	b.open(root + "proposals")
	b.click("a.open")
	b.click("[value=approved]")
	b.click("a.next")
	assert.Equal(t, repair.Change.Diff, b.download("#download"))
	b.enter("[name=why]", "it waits"+kb.Tab)
	assert.Contains(t, b.text(), "It was approved by reviewer on 2 Mar 2026: it waits")
	b.click("[action=withdraw] button")
	assert.Equal(t, route.Withdrawn, s.stored(repair).State)

	// A quarantine is extended, and ended.
	b.open(root + "quarantines?q=TestPay")
	b.click("a.open")
	b.fill("[name=term]", "7")
	b.click("#extend")
	assert.Equal(t, s.now().Add(7*day), s.stored(pay).Expires)
	b.click("#end")
	assert.Contains(t, b.text(), "not in force It was withdrawn by reviewer")

	// A verdict is corrected, which ends its quarantine.
	b.open(root + "run?id=1")
	b.tick(".correcting summary")
	b.tick("[value=real_defect]")
	b.click("[action=correct] button")
	assert.Contains(t, b.text(), "reviewer labelled this “real defect”")
	assert.Equal(t, route.Withdrawn, s.stored(receipt).State)

	refuseEveryAction(t, b, s, root)
}

// refuseEveryAction sends forms that would succeed, from another origin and then with a token that only reads.
func refuseEveryAction(t *testing.T, b browser, s *site, root string) {
	pending := s.flake(noIndex, "TestSearch")[0]
	rejected := s.decide(s.flake("QuotaError: the mail server has had enough", "TestMail")[0], route.Rejected)
	live := s.decide(s.flake("DiskError: the export has no room", "TestExport")[0], route.Approved)
	repair := s.decide(s.proposeRepair("bank"), route.Approved)
	forms := map[string]url.Values{
		"decide":   picks("approved", pending),
		"reopen":   s.form("proposal?id="+rejected.ID, "reopen"),
		"withdraw": s.form("proposal?id="+repair.ID, "withdraw"),
		"extend":   s.form("quarantine?id="+live.ID, "extend"),
		"end":      s.form("quarantine?id="+live.ID, "extend"),
		"correct":  s.form("run?id=2", "correct", "label", "environment"),
	}
	page := "<!doctype html>"
	for action, form := range forms {
		page += fmt.Sprintf(`<form method="post" action="%s%s">`, root, action)
		for name := range form {
			page += fmt.Sprintf(`<input type="hidden" name="%s" value="%s">`, name, html.EscapeString(form.Get(name)))
		}
		page += fmt.Sprintf(`<button id="%s">Send</button></form>`, action)
	}
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page) }))
	t.Cleanup(elsewhere.Close)
	before := s.page("api/v1/audit")

	for action := range forms {
		b.open(elsewhere.URL)
		assert.Equal(t, http.StatusForbidden, b.click("#"+action), action)
		assert.Regexp(t, "Sign out.*came from another site", b.text(), "the browser sends the session with it")
	}
	b.signIn(root, scraper)
	for action := range forms {
		b.eval(fmt.Sprintf("document.body.innerHTML = %q", page))
		assert.Equal(t, http.StatusForbidden, b.click("#"+action), action)
		assert.Contains(t, b.text(), "can only read")
	}
	for _, path := range []string{"proposals", "proposal?id=" + rejected.ID, "quarantine?id=" + live.ID, "run?id=2"} {
		assert.NotContains(t, s.page(path, bearer(scraper)), `name="why"`, path)
	}
	assert.Equal(t, before, s.page("api/v1/audit"))
}

func signInAndOut(t *testing.T, b browser) {
	s, other := newSite(t), newSite(t)
	p := s.flake(refused, "TestPay")[0]
	root, otherRoot := s.serve(), other.serve()
	b.signIn(otherRoot, secret)

	// A reader has to sign in to decide.
	b.open(root + "proposal?id=" + p.ID)
	b.click("#decision a.button")
	b.enter("[name=token]", secret)

	// The sign-in lapses while they type.
	b.fill("[name=why]", "a known lock")
	s.wait(12 * time.Hour)
	require.Equal(t, http.StatusUnauthorized, b.click("[value=approved]"))
	b.enter("[name=token]", secret)
	b.click("[value=approved]")
	assert.Equal(t, "a known lock", s.stored(p).Decision.Why)

	// Neither that nor signing out touches another dashboard on the host.
	b.click(".who button")
	assert.Contains(t, b.text(), "Sign in")
	b.open(otherRoot)
	assert.Contains(t, b.text(), "Sign out")
}

func clickTwice(t *testing.T, b browser) {
	s := newSite(t)
	p := s.flake(refused, "TestPay")[0]
	// The first click is carried out, but its answer never arrives, as when a second click drops it.
	var clicks atomic.Int32
	first, dashboard := make(chan struct{}), s.handler
	s.handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/decide" || clicks.Add(1) > 1 {
			dashboard.ServeHTTP(w, r)
			return
		}
		dashboard.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusNoContent)
		close(first)
	})
	root := s.serve()
	b.signIn(root, secret)
	b.open(root + "proposal?id=" + p.ID)
	b.tick("[value=approved]")
	<-first
	assert.Equal(t, http.StatusOK, b.click("[value=approved]"))
	assert.Contains(t, b.text(), "It was approved by reviewer")
	assert.Equal(t, []any{"approved", "pending"}, s.api("audit", "items.state"))
}

func lookOnAPhone(t *testing.T, b browser) {
	s := newSite(t, withScan)
	p := s.decide(s.flakes(), route.Approved)
	repair := s.proposeRepair("")
	s.flake(refused, "TestPay", "TestRefund")
	s.flake(outOfInk, "TestReceipt")
	root := s.serve()
	b.resize(360, 640)
	b.signIn(root, secret)

	// A finding leads to its line.
	b.click("a.finding")
	assert.Contains(t, b.eval(`document.querySelector(".marked:target").textContent`), "time.Sleep")

	// Searching and paging leave the results in view.
	const inView = `document.querySelector("#results tbody tr").getBoundingClientRect().top < innerHeight`
	b.open(root + "?per_page=1")
	require.Equal(t, false, b.eval(inView))
	b.enter("[name=q]", "shop")
	assert.Equal(t, true, b.eval(inView))
	b.click("[rel=next]")
	assert.Equal(t, true, b.eval(inView))

	// Every page is styled, fits, and shows markup as text.
	for _, page := range append(pages(p), "proposals", "proposal?id="+repair.ID) {
		require.Equal(t, http.StatusOK, b.open(root+page), page)
		assert.Equal(t, map[string]any{"margin": "0px", "overflow": false, "injected": 0.0, "outside": 0.0}, b.eval(`(
			document.querySelectorAll("details").forEach(d => d.open = true), {
			margin: getComputedStyle(document.body).margin,
			overflow: document.documentElement.scrollWidth > innerWidth,
			injected: document.querySelectorAll("script, #injected").length,
			outside: performance.getEntriesByType("resource").filter(r => !r.name.startsWith("`+root+`")).length,
		})`), page)
		if page != "runs" {
			assert.Contains(t, b.text(), markup, page)
		}
	}
}
