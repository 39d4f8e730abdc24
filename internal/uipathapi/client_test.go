package uipathapi_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/internal/memstore"
	"github.com/flakewarden/flakewarden/internal/testutil/uipathtest"
	"github.com/flakewarden/flakewarden/internal/uipathapi"
)

// service answers in memory, so that a test's clock can be synctest's.
type service func(*http.Request) (status int, header http.Header, body string)

func (s service) RoundTrip(r *http.Request) (*http.Response, error) {
	status, header, body := 200, http.Header{"Content-Type": {"application/json"}}, `{"access_token":"t","expires_in":3600}`
	if !strings.HasSuffix(r.URL.Path, "/token") {
		status, header, body = s(r)
	}
	return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func (s service) config() uipathapi.Config {
	return uipathapi.Config{URL: "http://127.0.0.1/org/tenant", ClientID: "id", ClientSecret: "secret", HTTPClient: &http.Client{Transport: s}}
}

func (s service) client(t *testing.T) *uipathapi.Client {
	c, err := uipathapi.TestManager(s.config(), nil)
	require.NoError(t, err)
	return c
}

func TestWhichStatusesAreRepeated(t *testing.T) {
	for status, want := range map[int]struct {
		reads, creates int
		uncertain      bool
	}{
		429: {5, 5, false}, 408: {5, 1, true}, 502: {5, 1, true}, 503: {5, 1, true}, 504: {5, 1, true}, 524: {5, 1, true},
		500: {1, 1, true}, 401: {2, 2, false}, 400: {1, 1, false}, 403: {1, 1, false}, 404: {1, 1, false}, 413: {1, 1, false},
		422: {1, 1, false}, 302: {1, 1, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			calls := map[string]int{}
			c := service(func(r *http.Request) (int, http.Header, string) {
				calls[r.Method]++
				return status, http.Header{"Location": {"/sign-in"}}, "<html>"
			}).client(t)
			require.ErrorContains(t, c.Get(t.Context(), "/things", nil, nil), "GET /things: ")
			err := c.Create(t.Context(), "/things", 1, nil)
			assert.Equal(t, map[string]int{"GET": want.reads, "POST": want.creates}, calls, status)
			assert.Equal(t, want.uncertain, uipathapi.Uncertain(err), status)
		})
	}
}

func TestWaitsBetweenAttempts(t *testing.T) {
	for retryAfter, want := range map[string][2]time.Duration{
		"3": {12 * time.Second, 12 * time.Second}, "9999": {8 * time.Minute, 8 * time.Minute},
		"": {15 * time.Second, 21 * time.Second}, "-1": {15 * time.Second, 21 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			c := service(func(*http.Request) (int, http.Header, string) {
				return 429, http.Header{"Retry-After": {retryAfter}}, ""
			}).client(t)
			start := time.Now()
			require.Error(t, c.Get(t.Context(), "/things", nil, nil))
			assert.WithinRange(t, time.Now(), start.Add(want[0]), start.Add(want[1]), retryAfter)

			ctx, cancel := context.WithTimeout(t.Context(), time.Second/2)
			defer cancel()
			start = time.Now()
			require.ErrorIs(t, c.Get(ctx, "/things", nil, nil), context.DeadlineExceeded)
			assert.Equal(t, time.Second/2, time.Since(start))
		})
	}
}

func TestCallersShareOneRenewal(t *testing.T) {
	fake := uipathtest.New(t)
	c, err := uipathapi.Orchestrator(fake.Config(), nil, "OR.Jobs")
	require.NoError(t, err)
	fake.Fail(uipathtest.Fault{Call: "/token", Status: 503}, uipathtest.Fault{Call: "/Jobs"})
	require.NoError(t, c.Get(t.Context(), "/odata/Jobs", nil, nil), "a busy token service and a dropped connection are tried again")
	fake.ExpireTokens()
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() { assert.NoError(t, c.Get(t.Context(), "/odata/Jobs", nil, nil)) })
	}
	callers.Wait()
	assert.Equal(t, 3, fake.Calls("/token"))
}

func TestRefusedCredentialsAreExplainedAndNotShown(t *testing.T) {
	fake := uipathtest.New(t)
	fake.DeniedScope = "OR.Tasks"
	for secret, remedy := range map[string]string{"wrong-secret": "check UIPATH_CLIENT_ID", uipathtest.ClientSecret: "grant the application OR.Tasks"} {
		config := fake.Config()
		config.ClientSecret = secret
		c, err := uipathapi.Orchestrator(config, nil, "OR.Tasks")
		require.NoError(t, err)
		err = c.Create(t.Context(), "/forms/TaskForms/CreateFormTask", 1, nil)
		require.ErrorContains(t, err, remedy)
		assert.NotContains(t, err.Error(), secret)
		assert.False(t, uipathapi.Uncertain(err))
	}
}

