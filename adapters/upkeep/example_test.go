package upkeep_test

import (
	"context"
	"fmt"
	"log"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/upkeep"
	"github.com/flakewarden/flakewarden/evidence"
)

// Shards that kept stores of their own add up to one run.
func ExampleMerge() {
	ctx := context.Background()
	var shards []flakewarden.Store
	for _, name := range []string{"TestTotal", "TestTax"} {
		shard, err := flakewarden.New()
		if err != nil {
			log.Fatal(err)
		}
		result := evidence.Result{Test: evidence.Test{Suite: "cart", Name: name}, Outcome: evidence.Pass}
		if err := shard.Record(ctx, evidence.Run{ID: "4711", Results: []evidence.Result{result}}); err != nil {
			log.Fatal(err)
		}
		shards = append(shards, shard.Store())
	}

	engine, err := flakewarden.New()
	if err != nil {
		log.Fatal(err)
	}
	if _, err := upkeep.Merge(ctx, engine, shards, upkeep.MergeOptions{Project: "shop"}); err != nil {
		log.Fatal(err)
	}
	for run, err := range engine.Store().Runs(ctx, evidence.RunQuery{}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("run %s of %s has %d results\n", run.ID, run.Project, len(run.Results))
	}
	// Output: run 4711 of shop has 2 results
}
