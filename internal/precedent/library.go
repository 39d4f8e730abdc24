package precedent

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/evidence/retrieval"
	"github.com/flakewarden/flakewarden/internal/record"
)

// Library holds an index of each project's stored precedents, which it loads when
// one is first searched. It is safe for concurrent use.
type Library struct {
	store     evidence.Records
	retriever retrieval.Retriever
	vectors   *vectors

	mu       sync.Mutex
	projects map[string]*projectIndex
}

type projectIndex struct {
	mu    sync.Mutex
	index *index
	// stored has the precedents that the index holds, by key.
	stored map[string]storedPrecedent
}

type storedPrecedent struct {
	evidence.Precedent
	version int64
}

// Retrieval says how precedents are searched. With the zero value it needs no key or download.
type Retrieval struct {
	// Retriever replaces the default, which goes by vectors.
	Retriever retrieval.Retriever
	// Embed replaces the default's local embedder, and EmbedderName tells its stored vectors from another's.
	Embed        retrieval.BatchEmbedder
	EmbedderName string
}

// NewLibrary returns the library of a store's precedents.
func NewLibrary(store evidence.Records, r Retrieval) *Library {
	v := &vectors{
		embed: r.Embed, store: store, name: r.EmbedderName,
		known: map[string]map[string][]float32{}, unsaved: map[string][]float32{},
	}
	if r.Embed == nil {
		v.embed, v.store = retrieval.Embedder(hashWords).Batch(), nil
	}
	if r.Retriever == nil {
		r.Retriever = &chromemRetriever{vectors: v}
	}
	return &Library{store: store, retriever: r.Retriever, vectors: v, projects: map[string]*projectIndex{}}
}

// SaveVectors stores those that an outside embedder has given, so that no later engine asks for them.
func (l *Library) SaveVectors(ctx context.Context, now time.Time) error {
	return l.vectors.save(ctx, now)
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
	stored, changed, err := l.read(ctx, project, p.stored)
	if err != nil || !changed && p.index != nil {
		return p.index, err
	}
	next := &index{retriever: l.retriever, project: project, byText: map[string][]evidence.Precedent{}}
	for _, s := range stored {
		if s.Text != "" {
			next.byText[s.Text] = append(next.byText[s.Text], s.Precedent)
		}
	}
	anyPrecedents := func(_, _ []evidence.Precedent) bool { return true }
	if p.index == nil || !maps.EqualFunc(p.index.byText, next.byText, anyPrecedents) {
		if err := l.retriever.Set(ctx, project, slices.Sorted(maps.Keys(next.byText))); err != nil {
			return nil, err
		}
	}
	p.index, p.stored = next, stored
	return next, nil
}

// read returns the project's precedents by key. It decodes only those that differ from what is held.
func (l *Library) read(
	ctx context.Context, project string, held map[string]storedPrecedent,
) (stored map[string]storedPrecedent, changed bool, err error) {
	stored = make(map[string]storedPrecedent, len(held))
	for _, kind := range []string{record.Confirmed, record.Proved} {
		records, err := l.store.List(ctx, record.Key(kind, project))
		if err != nil {
			return nil, false, err
		}
		for _, r := range records {
			s := held[r.Key]
			if s.version != r.Version {
				if s.Precedent, err = record.Decode[evidence.Precedent](r); err != nil {
					return nil, false, err
				}
				s.version, changed = r.Version, true
			}
			stored[r.Key] = s
		}
	}
	return stored, changed || len(stored) != len(held), nil
}
