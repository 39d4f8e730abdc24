package insight

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
)

const (
	// A run is settled once it is this many runs and this long before the newest. Few shards come later.
	unsettledRuns = 48
	unsettledTime = 2 * time.Hour
	// The checkpoint moves on by at least this many runs, so that most updates leave it as it is.
	checkpointStep = 32
	// overlapRuns is how many settled runs are read again, to know the copies of their reports.
	overlapRuns = 16
)

// checkpoint is what an update needs to know of the settled runs.
type checkpoint struct {
	// Until is the time of the last of them, and Overlap that of the first that is read again.
	Until, Overlap time.Time
	// Newest is the time of the last trusted one.
	Newest time.Time
	// Commits holds a hash of each one's commit, in order and without repeats.
	Commits []uint32
	// Crowds are those with so many failures that none counts, until their commit runs again.
	Crowds []evidence.RunInfo
	// Tests are those that are tracked, in order.
	Tests []testPast
}

func commitHash(commit string) uint32 { return crc32.ChecksumIEEE([]byte(commit)) }

// mayHaveRun is true of a few commits that no settled run has, which only costs some reading.
func (c *checkpoint) mayHaveRun(commit string) bool {
	_, found := slices.BinarySearch(c.Commits, commitHash(commit))
	return found && commit != ""
}

// update is the state of one pass over the runs that follow a summary's checkpoint.
type update struct {
	*summary
	reader *reader
	from   checkpoint
	// runs follow the old checkpoint, oldest first. The first settling of them come before the new one.
	runs     []*readRun
	settling int
	// until is the time of the new checkpoint.
	until time.Time
}

// update takes in every change so far. It writes to the shelf, and not yet to the store.
func (s *summary) update(ctx context.Context, now time.Time) error {
	changes, err := history.LoadChanges(ctx, s.store, s.project)
	if err != nil {
		return err
	}
	err = errUnusable
	if s.Format != 0 && !changes.Reach(s.Progress.Seen, s.Progress.Settled) {
		err = s.advance(ctx, now)
	}
	if errors.Is(err, errUnusable) {
		err = s.rebuild(ctx, now)
	}
	s.Progress.Seen = changes.Count
	s.shelf.put(headPart, s.head)
	s.shelf.put(progressPart, s.Progress)
	return err
}

// rebuild starts from a checkpoint before the first run.
func (s *summary) rebuild(ctx context.Context, now time.Time) error {
	if err := s.shelf.clear(ctx); err != nil {
		return err
	}
	s.head = head{Format: summaryFormat}
	s.shelf.put(checkpointPart, checkpoint{})
	s.shelf.put(trackedPart, []trackedTest{})
	s.shelf.put(settledPart, []failedTest{})
	return s.advance(ctx, now)
}

// advance reads the runs after the checkpoint, makes every answer anew, and moves the checkpoint on if it is due.
func (s *summary) advance(ctx context.Context, now time.Time) (err error) {
	u := &update{summary: s}
	if err := s.shelf.get(ctx, checkpointPart, &u.from); err != nil {
		return err
	}
	if !u.from.Until.Equal(s.Progress.Settled) {
		return errUnusable
	}
	if u.reader, err = newReader(ctx, s.store, s.project, s.mainBranch); err != nil {
		return err
	}
	if err := u.readRuns(ctx); err != nil {
		return err
	}
	u.placeCheckpoint(now)
	settled, whole, err := u.track(ctx)
	if err != nil {
		return err
	}
	records := u.reader.records(whole)
	if err := u.putTracked(ctx, records); err != nil {
		return err
	}
	s.Flakes = rankFlakes(records, s.mainBranch, s.Present)
	if err := u.putPages(ctx, records); err != nil {
		return err
	}
	if err := u.putFailedTests(ctx); err != nil {
		return err
	}
	if u.settling > 0 || len(settled) != len(u.from.Tests) {
		s.shelf.put(checkpointPart, u.nextCheckpoint(settled))
	}
	s.Progress.Settled, s.Progress.Tracked = u.until, len(records)
	return nil
}

func (u *update) readRuns(ctx context.Context) error {
	q := evidence.RunQuery{Projects: []string{u.project}, FailedTestsOnly: true}
	if !u.from.Until.IsZero() {
		q.Since = u.from.Until.Add(time.Nanosecond)
	}
	for run, err := range u.store.Runs(ctx, q) {
		if err != nil {
			return fmt.Errorf("read the runs: %w", err)
		}
		read, err := u.reader.take(ctx, &run)
		if err != nil {
			return err
		}
		u.runs = append(u.runs, read)
	}
	return nil
}

func (u *update) placeCheckpoint(now time.Time) {
	u.Newest = newestTrusted(u.runs, u.from.Newest)
	u.Present = u.present(now)
	n := max(len(u.runs)-unsettledRuns, 0)
	for ; n > 0; n-- {
		last, next, newest := u.runs[n-1].Time, u.runs[n].Time, u.runs[len(u.runs)-1].Time
		if min(now.Sub(last), newest.Sub(last)) >= unsettledTime && last.Before(next) {
			break
		}
	}
	u.until = u.from.Until
	if n >= checkpointStep {
		u.settling, u.until = n, u.runs[n-1].Time
	}
}

func newestTrusted(runs []*readRun, otherwise time.Time) time.Time {
	for _, run := range slices.Backward(runs) {
		if !run.info.Untrusted {
			return run.Time
		}
	}
	return otherwise
}

func (u *update) nextCheckpoint(tests []testPast) checkpoint {
	next := u.from
	next.Tests = tests
	if u.settling == 0 {
		return next
	}
	settling := u.runs[:u.settling]
	next.Until, next.Overlap = u.until, settling[len(settling)-overlapRuns].Time
	next.Newest = newestTrusted(settling, next.Newest)
	for _, run := range settling {
		next.Commits = append(next.Commits, commitHash(run.Commit))
		if history.Crowded(run.info) && run.Commit != "" {
			next.Crowds = append(next.Crowds, *run.info)
		}
	}
	slices.Sort(next.Commits)
	next.Commits = slices.Compact(next.Commits)
	return next
}
