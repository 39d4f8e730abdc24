package web_test

import (
	"context"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/web"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
	"github.com/flakewarden/flakewarden/scan"
)

const (
	// markup is put into every text that a test, a runner or a source file controls.
	markup     = `"'></pre></title><img id=injected src=x><script>document.title='ran'</script>`
	knownFlake = "LockTimeout: the cart's lock was not released " + markup
	secret     = "0123456789abcdef"
	scraper    = "fedcba9876543210"
	sourceFile = "cart/<b>total_test.go"
)

var flakyTest = evidence.Test{Suite: "shop/cart", Name: "TestTotal/" + markup}

// site is a dashboard with its engine and a clock that moves only when told.
type site struct {
	*flakewarden.Engine
	t       *testing.T
	handler http.Handler
	seconds atomic.Int64
	runs    int
}

func newSite(t *testing.T, change ...func(*web.Options)) *site {
	return newSiteWith(t, nil, change...)
}

func newSiteWith(t *testing.T, engine []flakewarden.Option, change ...func(*web.Options)) *site {
	s := &site{t: t}
	var err error
	s.Engine, err = flakewarden.New(append(engine, flakewarden.WithClock(s.now))...)
	require.NoError(t, err)
	options := web.Options{
		Now: s.now, Checkout: t.TempDir(),
		Tokens: []web.Token{{Name: "reviewer", Secret: secret}, {Name: "scraper", Secret: scraper, ReadOnly: true}},
	}
	for _, c := range change {
		c(&options)
	}
	s.handler, err = web.New(s.Engine, options)
	require.NoError(t, err)
	return s
}

func withScan(o *web.Options) {
	line := "time.Sleep(time.Second) // " + markup
	o.Source = fstest.MapFS{
		sourceFile:    {Data: []byte("package cart\r\n" + strings.Repeat("\r\n", 98) + "\t" + line + "\r\n")},
		"secrets.txt": {Data: []byte("not for the dashboard")},
	}
	o.Scan = func(context.Context) (*scan.Result, error) {
		return &scan.Result{Files: 2, Tests: []scan.Test{{File: sourceFile, Name: "TestTotal"}}, Findings: []scan.Finding{
			{File: "cart/gone_test.go", Line: 7, Rule: "wall-clock", Severity: scan.Low, Code: "time.Now()"},
			{File: sourceFile, Line: 100, Rule: "sleep", Severity: scan.Critical, Code: line, Reason: markup},
		}}, nil
	}
}

func (s *site) now() time.Time {
	return time.Date(2026, 3, 2, 0, 0, int(s.seconds.Load()), 0, time.UTC)
}

func (s *site) wait(d time.Duration) { s.seconds.Add(int64(d.Seconds())) }

// next returns a run an hour on, with an attempt of flakyTest for each message: a pass for "".
func (s *site) next(branch string, messages ...string) evidence.Run {
	s.runs++
	s.wait(time.Hour)
	run := evidence.Run{
		ID: fmt.Sprint(s.runs), Time: s.now(), Commit: fmt.Sprint("commit-", s.runs), Branch: branch, Author: "a@example.com",
		ChangedFiles: []string{"README.md"}, CommitMessages: []string{markup}, Log: markup, URL: "javascript:document.title='ran'",
		Results: []evidence.Result{{Test: evidence.Test{Suite: "shop/cart", Name: "TestSteady"}, Outcome: evidence.Pass}},
	}
	for _, message := range messages {
		result := evidence.Result{Test: flakyTest, Outcome: evidence.Pass}
		if message != "" {
			result.Outcome, result.Message, result.Stack = evidence.Fail, message, markup
		}
		run.Results = append(run.Results, result)
	}
	return run
}

func (s *site) triage(run evidence.Run) *flakewarden.Assessment {
	a, err := s.Triage(s.t.Context(), run)
	require.NoError(s.t, err)
	return a
}

// flakes triages 40 runs, of which the 20th and 40th pass on retry, and returns the proposal.
func (s *site) flakes() route.Proposal {
	for range 2 {
		for range 19 {
			s.triage(s.next("main", ""))
		}
		s.triage(s.next("main", knownFlake, ""))
	}
	all, err := s.Queue().List(s.t.Context(), route.Filter{})
	require.NoError(s.t, err)
	require.Len(s.t, all, 1)
	return all[0]
}

// flake triages a run in which each of the named tests fails with the message and then passes, and returns their proposals.
func (s *site) flake(message string, names ...string) (proposals []route.Proposal) {
	run := s.next("main")
	for _, name := range names {
		test := evidence.Test{Suite: "shop/cart", Name: name}
		run.Results = append(run.Results, evidence.Result{Test: test, Outcome: evidence.Fail, Message: message, Seconds: 90}, evidence.Result{Test: test, Outcome: evidence.Pass})
	}
	for _, v := range s.triage(run).Verdicts {
		require.Len(s.t, v.Proposals, 1)
		proposals = append(proposals, s.stored(route.Proposal{ID: v.Proposals[0]}))
	}
	return proposals
}

// decide is someone else's decision, made with the command.
func (s *site) decide(p route.Proposal, state route.State) route.Proposal {
	p, err := s.Queue().Decide(s.t.Context(), p, route.Decision{State: state, By: "b@example.com", Digest: p.Digest})
	require.NoError(s.t, err)
	return p
}

func (s *site) propose(project string, kind route.Kind, change route.Change) route.Proposal {
	queued, err := s.Queue().Submit(s.t.Context(), route.Proposal{Project: project, Kind: kind, Test: flakyTest, Change: &change, Summary: markup, Evidence: []string{markup}})
	require.NoError(s.t, err)
	return queued[0]
}

