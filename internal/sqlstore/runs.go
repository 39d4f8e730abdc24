package sqlstore

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/sqlstore/codec"
)

// Runs are read a page at a time, and no transaction is open while the caller has one.
const (
	failuresPage = 32
	wholePage    = 8
)

// Runs implements flakewarden.Store.
func (s *Store) Runs(ctx context.Context, q evidence.RunQuery) iter.Seq2[evidence.Run, error] {
	return func(yield func(evidence.Run, error) bool) {
		if err := s.eachRun(ctx, q, func(run evidence.Run) bool { return yield(run, nil) }); err != nil {
			yield(evidence.Run{}, err)
		}
	}
}

func (s *Store) eachRun(ctx context.Context, q evidence.RunQuery, yield func(evidence.Run) bool) error {
	var projects map[int64]project
	var ids []int64
	err := s.read(ctx, func(t *tx) (err error) {
		if projects, err = t.projects(q.Projects); err == nil {
			ids, err = t.matchingRuns(projects, q)
		}
		return err
	})
	if err != nil {
		return err
	}
	size := wholePage
	if q.FailedTestsOnly {
		size = failuresPage
	}
	for ids := range slices.Chunk(ids, size) {
		var page map[int64]*loadedRun
		if err := s.read(ctx, func(t *tx) (err error) {
			page, err = t.loadRuns(projects, ids, !q.FailedTestsOnly)
			return err
		}); err != nil {
			return err
		}
		for _, id := range ids {
			loaded := page[id]
			if loaded == nil || q.Commit != "" && q.Commit != loaded.run.Commit {
				continue // It was pruned just now, or its commit only has the same digest.
			}
			run, err := loaded.unpack(&s.packer)
			if err != nil {
				return s.dialect.Attempt(ctx, func() error { return err })
			} else if ctx.Err() != nil {
				return ctx.Err()
			} else if !yield(run) {
				return nil
			}
		}
	}
	return nil
}

// matchingRuns returns the runs' ids, oldest first.
func (t *tx) matchingRuns(projects map[int64]project, q evidence.RunQuery) ([]int64, error) {
	query := "SELECT id FROM flakewarden_runs WHERE project IN " + list(slices.Sorted(maps.Keys(projects)))
	var args []any
	add := func(clause string, arg any) {
		args = append(args, arg)
		query += fmt.Sprintf(" %s $%d", clause, len(args))
	}
	if q.ID != "" {
		add("AND id_digest =", digest(q.ID))
	}
	if q.Commit != "" {
		add("AND commit_digest =", commitDigest(q.Commit))
	}
	if !q.Since.IsZero() {
		add("AND time >=", q.Since.Add(time.Millisecond-1).UnixMilli())
	}
	if !q.Until.IsZero() {
		add("AND time <=", q.Until.UnixMilli())
	}
	query += " ORDER BY time DESC, id DESC"
	if q.Limit > 0 {
		add("LIMIT", q.Limit)
	}
	var ids []int64
	var id int64
	err := t.each(query, args, []any{&id}, func() error {
		ids = append(ids, id)
		return nil
	})
	slices.Reverse(ids)
	return ids, err
}

// loadedRun is a run whose passing results, which take far more memory once
// unpacked, are still packed. Its names are nil if they were not asked for.
type loadedRun struct {
	run     *evidence.Run
	summary *codec.Summary
	slices  []codec.Slice
	order   []byte
	names   map[int]codec.Names
}

func (l *loadedRun) unpack(packer *codec.Packer) (run evidence.Run, err error) {
	run = *l.run
	if l.names != nil {
		run.Results, err = packer.AllResults(l.summary, run.Results, l.slices, l.names, l.order)
		run.Ordered = l.order != nil
	}
	return run, err
}

func (t *tx) wholeRun(p project, id int64) (evidence.Run, error) {
	page, err := t.loadRuns(map[int64]project{p.id: p}, []int64{id}, true)
	if err != nil {
		return evidence.Run{}, err
	} else if page[id] == nil {
		return evidence.Run{}, codec.ErrDamaged
	}
	return page[id].unpack(&t.packer)
}

// share is one project's part of a page of runs.
type share struct {
	runs map[int64]*loadedRun
	gaps codec.Gaps
}

func (t *tx) loadRuns(projects map[int64]project, ids []int64, whole bool) (map[int64]*loadedRun, error) {
	shares, err := t.loadDetails(ids)
	if err != nil {
		return nil, err
	}
	page := make(map[int64]*loadedRun, len(ids))
	for id, share := range shares {
		p, known := projects[id]
		if !known {
			return nil, codec.ErrDamaged
		}
		if err := t.fillGaps(p, share.gaps); err != nil {
			return nil, err
		}
		if whole {
			if err := t.loadSlices(p, share.runs); err != nil {
				return nil, err
			}
		}
		for id, loaded := range share.runs {
			loaded.run.Project, page[id] = p.name, loaded
		}
	}
	return page, nil
}

// loadDetails returns the runs by the ids of their projects.
func (t *tx) loadDetails(ids []int64) (map[int64]*share, error) {
	shares := map[int64]*share{}
	var id, owner int64
	var summary, details []byte
	query := "SELECT id, project, summary, details FROM flakewarden_runs WHERE id IN " + list(ids)
	return shares, t.each(query, nil, []any{&id, &owner, &summary, &details}, func() (err error) {
		if shares[owner] == nil {
			shares[owner] = &share{runs: map[int64]*loadedRun{}, gaps: codec.Gaps{}}
		}
		loaded := &loadedRun{}
		shares[owner].runs[id] = loaded
		if loaded.summary, err = codec.UnpackSummary(summary); err == nil {
			loaded.run, err = t.packer.Details(loaded.summary, details, shares[owner].gaps)
		}
		return err
	})
}

func (t *tx) fillGaps(p project, gaps codec.Gaps) error {
	for batch := range slices.Chunk(slices.Collect(maps.Keys(gaps)), batchSize) {
		if err := t.eachText(p, batch, "data", func(d codec.Digest, sealed []byte) error {
			data, err := t.packer.Expand(sealed)
			text := string(data)
			for _, gap := range gaps[d] {
				*gap = text
			}
			delete(gaps, d)
			return err
		}); err != nil {
			return err
		}
	}
	if len(gaps) > 0 {
		return codec.ErrDamaged
	}
	return nil
}

func (t *tx) loadSlices(p project, runs map[int64]*loadedRun) error {
	blocks := map[int]bool{}
	for run, loaded := range runs {
		if err := t.readSlices(run, loaded); err != nil {
			return err
		}
		for _, slice := range loaded.slices {
			blocks[slice.Block] = true
		}
	}
	names, err := t.names(p, slices.Sorted(maps.Keys(blocks)))
	for _, loaded := range runs {
		loaded.names = names
	}
	return err
}

// readSlices sets the slices and the order of the run with that id.
func (t *tx) readSlices(run int64, into *loadedRun) error {
	var id int64
	var data []byte
	const query = "SELECT id, data FROM flakewarden_slices WHERE id >= $1 AND id < $2 ORDER BY id"
	return t.each(query, []any{sliceID(run, 0), sliceID(run+1, 0)}, []any{&id, &data}, func() error {
		if _, block := splitSliceID(id); block == orderBlock {
			into.order = data
		} else {
			into.slices = append(into.slices, codec.Slice{Block: block, Data: data})
		}
		return nil
	})
}
