package llm_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/classifier/llm"
	"github.com/flakewarden/flakewarden/evidence"
)

func TestTheBudgetHoldsAndRenews(t *testing.T) {
	for setting, options := range map[string]llm.Options{"max_calls": {MaxCalls: 1}, "max_tokens": {MaxTokens: 1500}} {
		now := time.Now()
		options.Now = func() time.Time { return now }
		f := &fake{reply: grounded, thought: 1000}
		engine := f.engine(t, "openai", options)
		assert.Equal(t, evidence.Flaky, judge(t, engine, "", failure("TestA", late))[0].Label)
		assert.Regexp(t, "budget is used up.*model."+setting, judge(t, engine, "", failure("TestA", late))[0].Reasons[0])
		now = now.Add(time.Hour)
		assert.Equal(t, evidence.Flaky, judge(t, engine, "", failure("TestA", late))[0].Label)
		assert.Len(t, f.sent(), 2)
	}
}

func TestTheBudgetIsChargedWhatWasUsed(t *testing.T) {
	prompt, reply := strings.Repeat("p", 120), strings.Repeat("r", 120)
	eachProvider(t, func(t *testing.T, provider string) {
		for name, tc := range map[string]struct {
			server       *fake
			limit, calls int
		}{
			"60 each, under a limit above the budget": {&fake{reply: reply}, 64_000, 17},
			"360 each, with thinking":                 {&fake{reply: reply, thought: 300}, 64_000, 3},
			"80 each, by estimate":                    {&fake{reply: reply, noUsage: true}, 64_000, 13},
			"540 each, cut off with no count":         {&fake{reply: reply, noUsage: true, thought: 600}, 500, 2},
		} {
			classifier := tc.server.classifier(t, provider, llm.Options{MaxTokens: 1000, ReplyTokens: tc.limit})
			var err error
			for range 20 {
				_, err = classifier.Complete(t.Context(), prompt)
			}
			assert.ErrorIs(t, err, llm.ErrBudget, name)
			assert.Len(t, tc.server.sent(), tc.calls, name)
		}
	})
}

func TestACallIsChargedToTheHourInWhichItBegan(t *testing.T) {
	var hours atomic.Int64
	var classifier *llm.Classifier
	f := &fake{reply: "Yes.", thought: 600}
	f.before = func(_ http.ResponseWriter, r *http.Request, n int) bool {
		if n == 0 { // The next hour's first call comes while this one is under way.
			hours.Add(1)
			_, err := classifier.Complete(r.Context(), "Well?")
			assert.NoError(t, err)
		}
		return false
	}
	now := func() time.Time { return time.Unix(3600*hours.Load(), 0) }
	classifier = f.classifier(t, "openai", llm.Options{MaxTokens: 1000, Now: now})
	for range 2 {
		_, err := classifier.Complete(t.Context(), "Well?")
		require.NoError(t, err)
	}
	_, err := classifier.Complete(t.Context(), "Well?")
	assert.ErrorIs(t, err, llm.ErrBudget)
}
