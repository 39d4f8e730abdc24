package llm

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tmc/langchaingo/llms"

	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/text"
)

// reply is what a model said, whichever provider it came through.
type reply struct {
	text string
	// stop is why it ended, in the provider's word.
	stop string
	// tokens were sent and received. It is zero if the server did not say.
	tokens int
}

func (r reply) response() *llms.ContentResponse {
	choice := &llms.ContentChoice{Content: r.text, StopReason: r.stop, GenerationInfo: object{"TotalTokens": r.tokens}}
	return &llms.ContentResponse{Choices: []*llms.ContentChoice{choice}}
}

// replyOf joins the choices. Only one is asked for, but langchaingo makes
// a choice of each of Anthropic's blocks, with the whole reply's usage on each.
func replyOf(response *llms.ContentResponse) (r reply) {
	if response == nil {
		return r
	}
	for _, choice := range response.Choices {
		if choice == nil {
			continue
		}
		count := func(key string) int {
			n, _ := choice.GenerationInfo[key].(int)
			return n
		}
		r.text += choice.Content
		r.stop = strings.ToLower(choice.StopReason)
		r.tokens = max(r.tokens, count("TotalTokens"), count("InputTokens")+count("OutputTokens"))
	}
	return r
}

func (r reply) cutOff() bool { return r.stop == "length" || r.stop == "max_tokens" }

// answer returns the text without the thinking, or why there is none to use.
func (r reply) answer(limit int) (string, error) {
	answer := withoutThinking(r.text)
	switch {
	case r.cutOff():
		return "", fmt.Errorf("the reply was cut off, with a limit of %d tokens that includes thinking; "+
			"raise model.reply_tokens (Options.ReplyTokens in Go), and see that the server's context holds it", limit)
	case r.stop == "model_context_window_exceeded":
		return "", errors.New("the reply was cut off by the end of the model's context; use a model with a longer one")
	case r.stop == "refusal" || r.stop == "content_filter":
		why := text.Line(redact.Secrets(r.stop+" "+answer), 150)
		return "", fmt.Errorf("the model or its provider declined to answer: %q", why)
	case strings.TrimSpace(answer) == "":
		return "", errors.New("the model's reply has no answer in it")
	}
	return answer, nil
}

// withoutThinking drops the thoughts that some servers leave before the answer.
// The opening tag is missing if the chat template wrote it.
func withoutThinking(s string) string {
	start := strings.TrimSpace(s)
	if strings.HasPrefix(start, "{") || strings.HasPrefix(start, "```") {
		return s // The answer has begun, so any tag is one that it quotes.
	}
	if _, answer, closed := strings.Cut(s, "</think>"); closed || strings.HasPrefix(start, "<think>") {
		return strings.TrimSpace(answer)
	}
	return s
}
