package sqlstore

import (
	"context"
	"slices"

	"github.com/flakewarden/flakewarden/internal/sqlstore/codec"
)

// DeleteRuns removes those of the project's runs that exist, each wholly or not at all.
func (s *Store) DeleteRuns(ctx context.Context, project string, ids ...string) error {
	// Short transactions let runners record in between.
	for batch := range slices.Chunk(ids, batchSize) {
		if err := s.write(ctx, func(t *tx) error {
			p, err := t.findProject(project, t.dialect.ForUpdate)
			for i := 0; i < len(batch) && err == nil; i++ {
				err = t.deleteRun(p, batch[i])
			}
			return err
		}); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (t *tx) deleteRun(p project, id string) error {
	row, err := t.findRun(p, id)
	if err != nil || row.id == 0 {
		return err
	}
	span, err := t.spanFor(p, row)
	if err != nil {
		return err
	}
	span.Runs = slices.DeleteFunc(span.Runs, func(run int64) bool { return run == row.id })
	if err := t.saveSpan(p, span); err != nil {
		return err
	}
	if err := t.deleteSlices(row.id); err != nil {
		return err
	}
	return t.exec("DELETE FROM flakewarden_runs WHERE id = $1", row.id)
}

// Compact drops the traces and test names that only deleted runs had, and frees
// the space of all that was deleted.
func (s *Store) Compact(ctx context.Context) error {
	var projects map[int64]project
	if err := s.read(ctx, func(t *tx) (err error) {
		projects, err = t.projects(nil)
		return err
	}); err != nil {
		return err
	}
	for _, p := range projects {
		if err := s.write(ctx, func(t *tx) error { return t.sweep(p) }); err != nil {
			return err
		}
	}
	for _, statement := range s.dialect.Reclaim {
		if err := s.dialect.Attempt(ctx, func() error {
			_, err := s.db.ExecContext(ctx, statement)
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

func (t *tx) sweep(p project) error {
	if _, err := t.lockProject(p.name); err != nil {
		return err
	}
	spans, err := t.spans(p, "")
	if err != nil {
		return err
	}
	var tests codec.Set
	texts := map[codec.Digest]bool{}
	for _, span := range spans {
		tests = tests.Union(span.Tests)
		shares, err := t.loadDetails(span.Runs)
		if err != nil {
			return err
		}
		for _, share := range shares {
			for d := range share.gaps {
				texts[d] = true
			}
		}
	}
	if err := t.sweepTexts(p, texts); err != nil {
		return err
	}
	return t.sweepNames(p, tests)
}

func (t *tx) sweepTexts(p project, keep map[codec.Digest]bool) error {
	var unused []any
	var key []byte
	if err := t.each("SELECT digest FROM flakewarden_texts WHERE project = $1", []any{p.id}, []any{&key}, func() error {
		if len(key) != len(codec.Digest{}) || !keep[codec.Digest(key)] {
			unused = append(unused, key)
		}
		return nil
	}); err != nil {
		return err
	}
	for batch := range slices.Chunk(unused, batchSize) {
		query := "DELETE FROM flakewarden_texts WHERE project = $1 AND digest IN " + placeholders(1, len(batch))
		if err := t.exec(query, append([]any{p.id}, batch...)...); err != nil {
			return err
		}
	}
	return nil
}

func (t *tx) sweepNames(p project, keep codec.Set) error {
	changed := map[int]codec.Names{}
	if err := t.eachBlock(p, func(block int, names codec.Names) {
		kept := slices.Clone(names)
		for place := range kept {
			if kept[place].Used && !keep.Has(block*codec.BlockSize+place) {
				kept[place], changed[block] = codec.Name{}, kept
			}
		}
	}); err != nil {
		return err
	}
	for block, names := range changed {
		var err error
		if slices.ContainsFunc(names, func(n codec.Name) bool { return n.Used }) {
			err = t.saveBlock(p, block, names)
		} else {
			err = t.exec("DELETE FROM flakewarden_names WHERE project = $1 AND block = $2", p.id, block)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
