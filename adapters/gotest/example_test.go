package gotest_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/flakewarden/flakewarden/adapters/gotest"
)

// Output that stops in the middle of a test gives a run that is incomplete, and so never green.
func ExampleRead() {
	const output = `{"Action":"run","Package":"shop/cart","Test":"TestTax"}
{"Action":"pass","Package":"shop/cart","Test":"TestTax"}
{"Action":"run","Package":"shop/cart","Test":"TestTotal"}
`
	// Even with an error, the run has all that came before it.
	run, _ := gotest.Read(context.Background(), strings.NewReader(output))
	for _, r := range run.Results {
		fmt.Printf("%s: %s\n", r.Test, r.Outcome)
	}
	fmt.Println("incomplete:", run.Incomplete != "")
	// Output:
	// shop/cart TestTax: pass
	// shop/cart TestTotal: fail
	// incomplete: true
}
