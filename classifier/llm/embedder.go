package llm

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence/retrieval"
)

// embedTimeout bounds one call of an embedder, which may be of a whole batch on a CPU.
const embedTimeout = 2 * time.Minute

// OpenEmbedder returns the provider's embedding model, for flakewarden.WithBatchEmbedder.
// The EmbedDocuments method of any other langchaingo embedder fits there too.
func OpenEmbedder(p Provider) (retrieval.BatchEmbedder, error) {
	c, err := open(p)
	if err != nil {
		return nil, err
	}
	if c.api.embedPath == "" {
		return nil, fmt.Errorf("the provider %s has no embedding models; use openai or ollama", p.Name)
	}
	return c.embed, nil
}

// embed makes one request. langchaingo's client would make one to Ollama for each text.
func (c *chat) embed(ctx context.Context, texts []string) ([][]float32, error) {
	ctx, cancel := context.WithTimeout(ctx, embedTimeout)
	defer cancel()
	body, err := c.post(ctx, c.api.embedPath, object{"model": c.model, "input": texts})
	if err != nil {
		return nil, fmt.Errorf("ask the embedding model: %w", err)
	}
	type item struct {
		Index     int
		Embedding []float32
	}
	var reply struct {
		Embeddings [][]float32 // Ollama's
		Data       []item      // OpenAI's
	}
	if err := json.Unmarshal(body, &reply); err != nil {
		return nil, fmt.Errorf("the answer is not of this provider's API; check the embedder's URL: %w", err)
	}
	slices.SortStableFunc(reply.Data, func(a, b item) int { return a.Index - b.Index })
	for _, item := range reply.Data {
		reply.Embeddings = append(reply.Embeddings, item.Embedding)
	}
	return reply.Embeddings, nil
}
