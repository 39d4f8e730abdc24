package sqlstore

import (
	"context"

	"github.com/flakewarden/flakewarden/internal/sqlstore/codec"
)

// Stamps tell copies of a run apart without reading them. A run gets a random
// stamp whenever it is recorded, so two stores that have one stamp for it were
// copied from one file, and neither has changed the run since.
type Stamps map[stampKey]int64

type stampKey struct{ project, run codec.Digest }

// Same reports whether the run is known to be the same in both stores.
func (s Stamps) Same(other Stamps, project, runID string) bool {
	key := stampKey{codec.DigestOf(project), codec.DigestOf(runID)}
	stamp, ok := s[key]
	return ok && stamp == other[key]
}

func (s *Store) core() *Store { return s }

// StampsOf returns the stamps of a store that embeds [Store]. Any other has none.
func StampsOf(ctx context.Context, store any) (Stamps, error) {
	stamps := Stamps{}
	ours, ok := store.(interface{ core() *Store })
	if !ok {
		return stamps, nil
	}
	return stamps, ours.core().read(ctx, func(t *tx) error {
		var project, run []byte
		var stamp int64
		query := "SELECT digest, id_digest, stamp FROM flakewarden_runs JOIN flakewarden_projects p ON p.id = project"
		return t.each(query, nil, []any{&project, &run, &stamp}, func() error {
			var key stampKey
			copy(key.project[:], project)
			copy(key.run[:], run)
			stamps[key] = stamp
			return nil
		})
	})
}
