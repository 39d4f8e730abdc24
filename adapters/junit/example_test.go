package junit_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/flakewarden/flakewarden/adapters/junit"
)

// A failure that the framework retried is an attempt of its own.
func ExampleRead() {
	const content = `<testsuite name="cart">
		<testcase classname="shop.CartTest" name="total"><flakyFailure message="the lock timed out"/></testcase>
		<testcase classname="shop.CartTest" name="tax"><skipped/></testcase>
	</testsuite>`
	run, err := junit.Read(context.Background(), strings.NewReader(content))
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range run.Results {
		fmt.Printf("%s: %s %q\n", r.Test, r.Outcome, r.Message)
	}
	// Output:
	// shop.CartTest total: fail "the lock timed out"
	// shop.CartTest total: pass ""
	// shop.CartTest tax: skip ""
}
