// Package retrieval holds what a program supplies to change how precedents are found.
package retrieval

import "context"

// A Retriever finds the texts of past failures that are most like a new one. The default keeps
// vectors in memory, with chromem-go. Its methods may be called from several goroutines.
//
// It deals only in redacted texts. The store remains the truth about the precedents
// behind them, and the engine decides which of those may speak about a failure.
type Retriever interface {
	// Set makes these distinct texts all that the project has. An engine calls it before its first
	// search, and again when they have changed, so one that outlasts engines adds only what it lacks.
	Set(ctx context.Context, project string, texts []string) error

	// Search returns up to n of the project's texts that are nearest to query, in any order.
	// An error, as from Set, makes the failure a real defect, and the triage goes on.
	Search(ctx context.Context, project, query string, n int) ([]Match, error)
}

// Match is a text that a search found.
type Match struct {
	// Text is as it was set. Any other is passed over.
	Text string
	// Similarity runs from 0 to 1, which is the same text. Below 0.5 a precedent does not count.
	Similarity float64
}

// An Embedder turns text into a vector, such that similar failures lie close.
// All of its vectors have one length. It may be called from several goroutines.
type Embedder func(ctx context.Context, text string) ([]float32, error)

// A BatchEmbedder is an [Embedder] for many texts in one call. It returns their vectors in the same order.
type BatchEmbedder func(ctx context.Context, texts []string) ([][]float32, error)

// Batch returns e as a [BatchEmbedder], which makes a call for each text.
func (e Embedder) Batch() BatchEmbedder {
	if e == nil {
		return nil
	}
	return func(ctx context.Context, texts []string) (vectors [][]float32, err error) {
		vectors = make([][]float32, len(texts))
		for i, text := range texts {
			if vectors[i], err = e(ctx, text); err != nil {
				return nil, err
			}
		}
		return vectors, nil
	}
}
