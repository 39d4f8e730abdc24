package checkout

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/classifier"
	"github.com/flakewarden/flakewarden/classifier/llm"
	"github.com/flakewarden/flakewarden/evidence/retrieval"
)

// modelOptions returns the classifier and the embedder that the settings choose, and the model or nil.
func (c *Checkout) modelOptions() ([]flakewarden.Option, *llm.Classifier, error) {
	model, modelErr := c.openModel()
	embed, embedErr := c.openEmbedder()
	if err := errors.Join(modelErr, embedErr); err != nil {
		return nil, nil, err
	}
	var judge flakewarden.Classifier = classifier.Offline{}
	if model != nil {
		judge = classifier.Chain{judge, model} // Its budget is spent only on what no offline rule settles.
	}
	options := []flakewarden.Option{flakewarden.WithClassifier(judge)}
	if limit := c.settings.Model.Timeout; limit > 0 { // The engine's own limit must not come first.
		options = append(options, flakewarden.WithClassifierTimeout(limit+time.Minute))
	}
	if embed != nil {
		options = append(options, flakewarden.WithBatchEmbedder(c.settings.Model.Embedder, embed))
	}
	return options, model, nil
}

// openModel returns nil if there is none to ask.
func (c *Checkout) openModel() (*llm.Classifier, error) {
	s := c.settings.Model
	provider, ok := c.provider("--model", s.Name, s.URL)
	if !ok {
		return nil, nil
	}
	client, err := llm.Open(provider)
	if err != nil {
		return nil, fmt.Errorf("--model: %w", err)
	}
	model, err := llm.New(client, llm.Options{
		MaxCalls:    s.MaxCalls,
		MaxTokens:   s.MaxTokens,
		ReplyTokens: s.ReplyTokens,
		Timeout:     s.Timeout,
		Now:         c.options.Now,
	})
	if err != nil {
		return nil, fmt.Errorf("--model: %w", err)
	}
	return model, nil
}

// openEmbedder returns nil for the engine's own.
func (c *Checkout) openEmbedder() (retrieval.BatchEmbedder, error) {
	provider, ok := c.provider("--embedder", c.settings.Model.Embedder, c.settings.Model.EmbedderURL)
	if !ok {
		return nil, nil
	}
	embed, err := llm.OpenEmbedder(provider)
	if err != nil {
		return nil, fmt.Errorf("--embedder: %w", err)
	}
	return embed, nil
}

// provider reads "PROVIDER:MODEL", and takes the key from the provider's usual variable.
// A missing key is only worth a note: a fork's jobs get no secrets, and must still be judged.
func (c *Checkout) provider(flag, name, url string) (p llm.Provider, usable bool) {
	if name == "" {
		return p, false
	}
	p.Name, p.Model, _ = strings.Cut(name, ":")
	p.Name, p.URL = strings.ToLower(p.Name), url
	variable := map[string]string{"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}[p.Name]
	if variable == "" {
		return p, true
	}
	p.Key = c.options.Getenv(variable)
	if p.Key == "" && p.URL == "" {
		c.notef("going on without %s: %s is not set", flag, variable)
		return p, false
	}
	return p, true
}
