package retrieval_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/evidence/retrieval"
)

// An embedder decides which failures are alike. This one knows that two words mean one thing.
func ExampleEmbedder() {
	var embed retrieval.Embedder = func(_ context.Context, text string) ([]float32, error) {
		if strings.Contains(text, "quota") || strings.Contains(text, "allowance") {
			return []float32{1, 0}, nil
		}
		return []float32{0, 1}, nil
	}
	ctx := context.Background()
	engine, err := flakewarden.New(flakewarden.WithEmbedder(embed))
	if err != nil {
		log.Fatal(err)
	}
	test := evidence.Test{Suite: "mail", Name: "TestSend"}
	failing := func(id, message string) evidence.Run {
		failure := evidence.Result{Test: test, Outcome: evidence.Fail, Message: message}
		return evidence.Run{ID: id, Branch: id, Results: []evidence.Result{failure}}
	}
	if err := engine.Record(ctx, failing("one", "the sandbox's quota is used up")); err != nil {
		log.Fatal(err)
	}
	word := flakewarden.Feedback{Run: "one", Test: test, Label: evidence.Environment, By: "a@example.com"}
	if err := engine.Confirm(ctx, word); err != nil {
		log.Fatal(err)
	}

	assessment, err := engine.Judge(ctx, failing("two", "no allowance is left today"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(assessment.Verdicts[0].Label)
	// Output: environment
}
