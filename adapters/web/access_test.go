package web_test

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/web"
	"github.com/flakewarden/flakewarden/route"
)

func TestOnlyKnownHostsAreAnswered(t *testing.T) {
	s := newSite(t, func(o *web.Options) { o.Hosts = []string{"Flakes.example.com"} })
	for _, name := range []string{"localhost", "LOCALHOST:1", "127.0.0.1:8080", "[::1]:8080", "[::1]", "flakes.example.com:443"} {
		assert.Equal(t, http.StatusOK, s.get("", host(name), bearer(secret)).Code, name)
	}
	for _, name := range []string{"", "example.com", "localhost.example.com", "127.0.0.1.example.com", "192.0.2.7"} {
		for _, path := range []string{"", "login", "metrics", "api/v1/runs"} {
			assert.Equal(t, http.StatusForbidden, s.get(path, host(name), bearer(secret)).Code, name)
		}
	}
	reachedAt := func(r *http.Request) {
		*r = *r.WithContext(context.WithValue(r.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.ParseIP("192.0.2.7"), Port: 80}))
	}
	assert.Equal(t, http.StatusOK, s.get("", host("192.0.2.7"), reachedAt, bearer(secret)).Code)
}

func TestWhoMayReadWithoutAnIdentity(t *testing.T) {
	for readers, want := range map[web.Readers][3]int{
		web.LocalReaders: {200, 401, 401}, web.IdentifiedReaders: {401, 401, 401}, web.AllReaders: {200, 200, 200},
	} {
		s := newSite(t, withScan, func(o *web.Options) { o.Readers, o.Hosts = readers, []string{"flakes.example.com"} })
		paths := []string{"", "metrics"}
		for _, page := range pages(s.flakes()) {
			paths = append(paths, page, "api/v1/"+page)
		}
		for _, path := range paths {
			assert.Equal(t, want, [3]int{s.get(path).Code, s.get(path, remote).Code, s.get(path, host("flakes.example.com")).Code}, path)
			assert.Equal(t, http.StatusOK, s.get(path, remote, bearer(scraper)).Code, path)
		}
		assert.Equal(t, http.StatusOK, s.get("style.css", remote).Code)
	}
}

func TestARequestThroughAProxyIsNotLocal(t *testing.T) {
	s := newSite(t)
	signs := map[string]option{"HTTP/1.0": func(r *http.Request) { r.ProtoMinor = 0 }}
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Proto", "X-Forwarded-Host", "Via", "X-Real-IP", "CF-Connecting-IP", "True-Client-IP"} {
		signs[name] = header(name, "127.0.0.1")
	}
	for name, sign := range signs {
		for _, path := range []string{"", "api/v1/runs", "metrics"} {
			assert.Equal(t, http.StatusUnauthorized, s.get(path, sign).Code, name)
			assert.Equal(t, http.StatusOK, s.get(path, sign, bearer(scraper)).Code, name)
		}
	}
	s = newSite(t, func(o *web.Options) { o.Tokens = nil })
	assert.Contains(t, s.get("", signs["Via"]).Body.String(), "start it with FLAKEWARDEN_TOKENS")
}

