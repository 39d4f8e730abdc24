package flakewarden_test

import (
	"context"
	"fmt"
	"log"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/report"
	"github.com/flakewarden/flakewarden/evidence"
)

func Example() {
	ctx := context.Background()
	engine, err := flakewarden.New()
	if err != nil {
		log.Fatal(err)
	}
	run, err := report.ReadFiles(ctx, "examples/demo/report.xml")
	if err != nil {
		log.Fatal(err)
	}
	assessment, err := engine.Triage(ctx, run)
	if err != nil {
		log.Fatal(err)
	}
	for _, v := range assessment.Verdicts {
		fmt.Println(v.Name, v.Label, v.Blocking)
	}
	// Output:
	// TestTotal real_defect true
	// TestWriteArchive environment true
	// TestPaymentWebhook flaky false
}

func ExampleEngine_Confirm() {
	ctx := context.Background()
	engine, err := flakewarden.New()
	if err != nil {
		log.Fatal(err)
	}
	test := evidence.Test{Suite: "mail", Name: "TestSend"}
	failure := []evidence.Result{{Test: test, Outcome: evidence.Fail, Message: "the sandbox's quota is used up"}}
	if err := engine.Record(ctx, evidence.Run{ID: "1", Branch: "one", Results: failure}); err != nil {
		log.Fatal(err)
	}
	if err := engine.Confirm(ctx, flakewarden.Feedback{Run: "1", Test: test, Label: evidence.Environment, By: "a@example.com"}); err != nil {
		log.Fatal(err)
	}

	assessment, err := engine.Triage(ctx, evidence.Run{ID: "2", Branch: "two", Results: failure})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(assessment.Verdicts[0].Label, assessment.Status)
	// Output: environment retryable
}
