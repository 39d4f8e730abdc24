package classifier_test

import (
	"context"
	"fmt"
	"log"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/classifier"
	"github.com/flakewarden/flakewarden/evidence"
)

// The offline classifier is the default. It names the facts that it went by.
func ExampleOffline() {
	engine, err := flakewarden.New(flakewarden.WithClassifier(classifier.Offline{}))
	if err != nil {
		log.Fatal(err)
	}
	assessment, err := engine.Judge(context.Background(), evidence.Run{Results: []evidence.Result{{
		Test:    evidence.Test{Suite: "export", Name: "TestWriteArchive"},
		Outcome: evidence.Fail,
		Message: "write orders.zip: no space left on device",
	}}})
	if err != nil {
		log.Fatal(err)
	}
	v := assessment.Verdicts[0]
	fmt.Println(v.Label, v.Cause, v.DecidedBy, v.Citations)
	// Output: environment disk_full classifier [testimony]
}
