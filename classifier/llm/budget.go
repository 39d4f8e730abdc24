package llm

import (
	"errors"
	"fmt"
	"time"
)

// ErrBudget means that the hour's calls or tokens are used up.
var ErrBudget = errors.New("the model's budget is used up")

// estimateTokens errs high for prose, since stack traces and JSON take more tokens.
func estimateTokens(s string) int { return len(s) / 3 }

// spend charges a call for its prompt, and returns a function that replaces the charge with what the call used.
// Nothing is held back for the reply: most are far below their limit, which would then crowd out other calls.
func (m *Classifier) spend(prompt int) (settle func(used int), err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.renew()
	if m.calls >= m.options.MaxCalls {
		return nil, fmt.Errorf("%w after %d calls; model.max_calls sets it", ErrBudget, m.calls)
	}
	if m.tokens+prompt > m.options.MaxTokens {
		return nil, fmt.Errorf("%w after about %d tokens; model.max_tokens sets it", ErrBudget, m.tokens)
	}
	m.calls, m.tokens = m.calls+1, m.tokens+prompt
	hour := m.since
	return func(used int) {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.since.Equal(hour) { // A call counts in the hour in which it began.
			m.tokens += min(used, m.options.MaxTokens) - prompt
		}
	}, nil
}

func (m *Classifier) renew() {
	if now := m.options.Now(); m.replies == nil || now.Sub(m.since) >= time.Hour {
		m.since, m.calls, m.tokens, m.replies = now, 0, 0, map[question]*answer{}
	}
}