func TestRefusedDecisionsChangeNothing(t *testing.T) {
	s := newSite(t)
	p := s.flakes()
	for name, c := range map[string]struct {
		want         int
		field, value string
		options      []option
	}{
		"no identity":     {want: 401, field: "by", value: "reviewer"},
		"unknown token":   {want: 401, options: []option{bearer(secret + "0")}},
		"empty token":     {want: 401, options: []option{bearer("")}},
		"made-up session": {want: 401, options: []option{header("Cookie", s.signIn(secret).Name+"=99999999999.00")}},
		"read-only token": {want: 403, options: []option{bearer(scraper)}},
		"another site":    {want: 403, options: []option{bearer(secret), header("Sec-Fetch-Site", "cross-site")}},
		"another port":    {want: 403, options: []option{bearer(secret), header("Sec-Fetch-Site", "same-site")}},
		"an old browser":  {want: 403, options: []option{bearer(secret), header("Origin", "https://example.com")}},
		"another digest":  {409, "digest", "00", []option{bearer(secret)}},
		"no digest":       {409, "digest", "", []option{bearer(secret)}},
		"another state":   {400, "state", "applied", []option{bearer(secret)}},
		"no proposal":     {404, "id", "", []option{bearer(secret)}},
		"a huge reason":   {400, "why", strings.Repeat("a", 20_000), []option{bearer(secret)}},
		"a huge form":     {400, "more", strings.Repeat("a", 2<<20), []option{bearer(secret)}},
	} {
		form := approval(p)
		form.Set(c.field, c.value)
		assert.Equal(t, c.want, s.do(http.MethodPost, "decide", form, c.options...).Code, name)
	}
	assert.Equal(t, http.StatusMethodNotAllowed, s.get("decide?"+approval(p).Encode(), bearer(secret)).Code)
	assert.Equal(t, http.StatusMethodNotAllowed, s.do(http.MethodPost, "api/v1/proposal", approval(p), bearer(secret)).Code)
	assert.Equal(t, p, s.stored(p))
}

func TestADecisionIsRecordedUnderTheIdentity(t *testing.T) {
	s := newSite(t, func(o *web.Options) { o.Identify = func(r *http.Request) string { return r.Header.Get("User") } })
	p := s.flakes()
	form := approval(p)
	form.Set("state", "rejected")
	form.Set("by", "someone else")
	form.Set("why", "it is a real race")
	assert.Equal(t, http.StatusUnauthorized, s.do(http.MethodPost, "decide", form).Code)

	w := s.do(http.MethodPost, "decide", form, header("User", "a@example.com"))
	assert.Equal(t, "./proposal?id="+p.ID, w.Header().Get("Location"))
	assert.Equal(t, route.Decision{State: route.Rejected, By: "a@example.com", At: s.now(), Why: "it is a real race", Digest: p.Digest}, s.stored(p).Decision)
	assert.Equal(t, []any{"a@example.com", "flakewarden"}, s.api("audit", "items.by"))

	w = s.do(http.MethodPost, "decide", approval(p), bearer(secret))
	assert.Equal(t, http.StatusConflict, w.Code)
	assert.Contains(t, textOf(w.Body.String()), flakyTest.Name+" shop/cart The quarantine was rejected by a@example.com on 3 Mar 2026, 16:00 UTC: it is a real race")
	assert.Equal(t, "./proposal?id="+p.ID, linkTo(t, w.Body.String(), "Back to where you were"))
}

func TestOneDecisionSentSeveralTimesAtOnceIsMadeOnce(t *testing.T) {
	s := newSite(t)
	p := s.flakes()
	codes := make([]int, 4)
	var group sync.WaitGroup
	for i := range codes {
		group.Go(func() {
			assert.Equal(t, http.StatusOK, s.get("").Code)
			codes[i] = s.do(http.MethodPost, "decide", approval(p), bearer(secret)).Code
		})
	}
	group.Wait()
	assert.Equal(t, []int{303, 303, 303, 303}, codes)
	assert.Equal(t, []any{"approved", "pending"}, s.api("audit", "items.state"))
}

func TestASessionEndsWithTimeOrItsToken(t *testing.T) {
	private := func(o *web.Options) { o.Readers = web.IdentifiedReaders }
	s := newSite(t, private)
	w := s.do(http.MethodPost, "login", url.Values{"token": {"wrong"}})
	assert.Equal(t, http.StatusUnauthorized, w.Code)
	assert.Empty(t, w.Header().Get("Set-Cookie"))

	w = s.do(http.MethodPost, "login", url.Values{"token": {secret}}, header("Origin", "https://localhost:8080"))
	cookie, err := http.ParseSetCookie(w.Header().Get("Set-Cookie"))
	require.NoError(t, err)
	assert.True(t, cookie.HttpOnly && cookie.Secure)
	assert.NotContains(t, cookie.Value, secret)
	session := func(r *http.Request) { r.AddCookie(cookie) }
	assert.Contains(t, s.page("", session), "reviewer")

	replaced := newSite(t, private, func(o *web.Options) { o.Tokens[0].Secret += "2" })
	assert.Equal(t, http.StatusUnauthorized, replaced.get("", session).Code)
	s.wait(12 * time.Hour)
	assert.Equal(t, http.StatusUnauthorized, s.get("", session).Code)
}

