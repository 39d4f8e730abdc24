package precedent

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/philippgille/chromem-go"

	"github.com/flakewarden/flakewarden/evidence/retrieval"
)

// chromemRetriever is the default [retrieval.Retriever].
type chromemRetriever struct {
	vectors *vectors
	// collections has a *chromem.Collection by project. One is replaced, and never changed.
	collections sync.Map
}

func (r *chromemRetriever) Set(ctx context.Context, project string, texts []string) error {
	collection, err := chromem.NewDB().CreateCollection("precedents", nil, nil) // It is given every vector.
	if err != nil {
		return err
	}
	vectors, err := r.vectors.of(ctx, project, texts)
	if err != nil {
		return err
	}
	for i, text := range texts {
		if err := collection.AddDocument(ctx, chromem.Document{ID: text, Embedding: vectors[i]}); err != nil {
			return fmt.Errorf("index a precedent: %w", err)
		}
	}
	r.collections.Store(project, collection)
	return nil
}

func (r *chromemRetriever) Search(ctx context.Context, project, query string, n int) ([]retrieval.Match, error) {
	stored, _ := r.collections.Load(project)
	collection, _ := stored.(*chromem.Collection)
	if collection == nil || collection.Count() == 0 {
		return nil, nil
	}
	vectors, err := r.vectors.fetch(ctx, []string{query})
	if err != nil {
		return nil, err
	}
	nearest, err := collection.QueryEmbedding(ctx, vectors[0], min(n+1, collection.Count()), nil, nil)
	if err != nil {
		return nil, err
	}
	// chromem-go breaks ties by chance, so all that tie with the first text too many are left out.
	if len(nearest) > n {
		cut := nearest[n].Similarity
		nearest = slices.DeleteFunc(nearest, func(r chromem.Result) bool { return r.Similarity <= cut && r.ID != query })
	}
	var matches []retrieval.Match
	for _, result := range nearest {
		matches = append(matches, retrieval.Match{Text: result.ID, Similarity: float64(result.Similarity)})
	}
	return matches, nil
}
