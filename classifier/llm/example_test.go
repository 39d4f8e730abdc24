package llm_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tmc/langchaingo/llms"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/classifier/llm"
	"github.com/flakewarden/flakewarden/evidence"
)

// canned stands in for a model, and gives its replies in turn.
type canned struct {
	llms.Model
	replies []string
}

func (m *canned) GenerateContent(
	context.Context, []llms.MessageContent, ...llms.CallOption,
) (*llms.ContentResponse, error) {
	reply := &llms.ContentChoice{Content: m.replies[0]}
	m.replies = m.replies[1:]
	return &llms.ContentResponse{Choices: []*llms.ContentChoice{reply}}, nil
}

// Any langchaingo model will do, such as one from Open. A reply counts only if it
// cites evidence that the model was given: there was no retry, so the second is refused.
func ExampleNew() {
	model := &canned{replies: []string{
		`{"label": "real_defect", "reasons": ["The sum is wrong."], "citations": ["message"]}`,
		`{"label": "flaky", "reasons": ["It passed on a retry."], "citations": ["retry"]}`,
	}}
	classifier, err := llm.New(model, llm.Options{MaxCalls: 5})
	if err != nil {
		log.Fatal(err)
	}
	engine, err := flakewarden.New(flakewarden.WithClassifier(classifier))
	if err != nil {
		log.Fatal(err)
	}
	for _, name := range []string{"TestTotal", "TestLedger"} {
		failure := evidence.Result{Test: evidence.Test{Name: name}, Outcome: evidence.Fail, Message: name + " is off"}
		assessment, err := engine.Judge(context.Background(), evidence.Run{Results: []evidence.Result{failure}})
		if err != nil {
			log.Fatal(err)
		}
		v := assessment.Verdicts[0]
		fmt.Println(v.Name, v.Label, "citing", v.Citations)
	}
	// Output:
	// TestTotal real_defect citing [message]
	// TestLedger real_defect citing []
}
