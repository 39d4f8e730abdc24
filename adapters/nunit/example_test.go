package nunit_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/flakewarden/flakewarden/adapters/nunit"
)

// A test's suite is its fixture.
func ExampleRead() {
	const content = `<test-run>
		<test-suite type="TestFixture" fullname="Shop.CartTests" result="Failed">
			<test-case name="Total" result="Failed">
				<failure><message>Expected 4 but was 3</message></failure>
			</test-case>
			<test-case name="Tax" result="Passed"/>
		</test-suite>
	</test-run>`
	run, err := nunit.Read(context.Background(), strings.NewReader(content))
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range run.Results {
		fmt.Printf("%s: %s %q\n", r.Test, r.Outcome, r.Message)
	}
	// Output:
	// Shop.CartTests Total: fail "Expected 4 but was 3"
	// Shop.CartTests Tax: pass ""
}
