package runfile_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/flakewarden/flakewarden/adapters/runfile"
)

// Any program can hand over its history as a run file: one run a line.
func ExampleRead() {
	const file = `{"id": 41, "branch": "main", "results": [{"suite": "cart", "name": "total", "outcome": "pass"}]}
{"id": 42, "branch": "main", "results": [{"suite": "cart", "name": "total", "outcome": "fail"}]}
`
	for run, err := range runfile.Read(context.Background(), strings.NewReader(file)) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(run.ID, run.Failed())
	}
	// Output:
	// 41 []
	// 42 [cart total]
}