func (s *site) proposeRepair(project string) route.Proposal {
	diff := "--- a/cart.spec.ts\n+++ b/cart.spec.ts\n@@ -1 +1 @@\n--- old\n+new\u202e " + markup + "\n"
	return s.propose(project, route.KindRepair, route.Change{Path: "cart.spec.ts", Before: route.FileDigest([]byte("-- old\n")), Diff: diff})
}

func (s *site) stored(p route.Proposal) route.Proposal {
	p, err := s.Queue().Get(s.t.Context(), p.ID)
	require.NoError(s.t, err)
	return p
}

type option func(*http.Request)

func header(name, value string) option { return func(r *http.Request) { r.Header.Set(name, value) } }
func bearer(token string) option       { return header("Authorization", "Bearer "+token) }
func host(name string) option          { return func(r *http.Request) { r.Host = name } }
func remote(r *http.Request)           { r.RemoteAddr = "192.0.2.1:4000" }

// do calls the handler directly, as a visitor on loopback unless an option says otherwise.
func (s *site) do(method, path string, form url.Values, options ...option) *httptest.ResponseRecorder {
	path, _, _ = strings.Cut(strings.TrimPrefix(path, "./"), "#")
	r := httptest.NewRequestWithContext(s.t.Context(), method, "/"+path, strings.NewReader(form.Encode()))
	r.Host, r.RemoteAddr = "localhost:8080", "127.0.0.1:4000"
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, o := range options {
		o(r)
	}
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, r)
	return w
}

func (s *site) get(path string, options ...option) *httptest.ResponseRecorder {
	return s.do(http.MethodGet, path, nil, options...)
}

// post sends a form as the reviewer.
func (s *site) post(path string, form url.Values) *httptest.ResponseRecorder {
	return s.do(http.MethodPost, path, form, bearer(secret))
}

// submit is post for a form that must succeed. It returns where that leads.
func (s *site) submit(path string, form url.Values) string {
	w := s.post(path, form)
	require.Equal(s.t, http.StatusSeeOther, w.Code, textOf(w.Body.String()))
	return w.Header().Get("Location")
}

func (s *site) signIn(token string, options ...option) *http.Cookie {
	w := s.do(http.MethodPost, "login", url.Values{"token": {token}}, options...)
	cookie, err := http.ParseSetCookie(w.Header().Get("Set-Cookie"))
	require.NoError(s.t, err)
	return cookie
}

// textOf returns what a page says, on one line.
func textOf(page string) string {
	return html.UnescapeString(strings.Join(strings.Fields(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(page, " ")), " "))
}

// linkTo returns the address of the first link whose text starts so.
func linkTo(t *testing.T, page, text string) string {
	t.Helper()
	found := regexp.MustCompile(`href="([^"]*)"[^>]*>` + regexp.QuoteMeta(text)).FindStringSubmatch(page)
	require.NotNil(t, found, "no link %q in: %s", text, textOf(page))
	return html.UnescapeString(found[1])
}

// formTo returns the hidden fields of the page's first form with that action.
func formTo(t *testing.T, page, action string) url.Values {
	t.Helper()
	form := regexp.MustCompile(`(?s)<form[^>]* action="` + action + `">.*?</form>`).FindString(page)
	require.NotEmpty(t, form, "no form to %s in: %s", action, textOf(page))
	fields := url.Values{}
	for _, field := range regexp.MustCompile(`type="hidden" name="(\w+)" value="([^"]*)"`).FindAllStringSubmatch(form, -1) {
		fields.Set(field[1], html.UnescapeString(field[2]))
	}
	return fields
}

// form opens a page as the reviewer, and returns its form with that action, filled in with pairs of name and value.
func (s *site) form(path, action string, typed ...string) url.Values {
	s.t.Helper()
	form := formTo(s.t, s.page(path, bearer(secret)), action)
	for pair := range slices.Chunk(typed, 2) {
		form.Set(pair[0], pair[1])
	}
	return form
}

func (s *site) page(path string, options ...option) string {
	w := s.get(path, options...)
	require.Equal(s.t, http.StatusOK, w.Code, "%s: %s", path, w.Body)
	return w.Body.String()
}

// api returns the values at a dotted path in the answer, going into every item of a list.
func (s *site) api(path, field string) []any {
	values := []any{nil}
	require.NoError(s.t, json.Unmarshal([]byte(s.page("api/v1/"+path)), &values[0]))
	for name := range strings.SplitSeq(field, ".") {
		inner := []any{}
		for _, v := range values {
			require.Contains(s.t, v, name)
			if list, ok := v.(map[string]any)[name].([]any); ok {
				inner = append(inner, list...)
			} else {
				inner = append(inner, v.(map[string]any)[name])
			}
		}
		values = inner
	}
	return values
}

func approval(p route.Proposal) url.Values {
	return url.Values{"id": {p.ID}, "digest": {p.Digest}, "state": {"approved"}}
}

// picks is the queue's form with a box ticked for each proposal.
func picks(state string, proposals ...route.Proposal) url.Values {
	form := url.Values{"form": {"queue"}, "back": {"./proposals"}, "state": {state}}
	for _, p := range proposals {
		form.Add("pick", p.ID+":"+p.Digest)
	}
	return form
}

func testPath(t evidence.Test) string {
	return "test?" + url.Values{"suite": {t.Suite}, "name": {t.Name}}.Encode()
}

func sourcePath(file string) string { return "source?file=" + url.QueryEscape(file) }

// pages returns one address of each page, for a site that has flaked and has a scan.
func pages(p route.Proposal) []string {
	return []string{
		"overview", "tests", testPath(flakyTest), "runs", "run?id=40", "proposals?state=all", "proposal?id=" + p.ID,
		"quarantines", "quarantine?id=" + p.ID, "audit", "scan", sourcePath(sourceFile),
	}
}
