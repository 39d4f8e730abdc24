package precedent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/philippgille/chromem-go"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/evidence/retrieval"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
)

// index holds precedents in memory, each distinct text embedded once. The store
// remains the truth. It is safe for concurrent use.
type index struct {
	mu         sync.RWMutex
	collection *chromem.Collection
	byText     map[string]map[string]evidence.Precedent // then by key
	textOf     map[string]string                        // by key
}

// newIndex returns an empty index. A nil embedder is the local one, which needs no key or download.
func newIndex(embed retrieval.Embedder) (*index, error) {
	if embed == nil {
		embed = hashWords
	}
	// chromem-go compares by dot product, and does not scale what an embedder returns.
	scaled := func(ctx context.Context, text string) ([]float32, error) {
		vector, err := embed(ctx, text)
		if err != nil {
			return nil, err
		}
		return unit(vector)
	}
	collection, err := chromem.NewDB().CreateCollection("precedents", nil, scaled)
	if err != nil {
		return nil, fmt.Errorf("create the index of precedents: %w", err)
	}
	return &index{
		collection: collection,
		byText:     map[string]map[string]evidence.Precedent{},
		textOf:     map[string]string{},
	}, nil
}

// set adds the precedent, in place of any that has the same key.
func (x *index) set(ctx context.Context, key string, p evidence.Precedent) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	delete(x.byText[x.textOf[key]], key)
	if p.Text == "" {
		return nil
	}
	if x.byText[p.Text] == nil {
		if err := x.collection.AddDocument(ctx, chromem.Document{ID: p.Text, Content: p.Text}); err != nil {
			return fmt.Errorf("index a precedent: %w", err)
		}
		x.byText[p.Text] = map[string]evidence.Precedent{}
	}
	x.byText[p.Text][key], x.textOf[key] = p, p.Text
	return nil
}

// search returns the precedents of up to n texts nearest to query, the most
// similar first and the latest first among equals.
func (x *index) search(ctx context.Context, query string, n int) ([]evidence.Precedent, error) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if n <= 0 || x.collection.Count() == 0 || query == "" {
		return nil, nil
	}
	nearest, err := x.collection.Query(ctx, query, min(n+1, x.collection.Count()), nil, nil)
	if err != nil {
		return nil, fmt.Errorf("search the precedents: %w", err)
	}
	// chromem-go breaks ties by chance, so all that tie with the first text too many are left out.
	if len(nearest) > n {
		cut := nearest[n].Similarity
		nearest = slices.DeleteFunc(nearest, func(r chromem.Result) bool { return r.Similarity <= cut && r.ID != query })
	}
	var found []evidence.Precedent
	for _, result := range nearest {
		for _, p := range x.byText[result.ID] {
			p.Similarity = min(max(float64(result.Similarity), 0), 1)
			found = append(found, p)
		}
	}
	slices.SortFunc(found, func(a, b evidence.Precedent) int {
		return cmp.Or(
			cmp.Compare(b.Similarity, a.Similarity), b.Time.Compare(a.Time), a.Test.Compare(b.Test),
			cmp.Compare(a.Run, b.Run), cmp.Compare(a.By, b.By), cmp.Compare(a.Text, b.Text),
		)
	})
	return found, nil
}

// Text returns what retrieval compares of a failure: above all its error and
// frames, then how the page changed, what the runner said and what the commit did.
func Text(failure evidence.Result, run *evidence.Run) string {
	described := symptom.Describe(failure.Message, failure.Stack)
	parts := []string{text.Head(described, 800)}
	add := func(kind, s string, limit int) {
		if s != "" {
			parts = append(parts, kind+": "+text.Line(s, limit))
		}
	}
	add("page", failure.DOMDiff, 200)
	// Context differs between occurrences of one failure, so it speaks only when the failure says little.
	if failure.Signature == (evidence.Signature{}) {
		log := strings.TrimSpace(run.Log)
		add("log", symptom.Describe(log[max(len(log)-600, 0):], ""), 600)
	}
	return strings.TrimSpace(strings.Join(parts, "\n"))
}
