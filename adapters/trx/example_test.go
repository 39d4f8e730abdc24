package trx_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/flakewarden/flakewarden/adapters/trx"
)

// A result gets its suite from the test's definition, further on in the file.
func ExampleRead() {
	const content = `<TestRun>
		<Results>
			<UnitTestResult testId="1" testName="Total" outcome="Failed">
				<Output><ErrorInfo><Message>Expected 4 but was 3</Message></ErrorInfo></Output>
			</UnitTestResult>
		</Results>
		<TestDefinitions>
			<UnitTest id="1"><TestMethod className="Shop.CartTests" name="Total"/></UnitTest>
		</TestDefinitions>
	</TestRun>`
	run, err := trx.Read(context.Background(), strings.NewReader(content))
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range run.Results {
		fmt.Printf("%s: %s %q\n", r.Test, r.Outcome, r.Message)
	}
	// Output: Shop.CartTests Total: fail "Expected 4 but was 3"
}
