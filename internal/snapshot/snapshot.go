// Package snapshot keeps the page snapshots of each test's last pass, and compares
// a failure's snapshot with them.
package snapshot

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/snapshot/dom"
	"github.com/flakewarden/flakewarden/internal/testsource"
)

const (
	// maxPages and maxKept bound the number and the bytes of one pass's snapshots. The latest are kept.
	maxPages = 8
	maxKept  = 2 << 20
	// batchSize bounds the memory that waits for one write.
	batchSize = 64
)

// LastPass holds the snapshots of a test's last pass on one branch.
type LastPass struct {
	Time  time.Time `json:"time"`
	Pages []string  `json:"pages"`
}

// Keeper does the package's work for one run.
type Keeper struct {
	Records evidence.Records
	Logger  *slog.Logger
	// Branch is the run's, or empty for the main branch, whose passes serve every branch.
	Branch string
}

// Any reports whether the run has a snapshot.
func Any(run *evidence.Run) bool {
	for i := range run.Results {
		if slices.ContainsFunc(run.Results[i].Attachments, isPage) {
			return true
		}
	}
	return false
}

func isPage(a evidence.Attachment) bool {
	if a.Path != "" && len(a.Body) == 0 {
		return hasPageName(a.Path)
	}
	return strings.HasPrefix(strings.ToLower(a.ContentType), "text/html") || a.ContentType == "" && hasPageName(a.Name)
}

func hasPageName(name string) bool {
	return slices.Contains([]string{".html", ".htm", ".xhtml"}, strings.ToLower(filepath.Ext(name)))
}

// read returns the attempt's latest snapshots, oldest first. One that cannot be
// read is only missing evidence, and must not stop the triage.
func (k Keeper) read(ctx context.Context, r *evidence.Result, limit int) (pages []*dom.Page) {
	for _, a := range slices.Backward(r.Attachments) {
		if !isPage(a) || limit == 0 {
			continue
		}
		limit--
		data, err := a.Body, error(nil)
		if len(data) == 0 && a.Path != "" {
			data, err = testsource.ReadFile(os.DirFS(filepath.Dir(a.Path)), filepath.Base(a.Path), dom.MaxSize)
		}
		var page *dom.Page
		if err == nil {
			page, err = dom.Parse(bytes.NewReader(data))
		}
		if err != nil {
			k.Logger.WarnContext(ctx, "a page snapshot was passed over", "test", r.String(), "error", err)
			continue
		}
		pages = slices.Insert(pages, 0, page)
	}
	return pages
}

func key(run *evidence.Run, test evidence.Test, branch string) string {
	return record.Key(record.Page, run.Project, record.Digest(test.Suite, test.Name, test.Variant), branch)
}

// Compare sets DOMDiff and Element on each failed attempt that has a snapshot
// and has neither yet. It writes nothing to the store.
func (k Keeper) Compare(ctx context.Context, run *evidence.Run) error {
	passes := lastPasses(run)
	for i := range run.Results {
		r := &run.Results[i]
		if r.Outcome != evidence.Fail || r.DOMDiff != "" || r.Element != nil {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		failed := k.read(ctx, r, 1)
		if len(failed) == 0 {
			continue
		}
		var passed []*dom.Page
		pass := passes[r.Test]
		retried := pass != nil && !pass.Namesake &&
			(pass.Stage == evidence.StageRetry || pass.Stage == evidence.StageFirst && pass.Report == r.Report)
		if retried {
			passed = k.read(ctx, pass, maxPages)
		}
		if len(passed) == 0 {
			var err error
			passed, err = k.stored(ctx, run, r.Test)
			if err != nil {
				return err
			}
		}
		r.DOMDiff, r.Element = dom.Examine(r.Message+"\n"+r.Stack, passed, failed[0])
		if retried && r.Element != nil && r.Element.Fate == evidence.Removed {
			r.Element.Fate = evidence.Late // The same code found it on another try.
		}
	}
	return nil
}

// lastPasses returns the last fresh pass of each test that has attachments in any attempt.
func lastPasses(run *evidence.Run) map[evidence.Test]*evidence.Result {
	passes := map[evidence.Test]*evidence.Result{}
	for i := range run.Results {
		r := &run.Results[i]
		if _, attached := passes[r.Test]; attached || len(r.Attachments) > 0 {
			if r.Outcome == evidence.Pass && !r.Cached {
				passes[r.Test] = r
			} else if !attached {
				passes[r.Test] = nil
			}
		}
	}
	return passes
}

// stored returns the pages of the test's last pass on this branch or, failing that, on the main branch.
func (k Keeper) stored(ctx context.Context, run *evidence.Run, test evidence.Test) (pages []*dom.Page, err error) {
	for _, branch := range slices.Compact([]string{k.Branch, ""}) {
		last, version, err := record.Get[LastPass](ctx, k.Records, key(run, test, branch))
		if err != nil {
			return nil, err
		} else if version == 0 {
			continue
		}
		for _, markup := range last.Pages {
			if page, err := dom.Parse(strings.NewReader(markup)); err == nil {
				pages = append(pages, page)
			}
		}
		break
	}
	return pages, nil
}

// Keep stores the snapshots of the run's passes, in place of any that are older.
func (k Keeper) Keep(ctx context.Context, run *evidence.Run) error {
	batch := map[string]LastPass{}
	for test, pass := range lastPasses(run) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if pass == nil {
			continue
		}
		if kept := k.snapshots(ctx, pass); len(kept) > 0 {
			batch[key(run, test, k.Branch)] = LastPass{run.Time, kept}
		}
		if len(batch) == batchSize {
			if err := k.write(ctx, batch); err != nil {
				return err
			}
			clear(batch)
		}
	}
	return k.write(ctx, batch)
}

func (k Keeper) snapshots(ctx context.Context, pass *evidence.Result) (kept []string) {
	room := maxKept
	for _, page := range slices.Backward(k.read(ctx, pass, maxPages)) {
		switch markup := page.HTML(); {
		case slices.Contains(kept, markup):
		case len(markup) > room:
			k.Logger.WarnContext(ctx, "a page snapshot is too large to keep", "test", pass.String(), "bytes", len(markup))
		default:
			kept, room = slices.Insert(kept, 0, markup), room-len(markup)
		}
	}
	return kept
}

func (k Keeper) write(ctx context.Context, batch map[string]LastPass) error {
	return record.Retry(ctx, func() error {
		var records []evidence.Record
		for key, pass := range batch {
			last, version, err := record.Get[LastPass](ctx, k.Records, key)
			if err != nil {
				return err
			} else if last.Time.After(pass.Time) {
				continue
			}
			r, err := record.Encode(key, version, pass)
			if err != nil {
				return err
			}
			records = append(records, r)
		}
		if len(records) == 0 {
			return nil
		}
		return k.Records.Put(ctx, records...)
	})
}
