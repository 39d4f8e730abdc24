// Gate is a CI gate: it records test reports in a SQLite file, prints a verdict
// on each failure, and fails the job if anything blocks.
//
//	go run ./examples/gate history.db examples/demo/report.xml
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/ci"
	"github.com/flakewarden/flakewarden/adapters/report"
	"github.com/flakewarden/flakewarden/adapters/sqlite"
)

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: gate STORE REPORT...")
	}
	assessment, err := triage(context.Background(), os.Args[1], os.Args[2:])
	if err != nil {
		log.Fatal(err)
	}
	for _, v := range assessment.Verdicts {
		fmt.Printf("%s %q blocking=%t\n", v.Label, v.Test(), v.Blocking)
	}
	os.Exit(assessment.ExitCode())
}

func triage(ctx context.Context, path string, reports []string) (*flakewarden.Assessment, error) {
	store, err := sqlite.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	engine, err := flakewarden.New(flakewarden.WithStore(store))
	if err != nil {
		return nil, err
	}
	run, err := report.ReadFiles(ctx, reports...)
	if err != nil {
		return nil, err
	}
	if err := ci.Describe(ctx, &run, ci.Options{}); err != nil {
		return nil, err
	}
	return engine.Triage(ctx, run)
}
