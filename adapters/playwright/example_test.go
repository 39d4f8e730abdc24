package playwright_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/flakewarden/flakewarden/adapters/playwright"
)

// Each of Playwright's projects is a variant of the test, with a history of its own.
func ExampleRead() {
	const content = `{"suites": [{"file": "cart.spec.ts", "specs": [{"title": "adds up", "tests": [
		{"projectName": "chromium", "expectedStatus": "passed", "results": [{"status": "passed"}]},
		{"projectName": "webkit", "expectedStatus": "passed", "results": [
			{"status": "failed", "error": {"message": "the basket is empty"}}, {"status": "passed"}
		]}
	]}]}]}`
	run, err := playwright.Read(context.Background(), strings.NewReader(content))
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range run.Results {
		fmt.Printf("%s: %s %q\n", r.Test, r.Outcome, r.Message)
	}
	// Output:
	// cart.spec.ts adds up [chromium]: pass ""
	// cart.spec.ts adds up [webkit]: fail "the basket is empty"
	// cart.spec.ts adds up [webkit]: pass ""
}
