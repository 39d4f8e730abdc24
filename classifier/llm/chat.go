package llm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/tmc/langchaingo/llms"

	"github.com/flakewarden/flakewarden/internal/grounding"
	"github.com/flakewarden/flakewarden/internal/httpretry"
)

// chat is an [llms.Model] for text, on one provider's API.
//
// It stands in for langchaingo's clients, which cannot leave out the temperature
// (tmc/langchaingo#1185), send Anthropic or Ollama a schema, or tell why Ollama stopped.
type chat struct {
	api       api
	model     string
	base      string // the API's URL
	header    http.Header
	transport *httpretry.Transport
	// refused has the params that the server answered only without.
	refused atomic.Uint32
}

// api is how one provider words a request and its reply.
type api struct {
	// path is that of chats, and embedPath that of embeddings, if it has any.
	path, embedPath string
	// optional has the params that encode can do without.
	optional params
	encode   func(request) object
	decode   func(body []byte) (reply, error)
}

type object = map[string]any

type request struct {
	model       string
	messages    []message
	maxTokens   int
	temperature float64
	schema      json.RawMessage
	params      params
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// Call implements [llms.Model].
func (c *chat) Call(ctx context.Context, prompt string, options ...llms.CallOption) (string, error) {
	return llms.GenerateFromSinglePrompt(ctx, c, prompt, options...)
}

// GenerateContent implements [llms.Model].
func (c *chat) GenerateContent(
	ctx context.Context, content []llms.MessageContent, options ...llms.CallOption,
) (*llms.ContentResponse, error) {
	messages, err := textMessages(content)
	if err != nil {
		return nil, err
	}
	var o llms.CallOptions
	for _, option := range options {
		option(&o)
	}
	r := request{
		model:       c.model,
		messages:    messages,
		maxTokens:   cmp.Or(o.MaxTokens, defaultReplyTokens),
		temperature: o.Temperature,
		schema:      grounding.WantedSchema(ctx),
		params:      c.api.optional &^ params(c.refused.Load()),
	}
	if len(r.schema) == 0 {
		r.params &^= schemaParam
	}
	if len(r.schema) == 0 && !o.JSONMode {
		r.params &^= jsonParam
	}
	body, err := c.negotiate(ctx, r)
	if err != nil {
		return nil, err
	}
	said, err := c.api.decode(body)
	if err != nil {
		return nil, fmt.Errorf("the answer is not of this provider's API; check the model's URL: %w", err)
	}
	return said.response(), nil
}

// negotiate asks again without each param that the server refuses. A refusal is remembered only
// once an answer has come, or one prompt that is too long would switch the schema off for good.
func (c *chat) negotiate(ctx context.Context, r request) ([]byte, error) {
	wanted := r.params
	for {
		body, err := c.post(ctx, c.api.path, c.api.encode(r))
		if err == nil {
			c.refused.Or(uint32(wanted &^ r.params))
			return body, nil
		}
		rejected, ok := errors.AsType[*rejection](err)
		if !ok {
			return nil, err
		}
		blamed := rejected.blames(r.params)
		if blamed == 0 {
			return nil, err
		}
		r.params &^= blamed
	}
}

// post follows no redirect, which would take the key's header along.
func (c *chat) post(ctx context.Context, path string, content object) ([]byte, error) {
	address, err := url.JoinPath(c.base, path)
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = c.header.Clone()
	req.Header.Set("Content-Type", "application/json")
	try, err := c.transport.Do(req)
	if err != nil {
		return nil, err
	}
	if err := rejectionOf(try); err != nil {
		return nil, err
	}
	return try.Body, nil
}

func textMessages(content []llms.MessageContent) ([]message, error) {
	roles := map[llms.ChatMessageType]string{llms.ChatMessageTypeSystem: "system", llms.ChatMessageTypeAI: "assistant"}
	var messages []message
	for _, c := range content {
		m := message{Role: cmp.Or(roles[c.Role], "user")}
		for _, part := range c.Parts {
			text, ok := part.(llms.TextContent)
			if !ok {
				return nil, fmt.Errorf("this model takes only text; use langchaingo's own client to send a %T", part)
			}
			m.Content += text.Text
		}
		messages = append(messages, m)
	}
	return messages, nil
}

// prose is the text of a message, which comes as a string or as blocks. Blocks of thinking are left out.
type prose string

func (p *prose) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("[")) {
		return json.Unmarshal(data, (*string)(p))
	}
	var blocks []struct{ Type, Text string }
	if err := json.Unmarshal(data, &blocks); err != nil {
		return err
	}
	for _, block := range blocks {
		if block.Type == "text" {
			*p += prose(block.Text)
		}
	}
	return nil
}
