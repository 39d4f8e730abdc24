package web_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
	"github.com/flakewarden/flakewarden/route"
)

type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium")),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium's sandbox refuses to run as root.
		chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.WSURLReadTimeout(2*time.Minute),
	)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	require.NoError(t, chromedp.Do(ctx))
	return browser{t, ctx}
}

// follow does what leads to another page, and returns that page's status once it has loaded.
func (b browser) follow(steps ...chromedp.Action[chromedp.Void]) int {
	b.t.Helper()
	response, err := chromedp.RunResponse(b.ctx, steps...)
	require.NoError(b.t, err)
	return int(response.Status)
}

func (b browser) open(url string) int       { return b.follow(chromedp.Navigate(url)) }
func (b browser) click(selector string) int { return b.follow(chromedp.Click(chromedp.CSS(selector))) }

// enter types into a field or focuses a button, and presses Enter.
func (b browser) enter(selector, text string) int {
	return b.follow(chromedp.SendKeys(chromedp.CSS(selector), text+kb.Enter))
}

func (b browser) eval(expression string) any {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[any](expression))
	require.NoError(b.t, err)
	return value
}

func (b browser) text() string { return b.eval("document.body.textContent").(string) }

func TestInChromium(t *testing.T) {
	testenv.SkipIfShort(t)
	s := newSite(t, withScan)
	p := s.flakes()
	repair := s.proposeRepair("")
	mux := http.NewServeMux()
	mux.Handle("/tools/flakes/", http.StripPrefix("/tools/flakes", s.handler))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	root := server.URL + "/tools/flakes/"
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><form method="post" action="%sdecide"><input name="id" value="%s"><input name="digest" value="%s">
			<button name="state" value="approved">Approve</button></form>`, root, p.ID, p.Digest)
	}))
	t.Cleanup(elsewhere.Close)
	b := newBrowser(t)
	require.Equal(t, flakewarden.Retryable, s.triage(s.next("one", knownFlake)).Status)

	// A reader finds the proposal, and has to sign in to decide it.
	require.Equal(t, http.StatusOK, b.open(root))
	b.click(`nav a[href$="proposals"]`)
	b.enter(`[name=q]`, "quarantine")
	b.click(`td a.button`)
	assert.Equal(t, 0.0, b.eval(`document.querySelectorAll("#decision form").length`))
	b.click(`#decision a.button`)
	require.Equal(t, http.StatusOK, b.enter(`[name=token]`, secret))
	assert.Equal(t, root+"proposal?id="+p.ID, b.eval("location.href"))

	// Another origin's form is refused, though the browser sends the session with it.
	b.open(elsewhere.URL)
	assert.Equal(t, http.StatusForbidden, b.click("button"))
	assert.Contains(t, b.text(), "Sign out")
	require.Equal(t, route.Pending, s.stored(p).State)

	// The approval, made with the keyboard, stops the same failure from blocking.
	b.open(root + "proposal?id=" + p.ID)
	require.Equal(t, http.StatusOK, b.enter(`[name=why]`, "a known lock"+kb.Tab))
	assert.Contains(t, b.text(), "approved by reviewer")
	assert.Equal(t, "a known lock", s.stored(p).Decision.Why)
	after := s.triage(s.next("two", knownFlake))
	assert.Equal(t, flakewarden.Green, after.Status)
	assert.Equal(t, p.ID, after.Verdicts[0].Quarantine)

	// A finding leads to its line.
	b.click(`nav a[href$="scan"]`)
	b.click("a.finding")
	assert.Contains(t, b.eval(`document.querySelector(".marked:target").textContent`), "time.Sleep")

	// Every page is styled, fits a phone, and shows markup as text.
	require.NoError(t, chromedp.Do(b.ctx, chromedp.EmulateViewport(360, 700)))
	for _, page := range append(pages(p), "proposal?id="+repair.ID) {
		require.Equal(t, http.StatusOK, b.open(root+page), page)
		assert.Equal(t, map[string]any{"margin": "0px", "overflow": false, "injected": 0.0, "outside": 0.0}, b.eval(`({
			margin: getComputedStyle(document.body).margin,
			overflow: document.documentElement.scrollWidth > innerWidth,
			injected: document.querySelectorAll("script, #injected").length,
			outside: performance.getEntriesByType("resource").filter(r => !r.name.startsWith("`+root+`")).length,
		})`), page)
		if page != "runs" {
			assert.Contains(t, b.text(), markup, page)
		}
	}

	b.click(".who button")
	assert.Contains(t, b.text(), "Sign in")
}
