package llm

import "encoding/json"

func ollamaAPI() api {
	return api{
		path:      "api/chat",
		embedPath: "api/embed",
		optional:  schemaParam | jsonParam,
		encode:    encodeOllama,
		decode:    decodeOllama,
	}
}

// encodeOllama leaves "think" to the model. Ollama then applies the format once the thinking is over,
// whereas false loses the format with some models (ollama/ollama#15260) and the whole answer with others.
func encodeOllama(r request) object {
	body := object{
		"model":    r.model,
		"messages": r.messages,
		"stream":   false,
		// By default Ollama makes room by dropping the start of the prompt, where the instructions are.
		"truncate": false,
		"shift":    false,
		"options":  object{"temperature": r.temperature, "num_predict": r.maxTokens, "num_ctx": contextLength(r)},
	}
	switch {
	case r.params.has(schemaParam):
		body["format"] = r.schema
	case r.params.has(jsonParam):
		body["format"] = "json"
	}
	return body
}

// contextLength has room for the prompt and the reply, which Ollama's default of 4,096 tokens has not.
// It grows in large steps, because each new length loads the model again.
func contextLength(r request) int {
	const step = 8192
	needed := r.maxTokens
	for _, m := range r.messages {
		needed += estimateTokens(m.Content)
	}
	return (needed/step + 1) * step
}

func decodeOllama(body []byte) (reply, error) {
	var r struct {
		Message    struct{ Content string }
		DoneReason string `json:"done_reason"`
		Input      int    `json:"prompt_eval_count"`
		Output     int    `json:"eval_count"`
	}
	err := json.Unmarshal(body, &r)
	return reply{r.Message.Content, r.DoneReason, r.Input + r.Output}, err
}
