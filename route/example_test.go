package route_test

import (
	"context"
	"fmt"
	"log"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

// A flake is proposed for quarantine. Once a person approves, that failure stops blocking.
func ExampleQueue_Decide() {
	ctx := context.Background()
	engine, err := flakewarden.New(flakewarden.WithRouter(route.Policy{Days: 7}))
	if err != nil {
		log.Fatal(err)
	}
	test := evidence.Test{Suite: "cart", Name: "TestTotal"}
	failure := evidence.Result{Test: test, Outcome: evidence.Fail, Message: "the lock was not released"}
	retry := evidence.Result{Test: test, Outcome: evidence.Pass}
	if _, err := engine.Triage(ctx, evidence.Run{Results: []evidence.Result{failure, retry}}); err != nil {
		log.Fatal(err)
	}

	queue := engine.Queue()
	pending, err := queue.List(ctx, route.Filter{States: []route.State{route.Pending}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(pending[0].Summary)
	approval := route.Decision{State: route.Approved, By: "a@example.com", Digest: pending[0].Digest}
	if _, err := queue.Decide(ctx, pending[0], approval); err != nil {
		log.Fatal(err)
	}

	assessment, err := engine.Triage(ctx, evidence.Run{Results: []evidence.Result{failure}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(assessment.Status)
	// Output:
	// Stop this one failure from blocking for 7 days.
	// green
}
