package render_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/render"
	"github.com/flakewarden/flakewarden/evidence"
)

// assessed stands in for what Engine.Triage returns.
func assessed() *flakewarden.Assessment {
	return &flakewarden.Assessment{
		Run: "4711", Status: flakewarden.Green,
		Counts: evidence.Counts{Attempts: 3, Passed: 2, Failed: 1},
		Verdicts: []evidence.Verdict{{
			Suite: "shop", Name: "TestCheckout", Label: evidence.Flaky,
			Certainty: evidence.Proved, Reasons: []string{"It passed on a plain retry."}, Next: "Nothing for this build.",
			Ownership: evidence.Ownership{Owner: "@shop/checkout", File: "checkout_test.go", Line: 12},
		}},
	}
}

func ExampleWrite() {
	assessment := assessed()
	if err := render.Write(os.Stdout, "text", assessment); err != nil {
		log.Fatal(err)
	}
	// Output:
	// Not blocking
	//
	//   FLAKY  shop TestCheckout  (proved)
	//     test  checkout_test.go:12, owned by @shop/checkout
	//     why   It passed on a plain retry.
	//     next  Nothing for this build.
	//
	// Nothing blocks: 1 failure excused. Run 4711, 3 attempts: 2 passed, 1 failed, 0 skipped.
}

func ExampleMarkdown() {
	assessment := assessed()
	comment := render.Markdown(assessment, 60_000) // What a pull request comment can hold.
	fmt.Print(comment)
	// Output:
	// ## flakewarden: Nothing blocks: 1 failure excused
	//
	// Run `4711`, 3 attempts: 2 passed, 1 failed, 0 skipped.
	//
	// ### Not blocking: flaky (proved)
	//
	// - `shop TestCheckout` in `checkout_test.go:12`, owned by `@shop/checkout`
	//
	// **Why:**
	//
	// - It passed on a plain retry.
	//
	// **Next:** Nothing for this build.
}

func ExampleJUnit() {
	ctx := context.Background()
	engine, err := flakewarden.New()
	if err != nil {
		log.Fatal(err)
	}
	run := evidence.Run{ID: "4711", Results: []evidence.Result{
		{Test: evidence.Test{Suite: "shop", Name: "TestCheckout"}, Outcome: evidence.Pass, Seconds: 1.5},
	}}
	assessment, err := engine.Triage(ctx, run)
	if err != nil {
		log.Fatal(err)
	}
	if err := render.JUnit(ctx, os.Stdout, engine.Store(), run, assessment); err != nil {
		log.Fatal(err)
	}
	// Output:
	// <?xml version="1.0" encoding="UTF-8"?>
	// <testsuites name="flakewarden verdicts" tests="1" failures="0" errors="0" time="1.500">
	//   <testsuite name="shop" tests="1" failures="0" errors="0" time="1.500" skipped="0">
	//     <properties>
	//       <property name="flakewarden.run" value="4711"></property>
	//     </properties>
	//     <testcase classname="shop" name="TestCheckout" time="1.500"></testcase>
	//   </testsuite>
	// </testsuites>
}
