package llm

import (
	"encoding/json"
	"regexp"
	"strings"
)

func anthropicAPI() api {
	return api{
		path:     "messages",
		optional: schemaParam | temperatureParam,
		encode:   encodeAnthropic,
		decode:   decodeAnthropic,
	}
}

// maxItems is a keyword that Anthropic refuses. It is cut from the text, since decoding would lose the schema's order.
var maxItems = regexp.MustCompile(`,\s*"maxItems":\s*\d+`)

func encodeAnthropic(r request) object {
	var system []string
	var turns []message
	for _, m := range r.messages {
		if m.Role == "system" {
			system = append(system, m.Content)
		} else {
			turns = append(turns, m)
		}
	}
	body := object{"model": r.model, "messages": turns, "max_tokens": r.maxTokens}
	if len(system) > 0 {
		body["system"] = strings.Join(system, "\n\n")
	}
	if r.params.has(temperatureParam) {
		body["temperature"] = r.temperature
	}
	if r.params.has(schemaParam) {
		schema := json.RawMessage(maxItems.ReplaceAll(r.schema, nil))
		body["output_config"] = object{"format": object{"type": "json_schema", "schema": schema}}
	}
	return body
}

func decodeAnthropic(body []byte) (reply, error) {
	var r struct {
		Content    prose
		StopReason string `json:"stop_reason"`
		Usage      struct {
			Input      int `json:"input_tokens"`
			CacheWrite int `json:"cache_creation_input_tokens"`
			CacheRead  int `json:"cache_read_input_tokens"`
			Output     int `json:"output_tokens"`
		}
	}
	err := json.Unmarshal(body, &r)
	tokens := r.Usage.Input + r.Usage.CacheWrite + r.Usage.CacheRead + r.Usage.Output
	return reply{string(r.Content), r.StopReason, tokens}, err
}
