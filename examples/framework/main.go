// Framework is a tiny test runner that asks for a verdict in-process as each
// test fails, and retries only what is not a real defect.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
)

type test struct {
	name string
	body func() error
}

func (t test) attempt() evidence.Result {
	result := evidence.Result{Test: evidence.Test{Suite: "shop", Name: t.name}, Outcome: evidence.Pass}
	if err := t.body(); err != nil {
		result.Outcome, result.Message = evidence.Fail, err.Error()
	}
	return result
}

func runTests(ctx context.Context, engine *flakewarden.Engine, tests []test) (*flakewarden.Assessment, error) {
	var run evidence.Run
	for _, t := range tests {
		result := t.attempt()
		run.Results = append(run.Results, result)
		if result.Outcome == evidence.Pass {
			continue
		}
		// Judge records nothing, so it can be asked while the run goes on.
		early, err := engine.Judge(ctx, evidence.Run{Results: []evidence.Result{result}})
		if err != nil {
			return nil, err
		}
		label := early.Verdicts[0].Label
		fmt.Printf("%s failed: %s\n", t.name, label)
		if label != evidence.RealDefect {
			run.Results = append(run.Results, t.attempt())
		}
	}
	return engine.Triage(ctx, run)
}

func main() {
	ctx := context.Background()
	engine, err := flakewarden.New()
	if err != nil {
		log.Fatal(err)
	}
	calls := 0
	flaky := test{"webhook", func() error {
		if calls++; calls%2 == 1 {
			return errors.New("no webhook arrived")
		}
		return nil
	}}
	broken := test{"total", func() error { return errors.New("got 3, want 4") }}

	// An earlier run, in which the flaky test failed and then passed.
	if err := engine.Record(ctx, evidence.Run{Results: []evidence.Result{flaky.attempt(), flaky.attempt()}}); err != nil {
		log.Fatal(err)
	}
	assessment, err := runTests(ctx, engine, []test{flaky, broken})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("the build is", assessment.Status)
}
