package ctrf_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/flakewarden/flakewarden/adapters/ctrf"
)

// Each retry is an attempt of its own.
func ExampleRead() {
	const content = `{"results": {"tests": [{
		"suite": ["cart"], "name": "adds up", "status": "passed", "retries": 1,
		"retryAttempts": [{"attempt": 1, "status": "failed", "message": "the lock timed out"}]
	}]}}`
	run, err := ctrf.Read(context.Background(), strings.NewReader(content))
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range run.Results {
		fmt.Printf("%s: %s %q\n", r.Test, r.Outcome, r.Message)
	}
	// Output:
	// cart adds up: fail "the lock timed out"
	// cart adds up: pass ""
}
