// Package memstore is the store that lives in memory: the library's default,
// and the throw-away store of a replay. It keeps what the Store's contract asks
// for, in about two bytes for each pass.
package memstore

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"sort"
	"sync"

	"github.com/flakewarden/flakewarden/evidence"
)

// Store implements flakewarden.Store. Use [New].
type Store struct {
	mu       sync.RWMutex
	projects map[string]*project
	// recorded counts the runs of all projects.
	recorded int
	records  map[string]evidence.Record
}

type project struct {
	runs []*storedRun // oldest first
	byID map[string]*storedRun
	// tests only ever grows, and a test's place in it is its number.
	tests   []evidence.Test
	numbers map[evidence.Test]int32
}

func (p *project) number(test evidence.Test) int32 {
	n, known := p.numbers[test]
	if !known {
		n = int32(len(p.tests))
		p.numbers[test], p.tests = n, append(p.tests, test)
	}
	return n
}

// New returns an empty store.
func New() *Store {
	return &Store{projects: map[string]*project{}, records: map[string]evidence.Record{}}
}

func (r *storedRun) compare(s *storedRun) int {
	return cmp.Or(r.run.Time.Compare(s.run.Time), cmp.Compare(r.sequence, s.sequence))
}

// Record implements flakewarden.Store.
func (s *Store) Record(ctx context.Context, run evidence.Run) (evidence.Run, error) {
	if err := ctx.Err(); err != nil {
		return evidence.Run{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.projects[run.Project]
	if p == nil {
		p = &project{byID: map[string]*storedRun{}, numbers: map[evidence.Test]int32{}}
		s.projects[run.Project] = p
	}
	run.Ordered = true
	s.recorded++
	sequence := s.recorded
	if old := p.byID[run.ID]; old != nil {
		merged, changed := old.whole().Merge(run)
		if !changed {
			return merged, nil
		}
		p.runs = slices.DeleteFunc(p.runs, func(r *storedRun) bool { return r == old })
		run, sequence = merged, old.sequence
	}
	stored := p.pack(&run, sequence)
	at, _ := slices.BinarySearchFunc(p.runs, stored, (*storedRun).compare)
	p.runs, p.byID[run.ID] = slices.Insert(p.runs, at, stored), stored
	return run, nil
}

// Histories implements flakewarden.Store.
func (s *Store) Histories(ctx context.Context, q evidence.HistoryQuery) ([]evidence.History, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	histories := make([]evidence.History, len(q.Tests))
	p := s.projects[q.Project]
	if p == nil {
		return histories, nil
	}
	runs := p.between(evidence.RunQuery{Since: q.Since, Until: q.Until})
	for i, test := range q.Tests {
		if number, known := p.numbers[test]; known {
			histories[i] = historyOf(number, runs, q.Limit)
		}
	}
	return histories, nil
}

func historyOf(test int32, runs []*storedRun, limit int) evidence.History {
	if limit <= 0 {
		limit = len(runs)
	}
	most := min(limit, len(runs))
	h, attempts := make(evidence.History, 0, most), make([]evidence.Attempt, 0, most)
	for i := len(runs) - 1; i >= 0 && len(h) < limit; i-- {
		start := len(attempts)
		if attempts = runs[i].appendAttempts(attempts, test); len(attempts) > start {
			h = append(h, evidence.Observation{Run: runs[i].info, Attempts: slices.Clip(attempts[start:])})
		}
	}
	if len(h) == 0 {
		return nil
	}
	slices.Reverse(h)
	return h
}

// between returns the runs within the query's times.
func (p *project) between(q evidence.RunQuery) []*storedRun {
	runs := p.runs
	if !q.Until.IsZero() {
		runs = runs[:sort.Search(len(runs), func(i int) bool { return runs[i].run.Time.After(q.Until) })]
	}
	if !q.Since.IsZero() {
		runs = runs[sort.Search(len(runs), func(i int) bool { return !runs[i].run.Time.Before(q.Since) }):]
	}
	return runs
}

// Runs implements flakewarden.Store.
func (s *Store) Runs(ctx context.Context, q evidence.RunQuery) iter.Seq2[evidence.Run, error] {
	return func(yield func(evidence.Run, error) bool) {
		unpack := (*storedRun).whole
		if q.FailedTestsOnly {
			unpack = (*storedRun).failures
		}
		for _, stored := range s.matching(q) {
			if ctx.Err() != nil {
				break
			}
			if !yield(unpack(stored), nil) {
				return
			}
		}
		if err := ctx.Err(); err != nil {
			yield(evidence.Run{}, err)
		}
	}
}

func (s *Store) matching(q evidence.RunQuery) (matches []*storedRun) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for name, p := range s.projects {
		if q.Projects == nil || slices.Contains(q.Projects, name) {
			matches = append(matches, p.matching(q)...)
		}
	}
	slices.SortFunc(matches, (*storedRun).compare)
	if q.Limit > 0 {
		return matches[max(len(matches)-q.Limit, 0):]
	}
	return matches
}

// matching returns the latest first.
func (p *project) matching(q evidence.RunQuery) (matches []*storedRun) {
	for _, stored := range slices.Backward(p.between(q)) {
		if (q.ID == "" || q.ID == stored.run.ID) && (q.Commit == "" || q.Commit == stored.run.Commit) {
			matches = append(matches, stored)
			if len(matches) == q.Limit || q.ID != "" {
				break
			}
		}
	}
	return matches
}

// Projects returns the names of those that have runs, in no order.
func (s *Store) Projects(ctx context.Context) ([]string, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Keys(s.projects)), ctx.Err()
}
