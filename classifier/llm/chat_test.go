package llm_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/llms/anthropic"
	"github.com/tmc/langchaingo/llms/openai"

	"github.com/flakewarden/flakewarden/classifier/llm"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/grounding"
)

func (f *fake) classifier(t *testing.T, provider string, options llm.Options) *llm.Classifier {
	model, err := llm.Open(f.provider(t, provider))
	require.NoError(t, err)
	classifier, err := llm.New(model, options)
	require.NoError(t, err)
	return classifier
}

func (f *fake) last() string { return f.sent()[len(f.sent())-1] }

func withSchema(t *testing.T) context.Context {
	return grounding.WantSchema(t.Context(), grounding.ReplySchema)
}

func eachProvider(t *testing.T, test func(t *testing.T, provider string)) {
	for _, provider := range providers {
		t.Run(provider, func(t *testing.T) { test(t, provider) })
	}
}

func TestAVerdictIsAskedForWithItsSchema(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		f := &fake{reply: grounded}
		judge(t, f.engine(t, provider, llm.Options{}), "", failure("TestA", late))
		require.Len(t, f.sent(), 1)
		assert.Contains(t, f.last(), `"enum":["message","history","recoveries"]`)
		assert.Contains(t, f.last(), `"temperature":0`)
	})
}

func TestAReasoningModelIsHeardAndItsRefusalsRemembered(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		f := &fake{reply: grounded, reasoning: true, thought: 3000}
		engine := f.engine(t, provider, llm.Options{})
		assert.Equal(t, evidence.Flaky, judge(t, engine, "", failure("TestA", late))[0].Label)
		first := len(f.sent())
		assert.Equal(t, evidence.Flaky, judge(t, engine, "", failure("TestA", late))[0].Label)
		assert.Len(t, f.sent(), first+1)
		assert.Contains(t, f.last(), "additionalProperties", "it did not refuse the schema")
	})
}

func TestAReplyThatIsCutOffNamesTheSetting(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		for _, thought := range []int{495, 600} { // In the answer, and before it.
			f := &fake{reply: grounded, thought: thought}
			v := judge(t, f.engine(t, provider, llm.Options{ReplyTokens: 500}), "", failure("TestA", late))[0]
			assert.Equal(t, evidence.RealDefect, v.Label)
			assert.Regexp(t, "cut off.* 500 tokens.*model.reply_tokens", v.Reasons[0])

			_, err := f.classifier(t, provider, llm.Options{ReplyTokens: 500}).Complete(t.Context(), "Draft.")
			assert.ErrorContains(t, err, "model.reply_tokens")
		}
	})
}

func TestAModelThatDeclinesSaysSo(t *testing.T) {
	for _, provider := range []string{"openai", "anthropic"} {
		f := &fake{reply: grounded, declines: true}
		_, err := f.classifier(t, provider, llm.Options{}).Complete(t.Context(), "Draft.")
		assert.ErrorContains(t, err, "declined to answer", provider)
	}
}

func TestAServerWithoutSchemasIsAskedWithOneOnlyOnce(t *testing.T) {
	for name, tc := range map[string]struct {
		noSchema, noJSON string
		keepsJSON        bool
	}{
		"no schema":      {noSchema: "this model does not support a schema", keepsJSON: true},
		"no format":      {noSchema: "unknown response_format", noJSON: "unknown response_format"},
		"gives no cause": {noSchema: "bad request"},
	} {
		t.Run(name, func(t *testing.T) {
			eachProvider(t, func(t *testing.T, provider string) {
				f := &fake{reply: grounded, noSchema: tc.noSchema, noJSON: tc.noJSON}
				classifier := f.classifier(t, provider, llm.Options{MaxCalls: 2})
				_, err := classifier.Complete(withSchema(t), "Reply in JSON.")
				require.NoError(t, err)
				first := len(f.sent())
				said, err := classifier.Complete(withSchema(t), "Reply in JSON.")
				require.NoError(t, err)
				assert.Equal(t, grounded, said)
				assert.Len(t, f.sent(), first+1)
				assert.Equal(t, tc.keepsJSON && provider != "anthropic", strings.Contains(f.last(), `"json`))
			})
		})
	}
}

func TestARequestThatFailsAnywayLeavesTheSchemaOn(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		f := &fake{reply: grounded, before: failing(2, 400, "the prompt is too long")}
		classifier := f.classifier(t, provider, llm.Options{})
		_, err := classifier.Complete(withSchema(t), "Reply in JSON.")
		require.ErrorContains(t, err, "the prompt is too long")
		_, err = classifier.Complete(withSchema(t), "Reply in JSON.")
		require.NoError(t, err)
		assert.Contains(t, f.last(), "additionalProperties")
	})
}

func TestALongPromptOfTheCallersOwnIsAnsweredInProse(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		f := &fake{reply: "<think>Hm.</think>Wait for the queue.", thought: 4000}
		said, err := f.classifier(t, provider, llm.Options{}).Complete(t.Context(), strings.Repeat("code ", 10_000))
		require.NoError(t, err)
		assert.Equal(t, "Wait for the queue.", said)
		assert.NotContains(t, f.last(), "format")
	})
}

