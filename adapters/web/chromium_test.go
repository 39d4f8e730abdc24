package web_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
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

func (b browser) text() string {
	return strings.Join(strings.Fields(b.eval("document.body.textContent").(string)), " ")
}

// tick clicks what stays on the page.
func (b browser) tick(selector string) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, chromedp.Click(chromedp.CSS(selector))))
}

func (b browser) fill(selector, text string) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, chromedp.SendKeys(chromedp.CSS(selector), text)))
}

func (b browser) resize(width, height int64) {
	require.NoError(b.t, chromedp.Do(b.ctx, chromedp.EmulateViewport(width, height)))
}

func (b browser) signIn(root, token string) {
	b.open(root + "login?next=scan")
	require.Equal(b.t, 200, b.enter("[name=token]", token))
}

// download clicks a link, and returns the content of the file that the browser saves.
func (b browser) download(selector string) string {
	dir := b.t.TempDir()
	progress := chromedp.Events(b.ctx, cdpbrowser.DownloadProgress)
	_, err := chromedp.Call(b.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: cdpbrowser.SetDownloadBehaviorBehaviorAllowAndName, DownloadPath: dir, EventsEnabled: new(true),
	})
	require.NoError(b.t, err)
	b.tick(selector)
	for event, err := range progress {
		require.NoError(b.t, err)
		if event.State != cdpbrowser.DownloadProgressStateInProgress {
			content, err := os.ReadFile(filepath.Join(dir, event.GUID))
			require.NoError(b.t, err)
			return string(content)
		}
	}
	return ""
}
