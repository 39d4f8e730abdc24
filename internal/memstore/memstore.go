// Package memstore is the store that lives in memory: the library's default,
// and the throw-away store of a replay.
package memstore

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/flakewarden/flakewarden/evidence"
)

// Store implements flakewarden.Store. Use [New].
type Store struct {
	mu        sync.RWMutex
	runs      []*storedRun // oldest first
	byID      map[runKey]*storedRun
	histories map[testKey][]sighting // each oldest first
	records   map[string]evidence.Record
}

type runKey struct{ project, id string }

type testKey struct {
	project string
	test    evidence.Test
}

// storedRun is never changed once stored: a merge replaces it.
type storedRun struct {
	run      evidence.Run
	info     *evidence.RunInfo
	failed   []evidence.Result // the attempts of tests that failed
	sequence int
}

func (r *storedRun) compare(s *storedRun) int {
	return cmp.Or(r.run.Time.Compare(s.run.Time), cmp.Compare(r.sequence, s.sequence))
}

type sighting struct {
	run      *storedRun
	attempts []evidence.Attempt
}

// New returns an empty store.
func New() *Store {
	return &Store{
		byID:      map[runKey]*storedRun{},
		histories: map[testKey][]sighting{},
		records:   map[string]evidence.Record{},
	}
}

// Record implements flakewarden.Store.
func (s *Store) Record(ctx context.Context, run evidence.Run) (evidence.Run, error) {
	if err := ctx.Err(); err != nil {
		return evidence.Run{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	run.Ordered = true
	sequence := len(s.byID)
	if old := s.byID[runKey{run.Project, run.ID}]; old != nil {
		merged, changed := clone(old.run).Merge(run)
		if !changed {
			return merged, nil
		}
		s.remove(old)
		run, sequence = merged, old.sequence
	}
	s.add(clone(run), sequence)
	return run, nil
}

func clone(run evidence.Run) evidence.Run {
	run.Time = run.Time.UTC()
	run.ChangedFiles = slices.Clone(run.ChangedFiles)
	run.CommitMessages = slices.Clone(run.CommitMessages)
	run.Reports = slices.Clone(run.Reports)
	run.Results = slices.Clone(run.Results)
	for i := range run.Results {
		r := &run.Results[i]
		r.Attachments, r.Source = nil, maps.Clone(r.Source)
		if r.Element != nil {
			r.Element = new(*r.Element)
		}
	}
	return run
}

func (s *Store) add(run evidence.Run, sequence int) {
	stored := &storedRun{run: run, info: run.Info(), sequence: sequence}
	s.byID[runKey{run.Project, run.ID}] = stored
	at, _ := slices.BinarySearchFunc(s.runs, stored, (*storedRun).compare)
	s.runs = slices.Insert(s.runs, at, stored)

	failed := map[evidence.Test]bool{}
	for _, t := range run.Failed() {
		failed[t] = true
	}
	for i := range run.Results {
		r := &run.Results[i]
		key := testKey{run.Project, r.Test}
		history := s.histories[key]
		at, found := find(history, stored)
		if !found {
			history = slices.Insert(history, at, sighting{run: stored})
			s.histories[key] = history
		}
		history[at].attempts = append(history[at].attempts, r.Attempt())
		if failed[r.Test] {
			stored.failed = append(stored.failed, *r)
		}
	}
}

func (s *Store) remove(old *storedRun) {
	s.runs = slices.DeleteFunc(s.runs, func(r *storedRun) bool { return r == old })
	for i := range old.run.Results {
		key := testKey{old.run.Project, old.run.Results[i].Test}
		if at, found := find(s.histories[key], old); found {
			s.histories[key] = slices.Delete(s.histories[key], at, at+1)
		}
	}
}

func find(history []sighting, run *storedRun) (at int, found bool) {
	if n := len(history); n == 0 || history[n-1].run.compare(run) < 0 {
		return n, false // Runs nearly always arrive in order.
	}
	return slices.BinarySearchFunc(history, run, func(s sighting, r *storedRun) int { return s.run.compare(r) })
}

// Histories implements flakewarden.Store.
func (s *Store) Histories(ctx context.Context, q evidence.HistoryQuery) ([]evidence.History, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	histories := make([]evidence.History, len(q.Tests))
	for i, test := range q.Tests {
		seen := s.histories[testKey{q.Project, test}]
		if !q.Until.IsZero() {
			seen = seen[:sort.Search(len(seen), func(j int) bool { return seen[j].run.run.Time.After(q.Until) })]
		}
		seen = latest(seen, q.Limit)
		histories[i] = slices.Grow(histories[i], len(seen))
		for _, o := range seen {
			histories[i] = append(histories[i], evidence.Observation{Run: o.run.info, Attempts: slices.Clone(o.attempts)})
		}
	}
	return histories, nil
}

func latest[T any](all []T, limit int) []T {
	if limit > 0 && len(all) > limit {
		return all[len(all)-limit:]
	}
	return all
}

// Runs implements flakewarden.Store.
func (s *Store) Runs(ctx context.Context, q evidence.RunQuery) iter.Seq2[evidence.Run, error] {
	return func(yield func(evidence.Run, error) bool) {
		for _, stored := range s.matching(q) {
			if ctx.Err() != nil {
				break
			}
			run := stored.run
			if q.FailedTestsOnly {
				run.Results, run.Ordered = stored.failed, false
			}
			if !yield(clone(run), nil) {
				return
			}
		}
		if err := ctx.Err(); err != nil {
			yield(evidence.Run{}, err)
		}
	}
}

func (s *Store) matching(q evidence.RunQuery) []*storedRun {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var matches []*storedRun
	for _, stored := range s.runs {
		r := &stored.run
		if (q.Projects == nil || slices.Contains(q.Projects, r.Project)) &&
			(q.ID == "" || q.ID == r.ID) && (q.Commit == "" || q.Commit == r.Commit) &&
			(q.Since.IsZero() || !r.Time.Before(q.Since)) && (q.Until.IsZero() || !r.Time.After(q.Until)) {
			matches = append(matches, stored)
		}
	}
	return latest(matches, q.Limit)
}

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
