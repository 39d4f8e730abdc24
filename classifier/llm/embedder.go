package llm

import (
	"context"
	"fmt"
	"time"

	"github.com/tmc/langchaingo/embeddings"

	"github.com/flakewarden/flakewarden/evidence/retrieval"
)

// embedTimeout bounds one call of an embedder.
const embedTimeout = 30 * time.Second

// OpenEmbedder returns the provider's embedding model, for flakewarden.WithBatchEmbedder.
// The EmbedDocuments method of any other langchaingo embedder fits there too.
func OpenEmbedder(p Provider) (retrieval.BatchEmbedder, error) {
	model, err := Open(p)
	if err != nil {
		return nil, err
	}
	client, ok := model.(embeddings.EmbedderClient)
	if !ok {
		return nil, fmt.Errorf("the provider %s has no embedding models; use openai or ollama", p.Name)
	}
	return func(ctx context.Context, texts []string) ([][]float32, error) {
		ctx, cancel := context.WithTimeout(ctx, embedTimeout)
		defer cancel()
		vectors, err := client.CreateEmbedding(ctx, texts)
		if err != nil {
			return nil, fmt.Errorf("ask the embedding model: %w", err)
		}
		return vectors, nil
	}, nil
}
