package web_test

import (
	"context"
	"errors"
	"html"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/web"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
	"github.com/flakewarden/flakewarden/route"
	"github.com/flakewarden/flakewarden/scan"
)

func TestEmptyPagesSayWhatToDo(t *testing.T) {
	s := newSite(t)
	for path, want := range map[string]string{
		"": "flakewarden triage -", "runs": "flakewarden import", "tests": "flakewarden triage", "proposals": "flakewarden triage",
		"quarantines": "Approve a quarantine", "audit": "flakewarden triage", "scan": "serve --scan", "tests?q=x": "clear the search",
	} {
		assert.Contains(t, s.page(path), want, path)
		if path != "" {
			assert.NotContains(t, s.page("api/v1/"+path), "null", path)
		}
	}
}

func TestMarkupStaysText(t *testing.T) {
	s := newSite(t, withScan)
	p := s.flakes()
	s.do(http.MethodPost, "decide", approval(p), bearer(secret))
	paths := append(pages(p), "proposal?id="+s.proposeRepair("").ID, "runs?q="+url.QueryEscape(markup), "login?next="+url.QueryEscape(markup))
	for _, path := range paths {
		w := s.get(path)
		assert.Contains(t, w.Header().Get("Content-Security-Policy"), "default-src 'none'")
		assert.NotRegexp(t, `<script|<img id|href="javascript`, w.Body.String(), path)
		if path != "runs" {
			assert.Contains(t, html.UnescapeString(w.Body.String()), markup, path)
		}
	}
}

func TestTheOverviewCountsBuildsAndVerdicts(t *testing.T) {
	s := newSite(t)
	s.flakes()
	require.Equal(t, flakewarden.Retryable, s.triage(s.next("topic", knownFlake)).Status)
	require.Equal(t, flakewarden.Red, s.triage(s.next("broken", "NullPointerException: the cart has no owner")).Status)
	for field, want := range map[string][]any{
		"builds": {42.0}, "flaked": {3.0}, "lost": {1.0}, "pending": {1.0}, "quarantines": {0.0},
		"periods.builds": {23.0, 19.0}, "periods.lost": {0.0, 1.0},
		"verdicts.flaky": {3.0}, "verdicts.real_defect": {1.0}, "verdicts.environment": {0.0},
		"flakes.items.name": {flakyTest.Name}, "flakes.items.owner": {"a@example.com"},
	} {
		assert.Equal(t, want, s.api("overview", field), field)
	}
	assert.Equal(t, []any{19.0}, s.api("overview?days=1", "builds"))
	assert.Equal(t, []any{"41"}, s.api("runs?only=lost", "items.id"))
	assert.Contains(t, s.page(""), "Failed in 4 of the last 40 runs")
	assert.Contains(t, s.page("run?id=42"), "Blocked by 1 unexplained failure")
	assert.Regexp(t, `(?s)>unexplained</span>.*>unproven</span>.*Next:</b> Run it again`, s.page("run?id=42"))
	assert.Contains(t, s.page(testPath(flakyTest)), "passed on a plain retry")
}

func TestAssignedOwnersOutrankAuthors(t *testing.T) {
	s := newSite(t, func(o *web.Options) { o.Owners = map[string]string{flakyTest.Suite: "@shop/cart-team"} })
	s.flakes()
	assert.Equal(t, []any{"@shop/cart-team"}, s.api("overview", "flakes.items.owner"))
}

func TestLongHistoriesGetLongerPeriods(t *testing.T) {
	for days, want := range map[int][]any{
		60:   {"week", 10, "2026-03-02T00:00:00Z"},
		400:  {"month", 14, "2026-03-01T00:00:00Z"},
		4000: {"year", 12, "2026-01-01T00:00:00Z"},
	} {
		s := newSite(t)
		s.wait(4 * 24 * time.Hour)
		s.triage(s.next("main", ""))
		s.wait(time.Duration(days) * 24 * time.Hour)
		s.triage(s.next("main", ""))
		starts := s.api("overview", "periods.start")
		assert.Contains(t, s.page(""), "by "+want[0].(string))
		assert.Equal(t, want[1:], []any{len(starts), starts[0]})
	}
}

