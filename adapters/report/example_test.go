package report_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/flakewarden/flakewarden/adapters/report"
)

// Reports of any format add up to one run, and one that is added twice counts once.
func ExampleCollector() {
	const (
		fromJUnit = `<testsuite name="cart"><testcase classname="cart" name="total"/></testsuite>`
		fromCTRF  = `{"results": {"tests": [{"suite": "search", "name": "ranks", "status": "failed"}]}}`
	)
	var reports report.Collector
	for _, content := range []string{fromJUnit, fromCTRF, fromJUnit} {
		if err := reports.Add(context.Background(), "upload", strings.NewReader(content)); err != nil {
			log.Fatal(err)
		}
	}
	for _, r := range reports.Run().Results {
		fmt.Printf("%s: %s\n", r.Test, r.Outcome)
	}
	// Output:
	// cart total: pass
	// search ranks: fail
}
