package llm

import (
	"encoding/json"
	"errors"
)

func openAIAPI() api {
	return api{
		path:      "chat/completions",
		embedPath: "embeddings",
		optional:  schemaParam | jsonParam | temperatureParam | maxTokensParam,
		encode:    encodeOpenAI,
		decode:    decodeOpenAI,
	}
}

func encodeOpenAI(r request) object {
	body := object{"model": r.model, "messages": r.messages}
	// The old name goes first. OpenAI says so if it wants the new one,
	// whereas Ollama ignores the new one, and would set no limit.
	if r.params.has(maxTokensParam) {
		body["max_tokens"] = r.maxTokens
	} else {
		body["max_completion_tokens"] = r.maxTokens
	}
	if r.params.has(temperatureParam) {
		body["temperature"] = r.temperature
	}
	switch {
	case r.params.has(schemaParam):
		schema := object{"name": "reply", "strict": true, "schema": r.schema}
		body["response_format"] = object{"type": "json_schema", "json_schema": schema}
	case r.params.has(jsonParam):
		body["response_format"] = object{"type": "json_object"}
	}
	return body
}

func decodeOpenAI(body []byte) (reply, error) {
	var r struct {
		Choices []struct {
			Message struct {
				Content prose
				Refusal string
			}
			FinishReason string `json:"finish_reason"`
		}
		Usage struct {
			TotalTokens int `json:"total_tokens"`
		}
	}
	if err := json.Unmarshal(body, &r); err != nil {
		return reply{}, err
	}
	if len(r.Choices) == 0 {
		return reply{}, errors.New("it has no choices")
	}
	choice := r.Choices[0]
	if choice.Message.Refusal != "" {
		return reply{choice.Message.Refusal, "refusal", r.Usage.TotalTokens}, nil
	}
	return reply{string(choice.Message.Content), choice.FinishReason, r.Usage.TotalTokens}, nil
}
