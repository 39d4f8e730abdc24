package memstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
)

// Get implements evidence.Records.
func (s *Store) Get(ctx context.Context, key string) (evidence.Record, error) {
	if err := ctx.Err(); err != nil {
		return evidence.Record{}, err
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	r, ok := s.records[key]
	if !ok {
		return r, fmt.Errorf("record %s: %w", key, evidence.ErrNotFound)
	}
	r.Value = slices.Clone(r.Value)
	return r, nil
}

// Put implements evidence.Records.
func (s *Store) Put(ctx context.Context, records ...evidence.Record) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range records {
		if s.records[r.Key].Version != r.Version {
			return fmt.Errorf("record %s: %w", r.Key, evidence.ErrConflict)
		}
	}
	for _, r := range records {
		if r.Value == nil {
			delete(s.records, r.Key)
		} else {
			s.records[r.Key] = evidence.Record{Key: r.Key, Value: slices.Clone(r.Value), Version: r.Version + 1}
		}
	}
	return nil
}

// List implements evidence.Records.
func (s *Store) List(ctx context.Context, prefix string) ([]evidence.Record, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	var found []evidence.Record
	for key, r := range s.records {
		if strings.HasPrefix(key, prefix) {
			r.Value = slices.Clone(r.Value)
			found = append(found, r)
		}
	}
	slices.SortFunc(found, func(a, b evidence.Record) int { return cmp.Compare(a.Key, b.Key) })
	return found, nil
}
