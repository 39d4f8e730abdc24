package insight_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
)

// shop returns a store in which TestPay failed and then passed on retry in the builds of two people.
func shop() flakewarden.Store {
	engine, err := flakewarden.New()
	if err != nil {
		log.Fatal(err)
	}
	pay := evidence.Test{Suite: "cart", Name: "TestPay"}
	failed := evidence.Result{Test: pay, Outcome: evidence.Fail, Message: "the ledger is locked"}
	passed := evidence.Result{Test: pay, Outcome: evidence.Pass}
	for i, run := range []evidence.Run{
		{ID: "1", Author: "a@example.com", Results: []evidence.Result{failed, passed}},
		{ID: "2", Author: "a@example.com", Results: []evidence.Result{passed}},
		{ID: "3", Author: "b@example.com", Results: []evidence.Result{failed, passed}},
	} {
		run.Time = time.Date(2026, 3, 1, i, 0, 0, 0, time.UTC)
		if err := engine.Record(context.Background(), run); err != nil {
			log.Fatal(err)
		}
	}
	return engine.Store()
}

func ExampleTop() {
	ranking, err := insight.Top(context.Background(), shop(), insight.Options{Limit: 5})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range ranking.Flakes {
		fmt.Printf("%q hit %d people in %d of %d builds: impact %.0f\n",
			f.Test, f.People, f.Builds, ranking.Tally.Builds, f.Score)
	}
	// Output: "cart TestPay" hit 2 people in 2 of 3 builds: impact 2
}

func ExampleExplain() {
	ctx, store := context.Background(), shop()
	match, err := insight.FindOne(ctx, store, insight.Options{}, "pay")
	if err != nil {
		log.Fatal(err)
	}
	story, err := insight.Explain(ctx, store, match.Project, match.Test, insight.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, event := range story.Timeline {
		fmt.Println("run", event.Run, event.Outcome)
	}
	// Output:
	// run 1 recovered
	// run 2 pass
	// run 3 recovered
}
