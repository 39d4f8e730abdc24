package main

import (
	"testing"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/parttest"
	"github.com/flakewarden/flakewarden/classifier"
)

func Example() {
	main()
	// Output:
	// total: real_defect, blocking=true, cites ["history"]
	// pay: environment, blocking=true, cites ["incident-481"]
}

func TestTheClassifierKeepsItsContract(t *testing.T) {
	incidents := feed{{id: "1", service: "lock", until: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}}
	parttest.Classifier(t, classifier.Func(blameIncident), flakewarden.WithFacts(incidents.facts))
}
