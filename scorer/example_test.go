package scorer_test

import (
	"context"
	"fmt"
	"log"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/scorer"
)

// strict is the default scorer, but takes no flake on trust in the payments suite.
type strict struct{ scorer.Rules }

func (s strict) Score(c *evidence.Case) evidence.Score {
	score := s.Rules.Score(c)
	if c.Test.Suite == "payments" && c.Summary.Proved == 0 {
		score.Judgement = evidence.Judgement{
			Label:   evidence.RealDefect,
			Reasons: []string{"No earlier run proves this failure flaky, and payments need that."},
		}
	}
	return score
}

// A scorer of your own can build on the default one, and on the case's summary of history.
func ExampleRules() {
	engine, err := flakewarden.New(flakewarden.WithScorer(strict{}))
	if err != nil {
		log.Fatal(err)
	}
	var run evidence.Run
	for _, suite := range []string{"payments", "search"} {
		test := evidence.Test{Suite: suite, Name: "TestPing"}
		run.Results = append(run.Results,
			evidence.Result{Test: test, Outcome: evidence.Fail, Message: "no reply from the queue"},
			evidence.Result{Test: test, Outcome: evidence.Pass})
	}
	assessment, err := engine.Triage(context.Background(), run)
	if err != nil {
		log.Fatal(err)
	}
	for _, v := range assessment.Verdicts {
		fmt.Println(v.Suite, v.Label, v.Blocking)
	}
	// Output:
	// payments real_defect true
	// search flaky false
}
