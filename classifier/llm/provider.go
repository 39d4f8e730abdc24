package llm

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/llms/anthropic"
	"github.com/tmc/langchaingo/llms/ollama"
	"github.com/tmc/langchaingo/llms/openai"

	"github.com/flakewarden/flakewarden/internal/httpretry"
)

// Provider says where a model is served.
type Provider struct {
	// Name is "openai", for any server with that API, "anthropic" or "ollama".
	Name string
	// Model is the provider's name for the model.
	Model string
	// URL is the base of the API. The default is the provider's own.
	URL string
	// Key is needed for OpenAI's and Anthropic's own servers.
	Key string
}

// Open returns the provider's model. It makes no request.
func Open(p Provider) (llms.Model, error) {
	if p.Model == "" {
		return nil, errors.New("name the model, as in ollama:llama3.2")
	}
	u, err := url.Parse(p.URL)
	if p.URL != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New("the model's URL must start with http:// or https://")
	}
	if p.Key == "" && p.URL == "" && (p.Name == "openai" || p.Name == "anthropic") {
		return nil, fmt.Errorf("the provider %s needs a key, or the URL of a server that wants none", p.Name)
	}
	client := &http.Client{
		Transport: &httpretry.Transport{Send: http.DefaultTransport.RoundTrip, Policy: waitOutRateLimit, Tries: maxTries},
		// Go would send Anthropic's key header on to wherever a redirect points.
		CheckRedirect: httpretry.NoRedirects,
	}
	key := cmp.Or(p.Key, "none") // langchaingo insists on one.
	switch p.Name {
	case "openai":
		return openai.New(openai.WithModel(p.Model), openai.WithEmbeddingModel(p.Model), openai.WithToken(key),
			openai.WithBaseURL(cmp.Or(p.URL, "https://api.openai.com/v1")), openai.WithHTTPClient(client))
	case "anthropic":
		return anthropic.New(anthropic.WithModel(p.Model), anthropic.WithToken(key),
			anthropic.WithBaseURL(cmp.Or(p.URL, "https://api.anthropic.com/v1")), anthropic.WithHTTPClient(client))
	case "ollama":
		server := cmp.Or(p.URL, "http://127.0.0.1:11434")
		return ollama.New(ollama.WithModel(p.Model), ollama.WithServerURL(server), ollama.WithHTTPClient(client))
	}
	return nil, fmt.Errorf("%q is not a provider; use openai, anthropic or ollama", p.Name)
}

// maxTries lets a rate limit be waited out twice, within the call's time-out.
const maxTries = 3

// waitOutRateLimit repeats nothing else, since a request that got through is paid for.
func waitOutRateLimit(try httpretry.Try) httpretry.Decision {
	if try.Status() != http.StatusTooManyRequests {
		return httpretry.Decision{}
	}
	wait, ok := httpretry.RetryAfter(try.Response)
	if !ok {
		wait = httpretry.Backoff(try.Number)
	}
	return httpretry.Decision{Retry: true, Refused: true, Wait: wait}
}
