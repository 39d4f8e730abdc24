package checkout_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/flakewarden/flakewarden/adapters/checkout"
	"github.com/flakewarden/flakewarden/adapters/render"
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