func TestAddressesAndFolders(t *testing.T) {
	var got *http.Request
	base := service(func(r *http.Request) (int, http.Header, string) { got = r; return 200, nil, "" }).config()
	for _, tc := range []struct {
		change              func(*uipathapi.Config)
		path, header, value string
		refusal             string
	}{
		{change: func(c *uipathapi.Config) { c.FolderID, c.URL = 7, c.URL+"/" }, path: "/org/tenant/orchestrator_/x", header: "X-UIPATH-OrganizationUnitId", value: "7"},
		{change: func(c *uipathapi.Config) { c.FolderKey, c.URL = "k", c.URL+"/testmanager_/SHOP" }, path: "/org/tenant/orchestrator_/x", header: "X-UIPATH-FolderKey", value: "k"},
		{change: func(c *uipathapi.Config) { c.FolderPath, c.OrchestratorURL = "QA/Web", "http://127.0.0.1/" }, path: "/x", header: "X-UIPATH-FolderPath", value: "QA/Web"},
		{change: func(c *uipathapi.Config) { c.FolderPath = "Ü" }, path: "/org/tenant/orchestrator_/x", header: "X-UIPATH-FolderPath-Encoded", value: "3AA="},
		{change: func(*uipathapi.Config) {}, refusal: "name one Orchestrator folder"},
		{change: func(c *uipathapi.Config) { c.FolderID, c.FolderPath = 7, "QA" }, refusal: "name one Orchestrator folder"},
		{change: func(c *uipathapi.Config) { c.URL = "" }, refusal: "set UIPATH_URL"},
		{change: func(c *uipathapi.Config) { c.ClientSecret = "" }, refusal: "UIPATH_CLIENT_SECRET"},
		{change: func(c *uipathapi.Config) { c.URL = "http://uipath.invalid/org/tenant" }, refusal: "use https"},
		{change: func(c *uipathapi.Config) { c.TokenURL = "http://uipath.invalid/token" }, refusal: "use https"},
		{change: func(c *uipathapi.Config) { c.URL = "uipath.invalid/org/tenant" }, refusal: "must have the form"},
	} {
		config := base
		tc.change(&config)
		c, err := uipathapi.Orchestrator(config, nil)
		if tc.refusal != "" {
			assert.ErrorContains(t, err, tc.refusal)
			continue
		}
		require.NoError(t, err)
		require.NoError(t, c.Get(t.Context(), "/x", nil, nil))
		assert.Equal(t, []string{tc.path, tc.value}, []string{got.URL.Path, got.Header.Get(tc.header)})
	}
}

func TestAListingOfTheWrongShapeIsAnError(t *testing.T) {
	for _, body := range []string{
		`<html>Sign in</html>`, ``, `null`, `[]`, `{"items":[]}`, `{"data":null,"paging":{"nextPage":false}}`, `{"data":[1]}`,
		`{"data":["a"],"paging":{"nextPage":false}}`, `{"data":[],"paging":{"nextPage":true}}`, `{"data":[1],"paging":{"nextPage":true}}`,
	} {
		c := service(func(*http.Request) (int, http.Header, string) { return 200, nil, body }).client(t)
		visit := func([]int) bool { return true }
		assert.ErrorContains(t, uipathapi.Pages(t.Context(), c, "/things", nil, visit), "GET /things: unexpected reply", body)
		assert.ErrorContains(t, uipathapi.ODataPages(t.Context(), c, "/things", nil, visit), "GET /things: unexpected reply", body)
	}
}

func TestOnceLooksBeforeItTriesAgain(t *testing.T) {
	var found string
	var findErr error
	creates, createErr := 0, errors.New("refused")
	once := uipathapi.Once{
		Records: memstore.New(), Key: "k", Now: time.Unix(1e9, 0),
		Find:   func(context.Context, string) (string, error) { return found, findErr },
		Create: func(context.Context) (string, error) { creates++; return "", createErr },
	}
	do := func() error { _, _, err := once.Do(t.Context()); return err }

	require.ErrorContains(t, do(), "refused")
	createErr = uipathapi.Unexpected("POST", "/things", "nothing")
	require.ErrorContains(t, do(), "may have got through", "a refusal leaves the way free")
	require.ErrorIs(t, do(), uipathapi.ErrClaimed)

	once.Now, findErr = once.Now.Add(time.Hour), errors.New("no listing")
	require.ErrorContains(t, do(), "no listing", "it is never repeated blindly")
	assert.Equal(t, 2, creates)

	findErr = nil
	require.Error(t, do())
	assert.Equal(t, 3, creates, "it has looked, long after, and found nothing")

	found = "9"
	require.NoError(t, do())
	found = ""
	id, created, err := once.Do(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []any{"9", false, 3}, []any{id, created, creates})
}

func TestOnceAmongRivals(t *testing.T) {
	var creates atomic.Int32
	once := uipathapi.Once{
		Records: memstore.New(), Key: "k", Now: time.Unix(1e9, 0),
		Find:   func(context.Context, string) (string, error) { return "", nil },
		Create: func(context.Context) (string, error) { creates.Add(1); return "1", nil },
	}
	var rivals sync.WaitGroup
	for range 16 {
		rivals.Go(func() {
			if _, _, err := once.Do(t.Context()); err != nil {
				assert.ErrorIs(t, err, uipathapi.ErrClaimed)
			}
		})
	}
	rivals.Wait()
	assert.EqualValues(t, 1, creates.Load())
}