func TestOllamaIsToldNotToShortenThePrompt(t *testing.T) {
	f := &fake{reply: "Yes."}
	_, err := f.classifier(t, "ollama", llm.Options{}).Complete(t.Context(), "Well?")
	require.NoError(t, err)
	assert.Contains(t, f.last(), `"truncate":false`)
	assert.Contains(t, f.last(), `"shift":false`)
}

func TestOtherShapesOfAnswer(t *testing.T) {
	for _, tc := range []struct{ provider, body, said, err string }{
		{provider: "openai", said: "Yes.", body: `{"choices": [{"message": {"content": [{"type": "thinking", "thinking": [{"text": "Hm."}]}, {"type": "text", "text": "Yes."}]}}]}`},
		{provider: "openai", err: "declined", body: `{"choices": [{"message": {"content": "Ye"}, "finish_reason": "content_filter"}]}`},
		{provider: "openai", err: "check the model's URL", body: `<html>`},
		{provider: "anthropic", said: "Yes.", body: `{"content": [{"type": "redacted_thinking", "data": "x"}, {"type": "text", "text": "Yes."}]}`},
		{provider: "anthropic", err: "declined", body: `{"content": [], "stop_reason": "refusal"}`},
		{provider: "anthropic", err: "end of the model's context", body: `{"content": [{"type": "text", "text": "Ye"}], "stop_reason": "model_context_window_exceeded"}`},
	} {
		f := &fake{before: func(w http.ResponseWriter, _ *http.Request, _ int) bool { fmt.Fprint(w, tc.body); return true }}
		said, err := f.classifier(t, tc.provider, llm.Options{}).Complete(t.Context(), "Well?")
		assert.Equal(t, tc.said, said, tc.body)
		if tc.err != "" {
			assert.ErrorContains(t, err, tc.err)
		}
	}
}

func TestAWaitBeyondTheTimeOutIsNotBegun(t *testing.T) {
	f := &fake{before: func(w http.ResponseWriter, r *http.Request, _ int) bool {
		w.Header().Set("Retry-After", "3600")
		fail(w, r, http.StatusTooManyRequests, "come back in an hour")
		return true
	}}
	_, err := f.classifier(t, "openai", llm.Options{}).Complete(t.Context(), "Well?")
	assert.ErrorContains(t, err, "come back in an hour")
}

func TestARedirectIsNotFollowed(t *testing.T) {
	other := &fake{reply: "Yes."}
	target := other.provider(t, "anthropic").URL + "/messages"
	f := &fake{before: func(w http.ResponseWriter, r *http.Request, _ int) bool {
		http.Redirect(w, r, target, http.StatusTemporaryRedirect)
		return true
	}}
	_, err := f.classifier(t, "anthropic", llm.Options{}).Complete(t.Context(), "Well?")
	assert.ErrorContains(t, err, "307")
	assert.Empty(t, other.sent())
}

func TestAnOpenedModelServesLangchaingosCallers(t *testing.T) {
	model, err := llm.Open((&fake{reply: "Yes."}).provider(t, "anthropic"))
	require.NoError(t, err)
	said, err := llms.GenerateFromSinglePrompt(t.Context(), model, "Well?")
	require.NoError(t, err)
	assert.Equal(t, "Yes.", said)

	image := llms.MessageContent{Role: llms.ChatMessageTypeHuman, Parts: []llms.ContentPart{llms.BinaryPart("image/png", nil)}}
	_, err = model.GenerateContent(t.Context(), []llms.MessageContent{image})
	assert.ErrorContains(t, err, "only text")
}

func TestLangchaingosOwnClientsAreHeardToo(t *testing.T) {
	for provider, open := range map[string]func(url string) (llms.Model, error){
		"openai": func(url string) (llms.Model, error) {
			return openai.New(openai.WithModel("small"), openai.WithToken("k"), openai.WithBaseURL(url))
		},
		"anthropic": func(url string) (llms.Model, error) {
			return anthropic.New(anthropic.WithModel("small"), anthropic.WithToken("k"), anthropic.WithBaseURL(url))
		},
	} {
		t.Run(provider, func(t *testing.T) {
			f := &fake{reply: grounded, reasoning: true, thought: 600}
			model, err := open(f.provider(t, provider).URL)
			require.NoError(t, err)
			classifier, err := llm.New(model, llm.Options{MaxTokens: 1000})
			require.NoError(t, err)
			for range 2 {
				said, err := classifier.Complete(t.Context(), "Well?")
				require.NoError(t, err)
				assert.Equal(t, grounded, said)
			}
			assert.Len(t, f.sent(), 3, "the temperature is refused once")
			_, err = classifier.Complete(t.Context(), "Well?")
			assert.ErrorIs(t, err, llm.ErrBudget, "the thinking is counted")
		})
	}
}
