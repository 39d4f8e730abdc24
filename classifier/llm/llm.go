// Package llm judges open cases with a language model: one from [Open], or any of langchaingo's.
//
// The model sees only redacted evidence, fenced as data, and can clear a failure
// only by citing a fact that the engine established. Anything else, from a
// time-out to an invented citation, is an error, which the engine takes as a real defect.
package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tmc/langchaingo/llms"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/grounding"
	"github.com/flakewarden/flakewarden/internal/redact"
)

// Options bound what a [Classifier] spends. A zero field has its default.
type Options struct {
	// MaxCalls is the budget of calls for an hour. The default is 20.
	MaxCalls int
	// MaxTokens is the budget of tokens, sent and received, for an hour. The default is 100,000.
	// A call is made if its prompt fits, so the replies under way can exceed it.
	MaxTokens int
	// ReplyTokens is the longest reply, with the thinking that comes before it. The default is 4,096.
	ReplyTokens int
	// Timeout bounds one call. The default is a minute.
	Timeout time.Duration
	// Now is the clock. The default is [time.Now].
	Now func() time.Time
}

// Classifier is a flakewarden.Classifier on a language model. It is safe for concurrent use.
type Classifier struct {
	model   llms.Model
	options Options
	// warm is set once the model has refused a temperature of 0.
	warm atomic.Bool

	mu            sync.Mutex
	since         time.Time // the start of the budget's hour
	calls, tokens int
	replies       map[question]*answer // of this hour
}

// question is one distinct failure of one run.
type question struct{ project, run, failure string }

type answer struct {
	test  evidence.Test // that the model was asked about
	reply func() (string, error)
}

// New returns a classifier that asks the model.
func New(model llms.Model, options Options) (*Classifier, error) {
	if model == nil {
		return nil, errors.New("the model is nil: pass one from Open, or any llms.Model")
	}
	if options.MaxCalls < 0 || options.MaxTokens < 0 || options.ReplyTokens < 0 || options.Timeout < 0 {
		return nil, errors.New("a model's budget, reply length and time-out cannot be negative")
	}
	options.MaxCalls, options.MaxTokens = cmp.Or(options.MaxCalls, 20), cmp.Or(options.MaxTokens, 100_000)
	options.ReplyTokens = cmp.Or(options.ReplyTokens, defaultReplyTokens)
	options.Timeout = cmp.Or(options.Timeout, time.Minute)
	if options.Now == nil {
		options.Now = time.Now
	}
	return &Classifier{model: model, options: options}, nil
}

const (
	evidenceBytes      = 9000
	defaultReplyTokens = 4096
)

// Classify implements flakewarden.Classifier. The tests of one run that share a
// signature share one call, and the reply is checked against each one's own evidence.
func (m *Classifier) Classify(ctx context.Context, c *evidence.Case) (evidence.Judgement, error) {
	q := question{c.Run.Project, c.Run.ID, cmp.Or(c.Failure().Signature.Exact, c.Test.String())}
	m.mu.Lock()
	m.renew()
	a := m.replies[q]
	if a == nil {
		a = &answer{c.Test, sync.OnceValues(func() (string, error) {
			messages := []string{grounding.Instructions, grounding.Evidence(c, evidenceBytes, nil)}
			return m.ask(grounding.WantSchema(ctx, grounding.SchemaCiting(c.Facts)), messages, llms.WithJSONMode())
		})}
		m.replies[q] = a
	}
	m.mu.Unlock()

	said, err := a.reply()
	if err != nil {
		return evidence.Judgement{}, err
	}
	j, err := grounding.ParseReply(said, c)
	if err == nil && a.test != c.Test {
		j.Reasons = append(j.Reasons, fmt.Sprintf("The model was asked about %s, which failed in the same way.", a.test))
	}
	return j, err
}

// Complete returns the model's reply to a prompt of the caller's own, within the
// same budget. It suits the Model option of route/repair.
func (m *Classifier) Complete(ctx context.Context, prompt string) (string, error) {
	return m.ask(ctx, []string{redact.Secrets(prompt)})
}

// ask sends the messages, of which the last is the user's and any before it the system's.
func (m *Classifier) ask(ctx context.Context, messages []string, options ...llms.CallOption) (string, error) {
	var content []llms.MessageContent
	prompt := 0
	for i, message := range messages {
		role := llms.ChatMessageTypeSystem
		if i == len(messages)-1 {
			role = llms.ChatMessageTypeHuman
		}
		content = append(content, llms.TextParts(role, message))
		prompt += estimateTokens(message)
	}
	settle, err := m.spend(prompt)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, m.options.Timeout)
	defer cancel()
	response, err := m.generate(ctx, content, append(options, llms.WithMaxTokens(m.options.ReplyTokens)))
	r := replyOf(response)
	switch {
	case r.tokens > 0:
		settle(r.tokens)
	case r.cutOff():
		settle(prompt + m.options.ReplyTokens)
	default:
		settle(prompt + estimateTokens(r.text))
	}
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "", fmt.Errorf("the model did not answer in time; raise model.timeout: %w", ctx.Err())
	case ctx.Err() != nil || err != nil:
		return "", fmt.Errorf("ask the model: %w", cmp.Or(ctx.Err(), err))
	}
	return r.answer(m.options.ReplyTokens)
}

// generate asks at a temperature of 0, so that the same facts tend to get the same answer. langchaingo's
// clients always send one (tmc/langchaingo#1185), so a model that refuses 0 is sent its default, 1.
func (m *Classifier) generate(
	ctx context.Context, content []llms.MessageContent, options []llms.CallOption,
) (*llms.ContentResponse, error) {
	if !m.warm.Load() {
		response, err := m.model.GenerateContent(ctx, content, append(options, llms.WithTemperature(0))...)
		if err == nil || !strings.Contains(err.Error(), "temperature") {
			return response, err
		}
		m.warm.Store(true)
	}
	return m.model.GenerateContent(ctx, content, append(options, llms.WithTemperature(1))...)
}
