package checkout_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/checkout"
	"github.com/flakewarden/flakewarden/adapters/render"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

// scratch returns the options of an empty folder outside CI. A program in its
// repository needs none of them.
func scratch() (options checkout.Options, remove func()) {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	return checkout.Options{Dir: dir, Getenv: func(string) string { return "" }}, func() { _ = os.RemoveAll(dir) }
}

func ExampleCheckout_Triage() {
	options, remove := scratch()
	defer remove()
	options.Stdin = strings.NewReader(`<testsuite name="cart">
		<testcase classname="cart" name="TestTotal"><flakyFailure message="the lock was not released"/></testcase>
	</testsuite>`)

	ctx := context.Background()
	repo, err := checkout.Load(ctx, options)
	if err != nil {
		log.Fatal(err)
	}
	assessment, err := repo.Triage(ctx, checkout.Job{Reports: []string{"-"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(render.Headline(assessment))
	fmt.Println("exit code", assessment.ExitCode())
	// Output:
	// Nothing blocks: 1 failure excused
	// exit code 0
}

func ExampleCheckout_Top() {
	options, remove := scratch()
	defer remove()
	options.Override = func(s *checkout.Settings) { s.Owners = map[string]string{"shop/": "@shop/team"} }

	ctx := context.Background()
	repo, err := checkout.Load(ctx, options)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := repo.Import(ctx, "../../examples/demo/history.jsonl"); err != nil {
		log.Fatal(err)
	}
	ranking, err := repo.Top(ctx, 1)
	if err != nil {
		log.Fatal(err)
	}
	for _, flake := range ranking.Flakes {
		fmt.Printf("%q hit %d builds; ask %q\n", flake.Test, flake.Builds, flake.Owner)
	}
	// Output: "shop/checkout TestPaymentWebhook" hit 17 builds; ask "@shop/team"
}

// escalateAll is a router of one's own, which proposes nothing.
type escalateAll struct{}

func (escalateAll) Route(context.Context, *evidence.Case, evidence.Verdict) (route.Plan, error) {
	return route.Plan{Action: evidence.Escalate}, nil
}

// An engine that is wired as the command's is, but for one part.
func ExampleCheckout_Open() {
	options, remove := scratch()
	defer remove()
	ctx := context.Background()
	repo, err := checkout.Load(ctx, options)
	if err != nil {
		log.Fatal(err)
	}
	test := evidence.Test{Suite: "cart", Name: "TestTotal"}
	results := []evidence.Result{{Test: test, Outcome: evidence.Fail, Message: "got 3, want 4"}}

	engine, err := repo.Open(ctx, flakewarden.WithRouter(escalateAll{}))
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()
	run := evidence.Run{Results: results}
	if err := repo.Describe(ctx, &run); err != nil {
		log.Fatal(err)
	}
	assessment, err := engine.Triage(ctx, run)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(assessment.Status, assessment.Verdicts[0].Action)
	// Output: red escalate
}
