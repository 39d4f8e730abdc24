package retry_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/flakewarden/flakewarden/rerun/retry"
)

// exampleT stands in for the *testing.T that a test would pass.
type exampleT struct{ testing.TB }

func (exampleT) Helper()                  {}
func (exampleT) Logf(string, ...any)      {}
func (exampleT) Context() context.Context { return context.Background() }
func (exampleT) Attr(string, string)      { fmt.Println("recorded") }

// The test passes, and its failed attempt is on record in the output of go test -json.
func ExampleRun() {
	attempt := 0
	retry.Run(exampleT{}, 3, func(t testing.TB) {
		attempt++
		fmt.Println("attempt", attempt)
		if attempt == 1 {
			t.Fatal("the ledger is locked")
		}
	})
	// Output:
	// attempt 1
	// recorded
	// attempt 2
}
