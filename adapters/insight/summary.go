package insight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/record"
)

// A summary is what one project's history comes to. It is kept in the store's records, in parts,
// so that a question reads only what it needs. All of it can be made again from the runs.
//
// Runs up to a checkpoint are settled: they were summed up once, and are read again only if a change
// reaches back to them. The later ones, to which shards and verdicts still come, are read by each update.
type summary struct {
	head
	shelf      *shelf
	store      flakewarden.Store
	project    string
	mainBranch string
}

// summaryFormat changes with the parts' types, and with any rule that they follow from.
const summaryFormat = 1

// The parts of a summary, beside those of a page of runs and one test's record.
const (
	headPart       = "head"       // head
	progressPart   = "progress"   // progress
	checkpointPart = "checkpoint" // checkpoint, which only an update reads
	trackedPart    = "tracked"    // []trackedTest
	settledPart    = "settled"    // []failedTest, of the settled runs
	recentPart     = "recent"     // []failedTest, of the later ones
)

// head is the part that every question reads.
type head struct {
	Format   int
	Progress progress
	// Newest is the time of the newest trusted run, and Present the time that ages were measured from.
	Newest, Present time.Time
	// Flakes is highest impact first, and Pages oldest first.
	Flakes []rankedFlake
	Pages  []page
}

// progress tells what the next update will cost. It is a part of its own too, which is read faster than the head.
type progress struct {
	// Seen is the count of the project's changes that the summary takes in.
	Seen int64
	// Settled is the time of the checkpoint, or zero.
	Settled time.Time
	// Tracked counts the tests whose latest runs each update reads.
	Tracked int
}

// present is the time that ages are measured from: that of the newest run, unless
// that is dated in the future, which must not age the rest.
func (h *head) present(now time.Time) time.Time {
	if h.Newest.Before(now) {
		return h.Newest
	}
	return now
}

// open returns the project's summary as it is stored, which is empty if there is none that can be used.
func open(ctx context.Context, store flakewarden.Store, project string, opts Options) (*summary, error) {
	s := &summary{store: store, project: project, mainBranch: opts.MainBranch}
	s.shelf = newShelf(store, project, opts.MainBranch)
	err := s.shelf.get(ctx, headPart, &s.head)
	if errors.Is(err, errUnusable) || err == nil && s.Format != summaryFormat {
		s.head, err = head{}, nil
	}
	return s, err
}

// current returns the project's summary, with every change that was made before the call.
func current(ctx context.Context, store flakewarden.Store, project string, opts Options) (*summary, error) {
	changes, err := history.LoadChanges(ctx, store, project)
	if err != nil {
		return nil, fmt.Errorf("read the changes to history: %w", err)
	}
	var s *summary
	err = record.Retry(ctx, func() (err error) {
		if s, err = open(ctx, store, project, opts); err != nil {
			return err
		}
		now := opts.now()
		isCurrent := s.Format != 0 && s.Progress.Seen >= changes.Count
		if isCurrent && s.Present.Equal(s.present(now)) {
			return nil
		}
		// While a run is dated in the future, ages change with each question.
		if err := s.update(ctx, now); err != nil || isCurrent && s.Newest.After(now) {
			return err
		}
		// A store that cannot be written has its summary made for each question.
		if err := s.save(ctx); errors.Is(err, evidence.ErrConflict) {
			return err
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("sum up the history: %w", err)
	}
	return s, nil
}

// ask puts a question to the current summaries of the options' projects that have runs, in the
// order of their names. If one of them is replaced meanwhile, it asks again.
func ask[T any](
	ctx context.Context, store flakewarden.Store, opts Options, question func([]*summary) (T, error),
) (answer T, _ error) {
	err := record.Retry(ctx, func() error {
		all, err := summaries(ctx, store, opts)
		if err == nil {
			answer, err = question(all)
		}
		return err
	})
	return answer, err
}

// askProject is ask for one project, with a reader for what its summary leaves out.
func askProject[T any](
	ctx context.Context, store flakewarden.Store, project string, opts Options,
	question func(*summary, *reader) (T, error),
) (answer T, _ error) {
	r, err := newReader(ctx, store, project, opts.MainBranch)
	if err != nil {
		return answer, err
	}
	err = record.Retry(ctx, func() error {
		s, err := current(ctx, store, project, opts)
		if err == nil {
			answer, err = question(s, r)
		}
		return err
	})
	return answer, err
}

// save leaves alone a store that no engine of this version has written to, since writing would upgrade it.
func (s *summary) save(ctx context.Context) error {
	if len(s.Pages) == 0 { // A name that someone made up takes no room.
		return nil
	}
	if s.Progress.Seen == 0 {
		if others, err := s.store.List(ctx, record.Key(record.Changes)); err != nil || len(others) == 0 {
			return err
		}
	}
	return s.shelf.save(ctx)
}

func summaries(ctx context.Context, store flakewarden.Store, opts Options) ([]*summary, error) {
	names, err := projectNames(ctx, store, opts.Projects)
	if err != nil {
		return nil, err
	}
	var all []*summary
	for _, name := range names {
		s, err := current(ctx, store, name, opts)
		if err != nil {
			return nil, err
		} else if len(s.Pages) > 0 {
			all = append(all, s)
		}
	}
	return all, nil
}

// A ProjectLister is a store that can name its projects. Of any other, a question
// about all projects has to read the runs to find them.
type ProjectLister interface {
	// Projects returns the name of each project that has runs, and perhaps of others, in any order.
	Projects(ctx context.Context) ([]string, error)
}

func projectNames(ctx context.Context, store flakewarden.Store, named []string) ([]string, error) {
	if named != nil {
		return slices.Compact(slices.Sorted(slices.Values(named))), nil
	}
	if lister, ok := store.(ProjectLister); ok {
		names, err := lister.Projects(ctx)
		slices.SortFunc(names, cmp.Compare)
		return names, err
	}
	found := map[string]bool{}
	for run, err := range store.Runs(ctx, evidence.RunQuery{FailedTestsOnly: true}) {
		if err != nil {
			return nil, fmt.Errorf("read the runs: %w", err)
		}
		found[run.Project] = true
	}
	return slices.Sorted(maps.Keys(found)), nil
}
