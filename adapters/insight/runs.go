package insight

import (
	"context"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/judge"
	"github.com/flakewarden/flakewarden/internal/text"
)

// The statuses of a run that has no stored verdicts. It is [flakewarden.Green] only if nothing at all went wrong.
const (
	// StatusFailed means that tests were lost, or that one failed and did not pass on retry.
	StatusFailed flakewarden.Status = "failed"
	// StatusRecovered means that every test that failed passed on retry.
	StatusRecovered flakewarden.Status = "recovered"
)

// Run is how one run went.
type Run struct {
	Project string             `json:"project"`
	ID      string             `json:"id"`
	Time    time.Time          `json:"time"`
	Commit  string             `json:"commit"`
	Branch  string             `json:"branch"`
	Author  string             `json:"author"`
	Status  flakewarden.Status `json:"status"`
	// Failed counts the tests with a failed attempt.
	Failed int `json:"failed"`
	// Flaked is whether a flake hit it, Lost whether it was then not green, though no verdict blamed
	// a defect, and Seconds the test time that flakes wasted in it. [Summarise] cannot tell these.
	Flaked  bool    `json:"flaked"`
	Lost    bool    `json:"lost"`
	Seconds float64 `json:"seconds"`
	// SavedBy says what made it green though a test failed, if anything did.
	SavedBy Rescue `json:"saved_by,omitempty"`
	// Verdicts leaves out those that only follow subtests.
	Verdicts Verdicts `json:"-"`
}

// Rescue is what kept a failure from blocking a build.
type Rescue string

// The rescues. A build that needed both was saved by a quarantine.
const (
	ByRetry      Rescue = "retry"
	ByQuarantine Rescue = "quarantine"
)

// Summarise says how a run went. The assessment is nil if the store has none of it.
func Summarise(run *evidence.Run, a *flakewarden.Assessment) Run {
	failed := run.Failed()
	r := Run{
		Project: run.Project, ID: run.ID, Time: run.Time, Commit: run.Commit, Branch: run.Branch, Author: run.Author,
		Status: unjudgedStatus(run, failed), Failed: len(failed),
	}
	if a != nil { // It outranks what the attempts suggest.
		r.Status = a.Status
		for _, v := range a.Verdicts {
			r.Verdicts.count(v)
		}
	}
	switch {
	case r.Failed == 0, r.Status != flakewarden.Green && r.Status != StatusRecovered:
	case a != nil && a.SavedByQuarantine():
		r.SavedBy = ByQuarantine
	default:
		r.SavedBy = ByRetry
	}
	return r
}

func (r *Run) setHit(hit bool, seconds float64) {
	r.Flaked, r.Seconds = hit, roundSeconds(seconds)
	r.Lost = hit && (r.Status == flakewarden.Retryable || r.Status == StatusFailed)
}

func (r *Run) searchable() string {
	return text.Searchable(r.ID, r.Commit, r.Branch, r.Author, r.Project)
}

func unjudgedStatus(run *evidence.Run, failed []evidence.Test) flakewarden.Status {
	if judge.StatedLoss(run) != "" {
		return StatusFailed
	}
	status := flakewarden.Green
	for _, attempts := range history.Attempts(run, failed) {
		if !history.PassedOnRetry(history.Observe(attempts)) {
			return StatusFailed
		}
		status = StatusRecovered
	}
	return status
}

// RunFilter says which runs [Runs] returns.
type RunFilter struct {
	// Only narrows them to one kind.
	Only Kind
	// Search narrows them to those that have each of its words, in any letter case,
	// in their ID, commit, branch, author or project.
	Search string
	// Offset is how many of the newest to pass over, and Limit how many to return. Zero returns all.
	Offset, Limit int
}

// Runs returns those that fit the filter, newest first, and how many there are before the offset and the limit.
func Runs(ctx context.Context, store flakewarden.Store, opts Options, f RunFilter) (runs []Run, total int, err error) {
	runs, err = ask(ctx, store, opts, func(all []*summary) (runs []Run, err error) {
		runs, total, err = f.apply(ctx, all, windowStart(all, opts))
		return runs, err
	})
	return runs, total, err
}

// apply reads pages from the newest back, until no other could have one of the runs that are wanted.
func (f RunFilter) apply(ctx context.Context, all []*summary, since time.Time) (runs []Run, total int, _ error) {
	runs = []Run{}
	wanted, search := f.Offset+f.Limit, text.NewSearch(f.Search)
	if len(search) > 0 {
		for _, s := range all {
			if err := s.shelf.readAhead(ctx, searchParts); err != nil {
				return nil, 0, err
			}
		}
	}
	for _, p := range newestPages(all) {
		n, known, err := p.countFound(ctx, f.Only, since, search)
		if err != nil {
			return nil, 0, err
		}
		hasEnough := f.Limit > 0 && len(runs) >= wanted && !runs[wanted-1].Time.Before(p.Last)
		if n == 0 || known && hasEnough {
			total += n
			continue
		}
		var read []Run
		if err := p.shelf.get(ctx, pagePart(p.number), &read); err != nil {
			return nil, 0, err
		}
		read = slices.DeleteFunc(read, func(r Run) bool {
			return r.Time.Before(since) || r.tally().Count(f.Only) == 0 || !search.FindsIn(r.searchable())
		})
		total += len(read)
		// Only the pages of several projects overlap.
		older := sort.Search(len(runs), func(i int) bool { return runs[i].Time.Before(p.Last) })
		slices.Reverse(read)
		runs = append(runs, read...)
		slices.SortStableFunc(runs[older:], func(a, b Run) int { return b.Time.Compare(a.Time) })
	}
	if f.Limit > 0 {
		runs = runs[:min(wanted, len(runs))]
	}
	return runs[min(f.Offset, len(runs)):], total, nil
}

// placedPage is a page with where to find it.
type placedPage struct {
	*page
	shelf  *shelf
	number int
}

// countFound is count for the runs that the search finds. Where only the runs
// themselves can tell, known is false and n is the most that there may be.
func (p placedPage) countFound(
	ctx context.Context, kind Kind, since time.Time, search text.Search,
) (n int, known bool, _ error) {
	ofKind := p.count(kind, since)
	if ofKind == 0 || len(search) == 0 {
		return ofKind, true, nil
	}
	var lines string
	if err := p.shelf.get(ctx, searchPart(p.number), &lines); err != nil {
		return 0, false, err
	}
	for line := range strings.Lines(lines) {
		if search.FindsIn(line) {
			n++
		}
	}
	return n, ofKind == p.count(AllRuns, time.Time{}), nil
}

// newestPages orders the pages by their last runs, the newest first.
func newestPages(all []*summary) (pages []placedPage) {
	for _, s := range all {
		for i := range slices.Backward(s.Pages) {
			pages = append(pages, placedPage{&s.Pages[i], s.shelf, i})
		}
	}
	slices.SortStableFunc(pages, func(a, b placedPage) int { return b.Last.Compare(a.Last) })
	return pages
}
