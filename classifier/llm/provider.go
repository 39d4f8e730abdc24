package llm

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/tmc/langchaingo/llms"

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
//
// The model takes text alone, and of the call options only the limit of tokens, the temperature and JSON mode.
// For anything more, give [New] one of langchaingo's own.
func Open(p Provider) (llms.Model, error) {
	c, err := open(p)
	if err != nil {
		return nil, err
	}
	return c, nil
}

func open(p Provider) (*chat, error) {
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
	c := &chat{
		model:  p.Model,
		header: http.Header{},
		transport: &httpretry.Transport{
			Send:   http.DefaultTransport.RoundTrip,
			Read:   httpretry.AtMost(maxBody),
			Policy: waitOutBusyServer,
			Tries:  maxTries,
		},
	}
	key := cmp.Or(p.Key, "none") // Some servers that want no key still want the header.
	switch p.Name {
	case "openai":
		c.api, p.URL = openAIAPI(), cmp.Or(p.URL, "https://api.openai.com/v1")
		c.header.Set("Authorization", "Bearer "+key)
	case "anthropic":
		c.api, p.URL = anthropicAPI(), cmp.Or(p.URL, "https://api.anthropic.com/v1")
		c.header.Set("X-Api-Key", key)
		c.header.Set("Anthropic-Version", "2023-06-01")
	case "ollama":
		c.api, p.URL = ollamaAPI(), cmp.Or(p.URL, "http://127.0.0.1:11434")
	default:
		return nil, fmt.Errorf("%q is not a provider; use openai, anthropic or ollama", p.Name)
	}
	c.base = p.URL
	return c, nil
}

// maxBody is far more than any reply, or any batch of vectors.
const maxBody = 16 << 20