func TestImportedHistoryNeedsNoVerdicts(t *testing.T) {
	s := newSite(t)
	cutOff := s.next("main", "")
	cutOff.Incomplete = "the report was cut off"
	for _, run := range []evidence.Run{cutOff, s.next("main", ""), s.next("main", knownFlake, ""), s.next("main", knownFlake)} {
		require.NoError(t, s.Record(t.Context(), run))
	}
	assert.Equal(t, []any{"failed", "recovered", "green", "failed"}, s.api("runs", "items.status"))
	assert.Equal(t, []any{flakyTest.Name}, s.api("overview", "flakes.items.name"))
	assert.Equal(t, []any{"fail", "pass"}, s.api("run?id=3", "failures.items.attempts.outcome"))
	assert.Contains(t, s.page("run?id=1"), "the report was cut off")
	assert.Contains(t, s.page("run?id=4"), "LockTimeout")
	assert.Contains(t, s.page(testPath(flakyTest)), "flaky by history")
}

func TestAJobThatDiedHasAPage(t *testing.T) {
	s := newSite(t)
	s.triage(evidence.Run{ID: "1", Log: "write /tmp/x: no space left on device"})
	assert.Equal(t, []any{"job"}, s.api("run?id=1", "failures.items.suite"))
	assert.Contains(t, s.page("run?id=1"), "Tests were lost")
}

func TestATestShowsItsChangePoint(t *testing.T) {
	s := newSite(t)
	for i := range 150 {
		message := ""
		if i >= 140 {
			message = knownFlake
		}
		require.NoError(t, s.Record(t.Context(), s.next("main", message)))
	}
	page := s.page(testPath(flakyTest))
	assert.Contains(t, page, "commit-140..commit-141")
	assert.Regexp(t, `(?s)Failed in 10 of 21 runs.*<line class="mark"`, page)
	assert.Len(t, s.api(testPath(flakyTest), "timeline"), 150)
}

func TestSearchAndPaging(t *testing.T) {
	s := newSite(t, withScan)
	s.flakes()
	assert.Equal(t, []any{"38", "37"}, s.api("runs?per_page=2&page=2", "items.id"))
	assert.Equal(t, []any{"40", "4"}, s.api("runs?q=MAIN+commit-4", "items.id"))
	assert.Equal(t, []any{"40", "20"}, s.api("runs?only=failures", "items.id"))
	assert.Equal(t, []any{flakyTest.Name}, s.api("tests", "items.name"))
	assert.Equal(t, []any{flakyTest.Name, "TestSteady"}, s.api("tests?q=shop", "items.name"))
	assert.Equal(t, []any{"sleep", "wall-clock"}, s.api("scan", "findings.items.rule"))
	assert.Equal(t, []any{"wall-clock"}, s.api("scan?severity=low", "findings.items.rule"))
	assert.Contains(t, s.page("runs?q=main"), `href="./runs?page=2&amp;q=main#results"`)
	assert.Contains(t, s.page("runs?page=9"), "26–40 of 40")
	assert.Empty(t, s.api("runs?page=9", "items"))
	for _, path := range []string{"runs?page=0", "runs?page=-1", "runs?page=99999999999999999999", "runs?per_page=501", "overview?days=x"} {
		assert.Equal(t, http.StatusBadRequest, s.get(path).Code, path)
		assert.Contains(t, s.get("api/v1/"+path).Body.String(), `{"error":`, path)
	}
}

func TestAChangeIsShownAsItWouldBeWritten(t *testing.T) {
	s := newSite(t)
	page := s.page("proposal?id=" + s.proposeRepair("").ID)
	assert.Contains(t, page, `<span class="removed">--- old</span><span class="added">&#43;new\u202e`)
	for content, want := range map[string]string{
		"\x89PNG\r\n\x1a\n": `src="data:image/png;base64,`, "<svg/>": "&lt;svg/&gt;", "\x00\xff": "cannot be shown",
	} {
		p := s.propose("", route.KindBaseline, route.Change{Path: "cart.png", Content: []byte(content)})
		assert.Contains(t, s.page("proposal?id="+p.ID), want)
	}
}

func TestSourceSaysWhenItIsNotWhatWasScanned(t *testing.T) {
	s := newSite(t, withScan)
	assert.NotContains(t, s.page(sourcePath(sourceFile)), `class="notice"`)
	assert.Regexp(t, `(?s)cannot be read here.*time\.Now`, s.page(sourcePath("cart/gone_test.go")))
	s = newSite(t, withScan, func(o *web.Options) { o.Source = fstest.MapFS{sourceFile: {Data: []byte("package cart\n")}} })
	assert.Contains(t, s.page(sourcePath(sourceFile)), "changed since the scan")
}

