// Classifier plugs in a team's own knowledge, and leaves the rest to the default.
package main

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/classifier"
	"github.com/flakewarden/flakewarden/evidence"
)

// deviceLab knows what this team's rack of phones says when one is unplugged.
type deviceLab struct{ classifier.Offline }

func (d deviceLab) Classify(ctx context.Context, c *evidence.Case) (evidence.Judgement, error) {
	for _, fact := range c.Facts {
		unplugged := fact.ID == "log" && strings.Contains(fact.Text, "rack: device unplugged")
		if unplugged && strings.Contains(c.Failure().Message, "no device") {
			return evidence.Judgement{
				Label:     evidence.Environment,
				Reasons:   []string{"The rack reported an unplugged device, and the test found none."},
				Citations: []string{fact.ID},
			}, nil
		}
	}
	return d.Offline.Classify(ctx, c)
}

func main() {
	engine, err := flakewarden.New(flakewarden.WithClassifier(deviceLab{}))
	if err != nil {
		log.Fatal(err)
	}
	assessment, err := engine.Triage(context.Background(), evidence.Run{
		Log: "rack: device unplugged from slot 4",
		Results: []evidence.Result{
			{Test: evidence.Test{Suite: "app", Name: "camera"}, Outcome: evidence.Fail, Message: "no device in slot 4"},
			{Test: evidence.Test{Suite: "app", Name: "total"}, Outcome: evidence.Fail, Message: "got 3, want 4"},
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, v := range assessment.Verdicts {
		// Both block: whatever a classifier says, only proof turns a build green.
		fmt.Printf("%s: %s, blocking=%t\n", v.Name, v.Label, v.Blocking)
	}
}
