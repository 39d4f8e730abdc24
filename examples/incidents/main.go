// Incidents gives the engine a team's own incident feed as facts, and a classifier that cites them.
package main

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/classifier"
	"github.com/flakewarden/flakewarden/evidence"
)

type incident struct {
	id, service string
	from, until time.Time
}

// feed stands for a status page or a pager's API.
type feed []incident

// facts returns the incidents of the run's time whose service the failure names.
func (f feed) facts(_ context.Context, c *evidence.Case) ([]evidence.Fact, error) {
	var facts []evidence.Fact
	for _, i := range f {
		during := c.Run.Time.After(i.from) && c.Run.Time.Before(i.until)
		if during && strings.Contains(c.Failure().Message, i.service) {
			text := fmt.Sprintf("%s was down from %s.", i.service, i.from.Format(time.Kitchen))
			facts = append(facts, evidence.Fact{ID: "incident-" + i.id, Text: text, Shows: evidence.Environment})
		}
	}
	return facts, nil
}

// blameIncident abstains unless the case has an incident, and no sign of a regression.
func blameIncident(_ context.Context, c *evidence.Case) (evidence.Judgement, error) {
	for _, hint := range c.Hints {
		if hint.Kind != evidence.NewSignature { // An outage makes failures that are new, too.
			return evidence.Judgement{}, nil
		}
	}
	for _, fact := range c.Facts {
		if strings.HasPrefix(fact.ID, "incident-") {
			reasons := []string{"It failed on a service that was down."}
			return evidence.Judgement{Label: evidence.Environment, Reasons: reasons, Citations: []string{fact.ID}}, nil
		}
	}
	return evidence.Judgement{}, nil
}

func main() {
	nine := time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	incidents := feed{{id: "481", service: "payments-sandbox", from: nine, until: nine.Add(time.Hour)}}
	engine, err := flakewarden.New(
		flakewarden.WithFacts(incidents.facts),
		flakewarden.WithClassifier(classifier.Chain{classifier.Offline{}, classifier.Func(blameIncident)}),
	)
	if err != nil {
		log.Fatal(err)
	}
	assessment, err := engine.Triage(context.Background(), evidence.Run{
		Time: nine.Add(10 * time.Minute),
		Results: []evidence.Result{
			{Test: evidence.Test{Name: "pay"}, Outcome: evidence.Fail, Message: "payments-sandbox answered 503"},
			{Test: evidence.Test{Name: "total"}, Outcome: evidence.Fail, Message: "got 3, want 4"},
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, v := range assessment.Verdicts {
		// Both block: a fact can set the label, and only proof turns a build green.
		fmt.Printf("%s: %s, blocking=%t, cites %q\n", v.Name, v.Label, v.Blocking, v.Citations)
	}
}
