package precedent

import (
	"cmp"
	"context"
	"sync"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/evidence/retrieval"
	"github.com/flakewarden/flakewarden/internal/record"
)

// Library holds an index of each project's stored precedents, which it loads when
// one is first searched. It is safe for concurrent use.
type Library struct {
	store evidence.Records
	embed retrieval.Embedder

	mu       sync.Mutex
	projects map[string]*projectIndex
}

type projectIndex struct {
	mu       sync.Mutex
	index    *index
	versions map[string]int64 // of the records that it holds, by key
}

// NewLibrary returns the library of a store's precedents. A nil embedder is the local one.
func NewLibrary(store evidence.Records, embed retrieval.Embedder) *Library {
	return &Library{store: store, embed: embed, projects: map[string]*projectIndex{}}
}

// index returns the project's index, with what other processes have stored since it was last used.
func (l *Library) index(ctx context.Context, project string) (*index, error) {
	l.mu.Lock()
	p := l.projects[project]
	if p == nil {
		p = &projectIndex{}
		l.projects[project] = p
	}
	l.mu.Unlock()

	p.mu.Lock()
	defer p.mu.Unlock()
	var records []evidence.Record
	for _, kind := range []string{record.Confirmed, record.Proved} {
		some, err := l.store.List(ctx, record.Key(kind, project))
		if err != nil {
			return nil, err
		}
		records = append(records, some...)
	}
	pruned := len(records) < len(p.versions)
	if p.index == nil || pruned {
		empty, err := newIndex(l.embed)
		if err != nil {
			return nil, err
		}
		p.index, p.versions = empty, map[string]int64{}
	}
	for _, r := range records {
		if p.versions[r.Key] == r.Version {
			continue
		}
		stored, err := record.Decode[evidence.Precedent](r)
		if err == nil {
			err = cmp.Or(ctx.Err(), p.index.set(ctx, r.Key, stored))
		}
		if err != nil {
			return nil, err
		}
		p.versions[r.Key] = r.Version
	}
	return p.index, nil
}
