package jest_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/flakewarden/flakewarden/adapters/jest"
)

// A file that two projects run has two entries. The pass in one is no retry of the failure in the other.
func ExampleRead() {
	const content = `{"success": false, "testResults": [
		{"name": "cart.test.js", "assertionResults": [{"fullName": "adds up", "status": "failed", "failureMessages": ["got 3"]}]},
		{"name": "cart.test.js", "assertionResults": [{"fullName": "adds up", "status": "passed"}]}
	]}`
	run, err := jest.Read(context.Background(), strings.NewReader(content))
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range run.Results {
		fmt.Printf("%s: %s %s%s\n", r.Test, r.Outcome, r.Message, r.Repeat)
	}
	// Output:
	// cart.test.js adds up: fail got 3
	// cart.test.js adds up: pass sample
}
