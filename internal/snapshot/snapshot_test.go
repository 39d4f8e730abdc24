package snapshot

import (
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/memstore"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

func attempt(outcome evidence.Outcome, pages ...string) evidence.Result {
	r := evidence.Result{Test: evidence.Test{Name: "pays"}, Outcome: outcome}
	for _, page := range pages {
		r.Attachments = append(r.Attachments, evidence.Attachment{ContentType: "text/html; charset=utf-8", Body: []byte(page)})
	}
	return r
}

func keeper() Keeper { return Keeper{Records: memstore.New(), Logger: slog.New(slog.DiscardHandler)} }

func keep(t *testing.T, k Keeper, day int, results ...evidence.Result) []LastPass {
	t.Helper()
	require.NoError(t, k.Keep(t.Context(), &evidence.Run{Time: time.Date(2026, 3, day, 0, 0, 0, 0, time.UTC), Results: results}))
	kept, err := record.List[LastPass](t.Context(), k.Records, record.Key(record.Page))
	require.NoError(t, err)
	return kept
}

func TestOnlyANewerFreshPassReplacesTheKeptOne(t *testing.T) {
	k := keeper()
	want := keep(t, k, 2, attempt(evidence.Pass, "<p>Kept"))
	cached := attempt(evidence.Pass, "<p>Cached")
	cached.Cached = true
	assert.Equal(t, want, keep(t, k, 1, attempt(evidence.Pass, "<p>Older")))
	assert.Equal(t, want, keep(t, k, 3, cached))
	assert.Equal(t, want, keep(t, k, 3, attempt(evidence.Fail, "<p>Failed")))
	assert.Contains(t, keep(t, k, 3, attempt(evidence.Pass, "<p>Newer"))[0].Pages[0], "Newer")
}

func TestWhatIsKeptIsBounded(t *testing.T) {
	var many []string
	for i := range 2 * maxPages {
		many = append(many, "<p>"+strconv.Itoa(i))
	}
	pages := keep(t, keeper(), 1, attempt(evidence.Pass, many...))[0].Pages
	require.Len(t, pages, maxPages)
	assert.Contains(t, pages[maxPages-1], "<p>15<")

	assert.Len(t, keep(t, keeper(), 1, attempt(evidence.Pass, "<p>Twice", "<p>Twice"))[0].Pages, 1)
	assert.Empty(t, keep(t, keeper(), 1, attempt(evidence.Pass, strings.Repeat("&", maxKept/4))))
}

func TestManyTestsAreAllKept(t *testing.T) {
	results := make([]evidence.Result, batchSize+1)
	for i := range results {
		results[i] = attempt(evidence.Pass, "<p>Hi")
		results[i].Name = strconv.Itoa(i)
	}
	assert.Len(t, keep(t, keeper(), 1, results...), len(results))
}

func TestOnlyRegularHTMLFilesAreRead(t *testing.T) {
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, map[string]string{"page.HTML": "<p>Page", "key.pem": "private", "folder.html/a": ""})
	require.NoError(t, os.Symlink("key.pem", filepath.Join(dir, "link.html")))
	pass := attempt(evidence.Pass)
	for _, name := range []string{"page.HTML", "key.pem", "link.html", "folder.html", "missing.html"} {
		pass.Attachments = append(pass.Attachments, evidence.Attachment{ContentType: "text/html", Path: filepath.Join(dir, name)})
	}
	assert.Equal(t, []string{"<html><head></head><body><p>Page</p></body></html>"}, keep(t, keeper(), 1, pass)[0].Pages)
}
