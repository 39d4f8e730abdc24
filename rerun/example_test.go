//go:build unix

package rerun_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/rerun"
)

// suite stands in for a test command. Its one test fails the first time that it runs in a folder.
const suite = `failure=
[ -e warm ] || failure='<failure message="the cache is cold"/>'
: >warm
echo "<testsuite><testcase classname='cart' name='total'>$failure</testcase></testsuite>" >"$1"
[ -z "$failure" ]`

func ExampleRun() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	// For go test, pytest, Maven, Jest and Playwright, New needs only the command.
	runner, err := rerun.NewTemplate(rerun.Template{Command: []string{"sh", "-c", suite, "sh", "{report}"}})
	if err != nil {
		log.Fatal(err)
	}
	result, err := rerun.Run(context.Background(), runner, rerun.Options{Dir: dir})
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range result.Run.Results {
		fmt.Printf("%s at stage %d: %s\n", r.Test, r.Stage, r.Outcome)
	}
	// Output:
	// cart total at stage 0: fail
	// cart total at stage 1: pass
}

func ExampleHarness() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	runner, err := rerun.Choose(rerun.Template{Command: []string{"sh", "-c", suite, "sh", "{report}"}})
	if err != nil {
		log.Fatal(err)
	}
	engine, err := flakewarden.New()
	if err != nil {
		log.Fatal(err)
	}

	ctx := context.Background()
	harness := rerun.Harness{Engine: engine, Runner: runner, Options: rerun.Options{Dir: dir}}
	run, err := harness.Gather(ctx)
	if err != nil {
		log.Fatal(err)
	}
	assessment, err := engine.Triage(ctx, run)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(assessment.Status, assessment.Verdicts[0].Label)

	verification, err := harness.VerifyFix(ctx, "total", 0.5)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("verified:", verification.Verified, "after", verification.Passed, "passes")
	// Output:
	// green flaky
	// verified: true after 5 passes
}