func TestAScanOutlivesItsPaths(t *testing.T) {
	const sleepy = "package a\n\nimport (\n\t\"testing\"\n\t\"time\"\n)\n\nfunc TestA(t *testing.T) {\n\tgo work()\n\ttime.Sleep(time.Second)\n\tt.Fatal(done)\n}\n"
	t.Chdir(t.TempDir())
	testenv.WriteFiles(t, ".", map[string]string{"a/a_test.go": sleepy, "b/b_test.go": sleepy, "unasked/c_test.go": sleepy})
	s := newSite(t, func(o *web.Options) {
		_, err := o.ShowScan(t.Context(), "a", "b")
		require.NoError(t, err)
	})
	require.NoError(t, os.RemoveAll("a"))
	s.wait(time.Minute)
	assert.Equal(t, []any{"b/b_test.go"}, s.api("scan", "files.file"))
	assert.Contains(t, textOf(s.page("scan")), "a : it is gone")

	require.NoError(t, os.RemoveAll("b"))
	s.wait(time.Minute)
	assert.Equal(t, []any{"a", "b"}, s.api("scan", "problems.file"))
	assert.Empty(t, s.api("scan", "files"))
}

func TestSourceIsShownWithoutItsSecrets(t *testing.T) {
	s := newSite(t, withScan, func(o *web.Options) {
		o.Source = fstest.MapFS{sourceFile: {Data: []byte("package cart\nconst password = `hunter22`\n")}}
	})
	page := s.page(sourcePath(sourceFile))
	assert.Contains(t, page, "const password")
	assert.NotContains(t, page, "hunter22")
}

func TestAnErrorGoesToTheLogAndNotToTheVisitor(t *testing.T) {
	var log strings.Builder
	s := newSite(t, func(o *web.Options) {
		o.Logger = slog.New(slog.NewTextHandler(&log, nil))
		o.Scan = func(context.Context) (*scan.Result, error) { return nil, errors.New("a private path") }
	})
	w := s.get("scan")
	assert.Equal(t, http.StatusInternalServerError, w.Code)
	assert.NotContains(t, w.Body.String(), "a private path")
	assert.Contains(t, log.String(), "a private path")
}

func TestAnyPrefixWorks(t *testing.T) {
	s := newSite(t)
	dashboard := s.handler
	s.handler = http.StripPrefix("/tools/flakes", dashboard)
	assert.Equal(t, "./flakes/?days=30", s.get("tools/flakes?days=30").Header().Get("Location"))
	assert.NotRegexp(t, `(href|src|action)="/`, s.page("tools/flakes/"))
	assert.Contains(t, s.get("tools/flakes/no/such/page").Body.String(), `href="./../../style.css"`)
	s.handler = http.StripPrefix("/tools/flakes/", dashboard)
	assert.Contains(t, s.page("tools/flakes/"), "<h1>Overview")
	assert.Contains(t, s.page("tools/flakes/runs"), "<h1>Runs")
}

func TestMetricsEscapeTheirLabels(t *testing.T) {
	s := newSite(t)
	run := s.next("main", knownFlake, "")
	run.Project = `a"b\c`
	s.triage(run)
	odd := s.next("main", "")
	odd.Project = "two\nlines\xff"
	_, err := s.Store().Record(t.Context(), odd)
	require.NoError(t, err)

	metrics := s.page("metrics")
	for _, line := range []string{
		`flakewarden_runs{project="two\nlines` + "\uFFFD" + `"} 1`, `flakewarden_runs_flaked{project="a\"b\\c"} 1`, `flakewarden_runs_lost{project="a\"b\\c"} 0`,
		`flakewarden_runs_saved{project="a\"b\\c",by="retry"} 1`, `flakewarden_verdicts{project="a\"b\\c",label="flaky"} 1`, `flakewarden_last_run_timestamp_seconds{project="a\"b\\c"} 1772413200`,
	} {
		assert.Contains(t, metrics, line+"\n")
	}
	for line := range strings.Lines(metrics) {
		assert.Regexp(t, `^(# (HELP|TYPE) .+|flakewarden_\w+\{(\w+="([^"\\]|\\["\\n])*",?)+\} [\d.]+)\n$`, line)
	}
}
