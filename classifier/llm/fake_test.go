package llm_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/flakewarden/flakewarden/classifier/llm"
)

var providers = []string{"openai", "anthropic", "ollama"}

type object = map[string]any

// fake speaks the chat and embedding APIs of all three providers, and refuses what they refuse.
type fake struct {
	reply string
	// thought is how many tokens the model thinks for, out of the reply's limit.
	thought int
	// declines makes the model refuse to answer.
	declines bool
	// reasoning makes it a model that takes neither a temperature nor, from OpenAI, max_tokens.
	reasoning bool
	// noSchema and noJSON are the errors of a server that lacks those formats.
	noSchema, noJSON string
	// noUsage leaves the counts of tokens at zero.
	noUsage bool
	// before may answer a request itself, given how many came before it.
	before func(w http.ResponseWriter, r *http.Request, n int) bool

	mu       sync.Mutex
	requests []string
}

// failing answers the first requests with an error.
func failing(times, status int, message string) func(http.ResponseWriter, *http.Request, int) bool {
	return func(w http.ResponseWriter, r *http.Request, n int) bool {
		if n < times {
			w.Header().Set("Retry-After", "0")
			fail(w, r, status, message)
		}
		return n < times
	}
}

func fail(w http.ResponseWriter, r *http.Request, status int, message string) {
	var details any = object{"message": message}
	if r.URL.Path == "/api/chat" {
		details = message
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(object{"error": details})
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	f.mu.Lock()
	n := len(f.requests)
	f.requests = append(f.requests, string(body))
	f.mu.Unlock()
	if f.before != nil && f.before(w, r, n) {
		return
	}
	var answer object
	var err error
	switch r.URL.Path {
	case "/chat/completions":
		answer, err = f.openAI(r.Header, body)
	case "/messages":
		answer, err = f.anthropic(r.Header, body)
	case "/api/chat":
		answer, err = f.ollama(body)
	case "/embeddings":
		var data []object
		for i, vector := range slices.Backward(vectorsOf(body)) { // Only the index gives the order.
			data = append(data, object{"index": i, "embedding": vector})
		}
		answer = object{"data": data}
	case "/api/embed":
		answer = object{"embeddings": vectorsOf(body)}
	default:
		http.NotFound(w, r)
		return
	}
	if err != nil {
		fail(w, r, http.StatusBadRequest, err.Error())
		return
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func (f *fake) sent() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.requests
}

func (f *fake) provider(t *testing.T, name string) llm.Provider {
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	return llm.Provider{Name: name, Model: "small", URL: server.URL}
}

type turn struct {
	Role string
	// Content is a string or blocks.
	Content any
}

func tokens(s string) int { return len(s) / 4 }

// vectorsOf gives each text of a request its length.
func vectorsOf(body []byte) (vectors [][]int) {
	var request struct{ Input []string }
	_ = json.Unmarshal(body, &request)
	for _, text := range request.Input {
		vectors = append(vectors, []int{1, len(text)})
	}
	return vectors
}

func decodeStrictly(body []byte, request any) error {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	return decoder.Decode(request)
}

// generation is what the model makes of a request.
type generation struct {
	text          string
	cutOff        bool
	input, output int
}

func (f *fake) generate(turns []turn, limit int) generation {
	g := generation{text: f.reply, output: f.thought + tokens(f.reply)}
	for _, t := range turns {
		g.input += tokens(fmt.Sprint(t.Content))
	}
	if g.output > limit {
		g.text, g.cutOff, g.output = f.reply[:4*max(limit-f.thought, 0)], true, limit
	}
	if f.noUsage {
		g.input, g.output = 0, 0
	}
	return g
}

func (f *fake) checkTemperature(temperature *float64) error {
	if f.reasoning && temperature != nil && *temperature != 1 {
		return errors.New("this model takes only the default `temperature`")
	}
	return nil
}

// checkSchema takes only what OpenAI's strict mode takes.
func (f *fake) checkSchema(schema object) error {
	if f.noSchema != "" {
		return errors.New(f.noSchema)
	}
	for keyword := range schema {
		if !slices.Contains(strings.Fields("type properties required additionalProperties items enum minItems maxItems"), keyword) {
			return fmt.Errorf("a schema cannot have %s", keyword)
		}
	}
	switch schema["type"] {
	case "string":
		return nil
	case "array":
		items, _ := schema["items"].(object)
		return f.checkSchema(items)
	case "object":
		properties, _ := schema["properties"].(object)
		required, _ := schema["required"].([]any)
		for name := range properties {
			if !slices.Contains(required, any(name)) || schema["additionalProperties"] != false {
				return errors.New("a schema must require every property and allow no other")
			}
			if err := f.checkSchema(properties[name].(object)); err != nil {
				return err
			}
		}
		return nil
	}
	return errors.New("a schema must have a type")
}

func (f *fake) openAI(header http.Header, body []byte) (object, error) {
	var r struct {
		Model               string
		Messages            []turn
		Temperature         *float64
		MaxTokens           int `json:"max_tokens"`
		MaxCompletionTokens int `json:"max_completion_tokens"`
		Format              struct {
			Type   string
			Schema struct {
				Name   string
				Strict bool
				Schema object
			} `json:"json_schema"`
		} `json:"response_format"`
	}
	err := cmp.Or(decodeStrictly(body, &r), f.checkTemperature(r.Temperature))
	mentionsJSON := strings.Contains(fmt.Sprint(r.Messages), "JSON")
	switch {
	case err != nil:
	case r.Model == "" || !strings.HasPrefix(header.Get("Authorization"), "Bearer "):
		err = errors.New("a model and a key are required")
	case r.MaxTokens > 0 && (f.reasoning || r.MaxCompletionTokens > 0):
		err = errors.New("'max_tokens' is not supported; use 'max_completion_tokens'")
	case r.Format.Type == "json_object" && (f.noJSON != "" || !mentionsJSON):
		err = errors.New(cmp.Or(f.noJSON, "the messages must have the word JSON"))
	case r.Format.Type == "json_schema" && r.Format.Schema.Name == "":
		err = errors.New("a name is required")
	case r.Format.Type == "json_schema":
		err = f.checkSchema(r.Format.Schema.Schema)
	}
	g := f.generate(r.Messages, r.MaxTokens+r.MaxCompletionTokens)
	choice := object{"message": object{"content": g.text, "reasoning_content": "Hm."}, "finish_reason": "stop"}
	if f.declines {
		choice["message"] = object{"content": nil, "refusal": "I cannot help."}
	} else if g.cutOff {
		choice["finish_reason"] = "length"
	}
	return object{"choices": []object{choice}, "usage": object{"total_tokens": g.input + g.output}}, err
}

func (f *fake) anthropic(header http.Header, body []byte) (object, error) {
	var r struct {
		Model, System string
		Messages      []turn
		Temperature   *float64
		MaxTokens     int `json:"max_tokens"`
		Output        *struct {
			Format struct {
				Type   string
				Schema object
			}
		} `json:"output_config"`
	}
	err := cmp.Or(decodeStrictly(body, &r), f.checkTemperature(r.Temperature))
	switch {
	case err != nil:
	case r.Model == "" || r.MaxTokens == 0 || header.Get("X-Api-Key") == "" || header.Get("Anthropic-Version") == "":
		err = errors.New("a model, a limit, a key and a version are required")
	case slices.ContainsFunc(r.Messages, func(t turn) bool { return t.Role == "system" }):
		err = errors.New("system is not a role")
	case r.Output != nil && r.Output.Format.Type != "json_schema":
		err = errors.New("unknown type of output")
	case r.Output != nil && strings.Contains(fmt.Sprint(r.Output.Format.Schema), "maxItems"):
		err = errors.New("a schema cannot have maxItems")
	case r.Output != nil:
		err = f.checkSchema(r.Output.Format.Schema)
	}
	g := f.generate(append(r.Messages, turn{Content: r.System}), r.MaxTokens)
	blocks, stop := []object{}, "end_turn"
	if f.thought > 0 {
		blocks = append(blocks, object{"type": "thinking", "thinking": "Hm.", "signature": "s"})
	}
	if half := len(g.text) / 2; g.text != "" {
		blocks = append(blocks, object{"type": "text", "text": g.text[:half]}, object{"type": "text", "text": g.text[half:]})
	}
	if f.declines {
		stop = "refusal"
	} else if g.cutOff {
		stop = "max_tokens"
	}
	usage := object{"input_tokens": g.input, "output_tokens": g.output}
	return object{"type": "message", "content": blocks, "stop_reason": stop, "usage": usage}, err
}

func (f *fake) ollama(body []byte) (object, error) {
	var r struct {
		Model                   string
		Messages                []turn
		Stream, Truncate, Shift *bool
		Format                  any
		Options                 struct {
			Temperature float64
			Limit       int `json:"num_predict"`
			Context     int `json:"num_ctx"`
		}
	}
	err := decodeStrictly(body, &r)
	schema, hasSchema := r.Format.(object)
	switch {
	case err != nil:
	case r.Stream == nil || *r.Stream:
		err = errors.New("the real one would stream")
	case hasSchema:
		err = f.checkSchema(schema)
	case r.Format != nil && f.noJSON != "":
		err = errors.New(f.noJSON)
	}
	g := f.generate(r.Messages, r.Options.Limit)
	if g.input+g.output > cmp.Or(r.Options.Context, 4096) {
		g.text = "What would you like me to do with this?" // The instructions were dropped.
	}
	stop := "stop"
	if g.cutOff {
		stop = "length"
	}
	return object{
		"message": object{"content": g.text, "thinking": "Hm."}, "done": true, "done_reason": stop,
		"prompt_eval_count": g.input, "eval_count": g.output,
	}, err
}
