package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/classifier"
	"github.com/flakewarden/flakewarden/classifier/llm"
	"github.com/flakewarden/flakewarden/evidence"
)

// modelSettings has no URL and no key: a pull request can edit the settings
// file, and must not be able to send the key to a host of its own.
type modelSettings struct {
	Name      string        `yaml:"name"`
	Embedder  string        `yaml:"embedder"`
	MaxCalls  int           `yaml:"max_calls"`
	MaxTokens int           `yaml:"max_tokens"`
	Timeout   time.Duration `yaml:"timeout"`
	Repairs   bool          `yaml:"repairs"`
}

func modelFlags(cmd *cobra.Command) {
	cmd.Flags().String("model", "", "ask this `PROVIDER:MODEL` about open cases; the providers are openai, anthropic and ollama")
	cmd.Flags().String("model-url", "", "the base `URL` of the model's API (default: the provider's own)")
	cmd.Flags().String("embedder", "", "retrieve precedents with this `PROVIDER:MODEL` (default: a local embedder)")
	cmd.Flags().String("embedder-url", "", "the base `URL` of the embedder's API (default: the provider's own)")
}

// provider reads --model or --embedder with its URL, and takes the key from the provider's usual variable.
func provider(cmd *cobra.Command, flag string) (llm.Provider, error) {
	p := llm.Provider{URL: flagValue(cmd, flag+"-url")}
	p.Name, p.Model, _ = strings.Cut(flagValue(cmd, flag), ":")
	p.Name = strings.ToLower(p.Name)
	if variable := map[string]string{"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}[p.Name]; variable != "" {
		if p.Key = os.Getenv(variable); p.Key == "" && p.URL == "" {
			return p, fmt.Errorf("%s is not set", variable)
		}
	}
	return p, nil
}

// modelOptions returns the classifier and the embedder that the flags choose, and sets a.model.
func (a *app) modelOptions(cmd *cobra.Command) ([]flakewarden.Option, error) {
	offline := classifier.Offline{MaxNewFailures: a.config.Thresholds.MaxNewFailures}
	options := []flakewarden.Option{flakewarden.WithClassifier(offline)}
	err := a.withProvider(cmd, "model", func(p llm.Provider) error {
		model, err := llm.Open(p)
		if err != nil {
			return err
		}
		s := a.config.Model
		a.model, err = llm.New(model, llm.Options{MaxCalls: s.MaxCalls, MaxTokens: s.MaxTokens, Timeout: s.Timeout})
		options = append(options, flakewarden.WithClassifier(secondOpinion{offline, a.model}))
		return err
	})
	return options, errors.Join(err, a.withProvider(cmd, "embedder", func(p llm.Provider) error {
		embed, err := llm.OpenEmbedder(p)
		options = append(options, flakewarden.WithEmbedder(embed))
		return err
	}))
}

func (a *app) withProvider(cmd *cobra.Command, flag string, use func(llm.Provider) error) error {
	if flagValue(cmd, flag) == "" {
		return nil
	}
	p, err := provider(cmd, flag)
	if err != nil {
		a.notef("going on without --%s: %v", flag, err) // A fork's jobs get no secrets, and must still be judged.
	} else if err := use(p); err != nil {
		return fmt.Errorf("--%s: %w", flag, err)
	}
	return nil
}

// secondOpinion spends a model's budget only on what the offline rules could not clear.
type secondOpinion struct{ first, second flakewarden.Classifier }

func (s secondOpinion) Classify(ctx context.Context, c *evidence.Case) (evidence.Judgement, error) {
	if j, err := s.first.Classify(ctx, c); err != nil || j.Label != evidence.RealDefect {
		return j, err
	}
	return s.second.Classify(ctx, c)
}
