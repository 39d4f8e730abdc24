// Gate is a CI gate that does what "flakewarden triage" does: it judges test reports by
// the repository's settings, history, owners and quarantines, and fails the job if anything blocks.
//
//	go run ./examples/gate -format markdown examples/demo/report.xml
package main

import (
	"context"
	"flag"
	"log"
	"os"

	"github.com/flakewarden/flakewarden/adapters/checkout"
	"github.com/flakewarden/flakewarden/adapters/render"
)

func main() {
	format := flag.String("format", "text", "text, markdown or json")
	flag.Parse()
	ctx := context.Background()
	repo, err := checkout.Load(ctx, checkout.Options{Note: func(note string) { log.Printf("%q", note) }})
	if err != nil {
		log.Fatal(err)
	}
	assessment, err := repo.Triage(ctx, checkout.Job{Reports: flag.Args()})
	if err != nil {
		log.Fatal(err)
	}
	if err := render.Write(os.Stdout, *format, assessment); err != nil {
		log.Fatal(err)
	}
	os.Exit(assessment.ExitCode())
}
