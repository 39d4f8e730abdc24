package flakewarden

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/precedent"
	"github.com/flakewarden/flakewarden/internal/record"
)

const (
	nearestTexts  = 16
	maxPrecedents = 8
	// leastSimilarity keeps out precedents that share only common words.
	leastSimilarity = 0.5
)

// projectIndex is one project's precedents, loaded when a case is first left open.
type projectIndex struct {
	mu       sync.Mutex
	index    *precedent.Index
	versions map[string]int64 // of the records that it holds, by key
}

// index returns the project's index, with what other processes have stored since it was last used.
func (e *Engine) index(ctx context.Context, project string) (*precedent.Index, error) {
	e.indexesMu.Lock()
	p := e.indexes[project]
	if p == nil {
		p = &projectIndex{}
		e.indexes[project] = p
	}
	e.indexesMu.Unlock()

	p.mu.Lock()
	defer p.mu.Unlock()
	var records []evidence.Record
	for _, kind := range []string{record.Confirmed, record.Proved} {
		some, err := e.store.List(ctx, record.Key(kind, project))
		if err != nil {
			return nil, err
		}
		records = append(records, some...)
	}
	if pruned := len(records) < len(p.versions); p.index == nil || pruned {
		index, err := precedent.NewIndex(e.embedder)
		if err != nil {
			return nil, err
		}
		p.index, p.versions = index, map[string]int64{}
	}
	for _, r := range records {
		if p.versions[r.Key] == r.Version {
			continue
		}
		stored, err := record.Decode[evidence.Precedent](r)
		if err == nil {
			err = cmp.Or(ctx.Err(), p.index.Set(ctx, r.Key, stored))
		}
		if err != nil {
			return nil, err
		}
		p.versions[r.Key] = r.Version
	}
	return p.index, nil
}

// recollection finds the precedents for the cases of one run.
type recollection struct {
	fresh bool
	// confirmed holds people's precedents, which are few, by loose signature.
	confirmed map[string][]evidence.Precedent
	index     func() (*precedent.Index, error)   // nil without retrieval
	found     map[[2]string][]evidence.Precedent // by failure and DOM diff
}

func (e *Engine) recall(ctx context.Context, run *evidence.Run, fresh bool) (*recollection, error) {
	m := &recollection{fresh: fresh, confirmed: map[string][]evidence.Precedent{}, found: map[[2]string][]evidence.Precedent{}}
	if e.noRetrieval {
		return m, nil
	}
	m.index = sync.OnceValues(func() (*precedent.Index, error) { return e.index(ctx, run.Project) })
	confirmed, err := record.List[evidence.Precedent](ctx, e.store, record.Key(record.Confirmed, run.Project))
	if err != nil {
		return nil, fmt.Errorf("read the confirmed verdicts: %w", err)
	}
	for _, p := range confirmed {
		m.confirmed[p.Signature.Loose] = append(m.confirmed[p.Signature.Loose], p)
	}
	return m, nil
}

// disputes reports whether a person gave a failure like this one another label than the scorer has.
func (m *recollection) disputes(c *evidence.Case) bool {
	signature := c.Failure().Signature
	return slices.ContainsFunc(m.confirmed[signature.Loose], func(p evidence.Precedent) bool {
		return p.Signature.Alike(signature) && p.Label != c.Score.Label
	})
}

func (m *recollection) precedents(ctx context.Context, c *evidence.Case) ([]evidence.Precedent, error) {
	if m.index == nil {
		return nil, nil
	}
	index, err := m.index()
	if err != nil {
		return nil, err
	}
	failure := c.Failure()
	said := [2]string{cmp.Or(failure.Signature.Exact, failure.Message+failure.Stack), failure.DOMDiff}
	found, known := m.found[said]
	if !known {
		if found, err = index.Search(ctx, precedent.Text(failure, c.Run), nearestTexts); err != nil {
			return nil, err
		}
		m.found[said] = found
	}
	// People's come first, then this test's own, so that a failure common to many tests cannot crowd them out.
	var groups [4][]evidence.Precedent
	for _, p := range slices.Concat(m.missed(failure.Signature, found), found) {
		rank := 0
		if p.By == "" {
			rank += 2
		}
		if p.Test != c.Test {
			rank++
		}
		if len(groups[rank]) < maxPrecedents && m.admissible(c, p) {
			groups[rank] = append(groups[rank], p)
		}
	}
	kept := slices.Concat(groups[:]...)
	return kept[:min(len(kept), maxPrecedents)], nil
}

// missed returns what people said of failures with an alike signature, where the search did not find it.
func (m *recollection) missed(signature evidence.Signature, found []evidence.Precedent) []evidence.Precedent {
	return slices.DeleteFunc(slices.Clone(m.confirmed[signature.Loose]), func(p evidence.Precedent) bool {
		return !p.Signature.Alike(signature) || slices.ContainsFunc(found, func(q evidence.Precedent) bool { return q.Text == p.Text })
	})
}

// admissible keeps a change from being its own precedent, and the future out of the past.
func (m *recollection) admissible(c *evidence.Case, p evidence.Precedent) bool {
	if p.By != "" {
		return p.Similarity >= leastSimilarity || p.Signature.Alike(c.Failure().Signature)
	}
	ownBranch := p.Branch == c.Run.Branch && !history.IsMain(p.Branch, c.MainBranch)
	return p.Similarity >= leastSimilarity && p.Run != c.Run.ID && !ownBranch && (m.fresh || !p.Time.After(c.Run.Time))
}