func TestDashboardsOnOneHostKeepTheirOwnCookies(t *testing.T) {
	s := newSite(t)
	first := s.signIn(secret)
	assert.NotEqual(t, first.Name, s.signIn(secret, host("localhost:8081")).Name)
	other := newSite(t, func(o *web.Options) { o.Tokens[0].Secret += "2" })
	assert.NotEqual(t, first.Name, other.signIn(secret+"2").Name, "a proxy may hide the port")

	w := s.do(http.MethodPost, "login", url.Values{"token": {scraper}}, func(r *http.Request) { r.AddCookie(first) })
	assert.Regexp(t, "^"+first.Name+"=; Max-Age=0", w.Header().Get("Set-Cookie"), "a new sign-in ends the old one")
}

func TestSigningInLeadsOnlyToTheDashboard(t *testing.T) {
	s := newSite(t)
	for next, want := range map[string]string{
		"./proposal?id=12": "./proposal?id=12", "": "./", "https://example.com/": "./", "//example.com": "./", `\\example.com`: "./", "../admin": "./", "login": "./",
	} {
		assert.Equal(t, want, s.do(http.MethodPost, "login", url.Values{"token": {secret}, "next": {next}}).Header().Get("Location"), next)
	}
}

func TestUnsafeOptionsAreRefused(t *testing.T) {
	engine := newSite(t).Engine
	for want, options := range map[string]web.Options{
		"no name":      {Tokens: []web.Token{{Secret: secret}}},
		"shorter than": {Tokens: []web.Token{{Name: "a", Secret: "hunter2"}}},
		"repeats":      {Tokens: []web.Token{{Name: "a", Secret: secret}, {Name: "b", Secret: secret}}},
		"no token":     {Readers: web.IdentifiedReaders},
	} {
		_, err := web.New(engine, options)
		assert.ErrorContains(t, err, want)
	}
}

func TestOtherProjectsStayOutOfSight(t *testing.T) {
	s := newSite(t, func(o *web.Options) { o.Projects = []string{"shop"} })
	for _, project := range []string{"shop", "bank"} {
		run := s.next("main", knownFlake)
		run.Project = project
		s.triage(run)
	}
	p := s.proposeRepair("bank")
	for _, path := range []string{"", "runs", "tests?q=test", "proposals?state=all", "audit", "metrics"} {
		assert.NotContains(t, s.page(path), "bank", path)
	}
	for _, path := range []string{"?project=bank", "run?project=bank&id=2", "run?id=2", testPath(flakyTest) + "&project=bank", "proposal?id=" + p.ID, "proposal?project=bank&id=" + p.ID, "patch?id=" + p.ID, "quarantine?project=bank&id=" + p.ID} {
		assert.Equal(t, http.StatusNotFound, s.get(path).Code, path)
	}
	assert.Equal(t, []any{"shop"}, s.api("run?id=1", "project"))
	assert.Equal(t, http.StatusNotFound, s.do(http.MethodPost, "decide", approval(p), bearer(secret)).Code)
	assert.Equal(t, http.StatusNotFound, s.post("decide", picks("approved", p)).Code)
}

func TestOnlyScannedFilesAreServed(t *testing.T) {
	s := newSite(t, withScan)
	assert.Contains(t, s.page(sourcePath(sourceFile)), "package cart</code>")
	for _, file := range []string{"secrets.txt", "cart/../secrets.txt", "./" + sourceFile, "cart", ""} {
		assert.Equal(t, http.StatusNotFound, s.get(sourcePath(file)).Code, file)
	}
	for _, path := range []string{"secrets.txt", "templates/layout.html", "assets/style.css"} {
		assert.Equal(t, http.StatusNotFound, s.get(path).Code, path)
	}
}
