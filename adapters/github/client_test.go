package github_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/github"
)

func TestAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"":                                   "https://api.github.com/",
		"https://github.com":                 "https://api.github.com/",
		"https://acme.ghe.com/":              "https://api.acme.ghe.com/",
		"https://api.acme.ghe.com":           "https://api.acme.ghe.com/",
		"https://GitHub.example.com":         "https://github.example.com/api/v3/",
		"https://github.example.com/api/v3/": "https://github.example.com/api/v3/",
		"http://github.example.com":          "",
		"github.example.com":                 "",
		"https://a:b@github.example.com":     "",
	} {
		got, err := github.APIURL(address)
		assert.Equal(t, want, got, address)
		assert.Equal(t, want == "", err != nil, address)
	}
	for _, repository := range []string{"", "shop", "acme/shop/issues", "acme/..", "acme/shop?x"} {
		_, err := github.New(github.Config{Repository: repository})
		assert.ErrorContains(t, err, "owner/name", repository)
	}
}

// refusing answers the first requests whose path holds part with the status.
func refusing(times int, part string, status int, body string, header ...string) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, r *http.Request) bool {
		if times == 0 || !strings.Contains(r.Method+" "+r.URL.Path, part) {
			return false
		}
		times--
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"message": %q}`, body)
		return true
	}
}

func TestWaits(t *testing.T) {
	reset := fmt.Sprint(time.Date(2026, 3, 1, 9, 4, 0, 0, time.UTC).Unix()) // A minute after the run.
	for name, c := range map[string]struct {
		intercept func(http.ResponseWriter, *http.Request) bool
		waits     []time.Duration
		err       string
	}{
		"retry-after":       {refusing(1, "", 403, "", "Retry-After", "7"), []time.Duration{7 * time.Second}, ""},
		"primary limit":     {refusing(1, "", 403, "", "X-Ratelimit-Remaining", "0", "X-Ratelimit-Reset", reset), []time.Duration{61 * time.Second}, ""},
		"secondary limit":   {refusing(2, "", 403, "You have exceeded a secondary rate limit"), []time.Duration{time.Minute, 2 * time.Minute}, ""},
		"limit on a write":  {refusing(1, "POST", 429, ""), []time.Duration{time.Minute}, ""},
		"limit on an URL":   {refusing(1, "/zip", 429, ""), []time.Duration{time.Minute}, ""},
		"endless limit":     {refusing(-1, "", 429, ""), []time.Duration{time.Minute, 2 * time.Minute, 4 * time.Minute}, "run this again after"},
		"no permission":     {refusing(1, "", 403, "Resource not accessible"), nil, "lacks a permission"},
		"bad token":         {refusing(1, "", 401, "Bad credentials"), nil, "wrong or expired"},
		"passing fault":     {refusing(2, "", 503, ""), []time.Duration{time.Second, 2 * time.Second}, ""},
		"write not made":    {refusing(1, "POST", 502, ""), []time.Duration{time.Second}, ""},
		"expired download":  {refusing(1, "/blobs/", 403, ""), []time.Duration{time.Second}, ""},
		"download is stuck": {refusing(-1, "/blobs/", 500, ""), []time.Duration{time.Second, 2 * time.Second, 4 * time.Second}, "status 500"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			run := w.Run(w.Push("main", "author"), w.Tests("test", "test_a", ""))
			w.Intercept = c.intercept
			r, err := w.client.Triage(t.Context(), w.engine, run.ID, github.ReadOptions{})
			if c.err == "" {
				require.NoError(t, err)
				require.NoError(t, w.client.Publish(t.Context(), r))
				require.Len(t, w.Checks, 1)
				assert.Equal(t, "success", w.Checks[0].Conclusion)
			} else {
				require.ErrorContains(t, err, c.err)
			}
			assert.Equal(t, c.waits, w.waits)
		})
	}
}

func TestABrokenDownloadDoesNotShowItsAddress(t *testing.T) {
	w := newWorld(t)
	w.pass(1, "test_a")
	w.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasPrefix(r.URL.Path, "/blobs/") {
			panic(http.ErrAbortHandler)
		}
		return false
	}
	_, err := w.client.Backfill(t.Context(), w.engine, github.BackfillOptions{})
	require.ErrorContains(t, err, "download from")
	assert.NotContains(t, err.Error(), "secret-signature")
}

func TestCancellingEndsAWait(t *testing.T) {
	w := newWorld(t)
	ctx, cancel := context.WithCancel(t.Context())
	w.Intercept = refusing(-1, "", 429, "")
	w.client.SetSleep(func(time.Duration) { cancel() })
	_, err := w.client.Backfill(ctx, w.engine, github.BackfillOptions{})
	require.ErrorIs(t, err, context.Canceled)
	assert.Len(t, w.Requests, 1)
}

func TestTheTokensAccount(t *testing.T) {
	w := newWorld(t)
	w.costly("test_a")
	w.backfill()
	w.Login = "reviewer"
	assert.Equal(t, []string{"open"}, w.twice(func() { w.syncIssues(github.IssueOptions{}) }), "a person's token is asked who it is")

	w = newWorld(t)
	w.Login = "other-app[bot]"
	commit := w.Push("topic", "author")
	pull := w.OpenPull(commit)
	r := w.triage(w.Run(commit, w.Tests("test", "test_a", defectMessage)))
	require.ErrorContains(t, w.client.Publish(t.Context(), r), "writes as other-app[bot]")
	w.connect(func(c *github.Config) { c.Login = w.Login })
	require.NoError(t, w.client.Publish(t.Context(), r))
	assert.Len(t, pull.Comments, 1)
}
