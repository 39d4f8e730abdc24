package eval_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/flakewarden/flakewarden/adapters/runfile"
	"github.com/flakewarden/flakewarden/eval"
	"github.com/flakewarden/flakewarden/evidence"
)

// Each run is judged from the runs before it, and the verdicts are scored against what the failures really were.
func ExampleScore() {
	const runs = `{"id": "1", "results": [{"name": "pay", "outcome": "fail"}, {"name": "pay", "outcome": "pass"}]}
{"id": "2", "results": [{"name": "tax", "outcome": "fail", "message": "got 3, want 4"}]}
`
	truths := []eval.Truth{
		{Run: "1", Test: evidence.Test{Name: "pay"}, Label: evidence.Flaky},
		{Run: "2", Test: evidence.Test{Name: "tax"}, Label: evidence.RealDefect},
	}
	ctx := context.Background()
	metrics, err := eval.Score(eval.Replay(ctx, runfile.Read(ctx, strings.NewReader(runs))), truths)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("right: %d of %d\n", metrics.Accuracy.Count, metrics.Accuracy.Of)
	fmt.Printf("defects hidden: %d of %d\n", metrics.DefectsHidden.Count, metrics.DefectsHidden.Of)
	// Output:
	// right: 2 of 2
	// defects hidden: 0 of 1
}
