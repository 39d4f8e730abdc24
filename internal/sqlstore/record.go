package sqlstore

import (
	"context"
	"encoding/binary"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/sqlstore/codec"
)

// Record implements flakewarden.Store.
func (s *Store) Record(ctx context.Context, run evidence.Run) (evidence.Run, error) {
	var whole evidence.Run
	err := s.write(ctx, func(t *tx) (err error) {
		whole, err = t.record(run)
		return err
	})
	if err != nil {
		return evidence.Run{}, err
	}
	whole.Time = whole.Time.UTC()
	return whole, nil
}

type withoutOrder struct{}

// WithoutOrder returns the context in which to record a copy from a store that did not
// keep the order of its tests. The order in which they come then is not taken for it.
func WithoutOrder(ctx context.Context) context.Context {
	return context.WithValue(ctx, withoutOrder{}, true)
}

// runRow is where a run is stored. The id of a new one is 0.
type runRow struct{ id, span int64 }

func (t *tx) findRun(p project, id string) (row runRow, err error) {
	const query = "SELECT id, span FROM flakewarden_runs WHERE project = $1 AND id_digest = $2"
	_, err = t.row(query, []any{p.id, digest(id)}, &row.id, &row.span)
	return row, err
}

func (t *tx) record(run evidence.Run) (evidence.Run, error) {
	p, err := t.lockProject(run.Project)
	if err != nil {
		return run, err
	}
	row, err := t.findRun(p, run.ID)
	if err != nil {
		return run, err
	}
	ordered := t.ctx.Value(withoutOrder{}) == nil
	run.Ordered = ordered
	if row.id != 0 {
		held, err := t.wholeRun(p, row.id)
		if err != nil {
			return run, err
		}
		var changed bool
		if run, changed = held.Merge(run); !changed {
			return run, nil
		}
		run.Ordered = held.Ordered && ordered
	}
	err = t.save(p, row, &run)
	return run, err
}

// save clears run.Ordered if the order is not worth keeping.
func (t *tx) save(p project, row runRow, run *evidence.Run) error {
	numbers, err := t.numberTests(p, run.Results)
	if err != nil {
		return err
	}
	packed, err := t.packer.Run(run, numbers)
	if err != nil {
		return err
	}
	span, err := t.spanFor(p, row)
	if err != nil {
		return err
	}
	time, stamp := run.Time.UnixMilli(), rand.Int64()
	if row.id == 0 {
		args := []any{
			p.id, digest(run.ID), commitDigest(run.Commit), time, span.number, stamp, packed.Summary, packed.Details,
		}
		_, err = t.row(`INSERT INTO flakewarden_runs (project, id_digest, commit_digest, time, span, stamp, summary, details)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING id`, args, &row.id)
		span.Runs = append(span.Runs, row.id)
	} else {
		if err := t.deleteSlices(row.id); err != nil {
			return err
		}
		const update = "UPDATE flakewarden_runs " +
			"SET commit_digest = $2, time = $3, stamp = $4, summary = $5, details = $6 WHERE id = $1"
		err = t.exec(update, row.id, commitDigest(run.Commit), time, stamp, packed.Summary, packed.Details)
	}
	if err != nil {
		return err
	}

	rows := make([][]any, len(packed.Slices))
	for i, slice := range packed.Slices {
		rows[i] = []any{sliceID(row.id, slice.Block), slice.Data}
	}
	run.Ordered = packed.Order != nil
	if run.Ordered {
		rows = append(rows, []any{sliceID(row.id, orderBlock), packed.Order})
	}
	if err := t.insert("flakewarden_slices (id, data)", rows); err != nil {
		return err
	}
	if err := t.saveTexts(p, packed.Texts); err != nil {
		return err
	}
	span.Tests, span.oldest, span.newest = span.Tests.Union(packed.Tests), min(span.oldest, time), max(span.newest, time)
	return t.saveSpan(p, span)
}

// commitDigest is short, since a run that is found by it is checked.
func commitDigest(commit string) int64 { return int64(binary.BigEndian.Uint64(digest(commit))) }

// blockBits leaves room for four billion tests in a project.
const blockBits = 20

// orderBlock is the last block, which has no tests. A run's order lies in place of its slice.
const orderBlock = 1<<blockBits - 1

// sliceID puts a new run's slices at the end of their table, which so needs no
// other index and fills its pages.
func sliceID(run int64, block int) int64 { return run<<blockBits | int64(block) }

func splitSliceID(id int64) (run int64, block int) {
	return id >> blockBits, int(id % (1 << blockBits))
}

func (t *tx) deleteSlices(run int64) error {
	return t.exec("DELETE FROM flakewarden_slices WHERE id >= $1 AND id < $2", sliceID(run, 0), sliceID(run+1, 0))
}

// saveTexts stores those that the project does not have yet.
func (t *tx) saveTexts(p project, texts map[codec.Digest]string) error {
	for batch := range slices.Chunk(slices.Collect(maps.Keys(texts)), batchSize) {
		if err := t.eachText(p, batch, "''", func(d codec.Digest, _ []byte) error {
			delete(texts, d)
			return nil
		}); err != nil {
			return err
		}
		var rows [][]any
		for _, d := range batch {
			if text, missing := texts[d]; missing {
				rows = append(rows, []any{p.id, d[:], t.packer.Compress([]byte(text))})
			}
		}
		if err := t.insert("flakewarden_texts (project, digest, data)", rows); err != nil {
			return err
		}
	}
	return nil
}

// eachText visits the given column of those texts that exist.
func (t *tx) eachText(p project, digests []codec.Digest, column string, visit func(codec.Digest, []byte) error) error {
	args := []any{p.id}
	for _, d := range digests {
		args = append(args, d[:])
	}
	var key, data []byte
	query := "SELECT digest, " + column + " FROM flakewarden_texts WHERE project = $1 AND digest IN " +
		placeholders(1, len(digests))
	return t.each(query, args, []any{&key, &data}, func() error {
		var d codec.Digest
		copy(d[:], key)
		return visit(d, data)
	})
}
