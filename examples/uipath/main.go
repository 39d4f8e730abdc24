// Uipath runs the whole loop on a UiPath tenant: it syncs a Test Manager project,
// judges one execution, writes the verdicts back, and has a person decide each
// proposal in Action Center. The tenant comes from the UIPATH_ variables.
//
//	go run ./examples/uipath history.db SHOP EXECUTION reviewer@example.com
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/sqlite"
	"github.com/flakewarden/flakewarden/adapters/testmanager"
	"github.com/flakewarden/flakewarden/adapters/uipath"
	"github.com/flakewarden/flakewarden/evidence"
)

func main() {
	if len(os.Args) != 5 {
		log.Fatal("usage: uipath STORE PREFIX EXECUTION APPROVER")
	}
	assessment, err := run(context.Background(), os.Args[1], os.Args[2], os.Args[3], os.Args[4])
	if err != nil {
		log.Fatal(err)
	}
	for _, v := range assessment.Verdicts {
		fmt.Printf("%s %q blocking=%t\n", v.Label, v.Test(), v.Blocking)
	}
	os.Exit(assessment.ExitCode())
}

func run(ctx context.Context, path, prefix, execution, approver string) (*flakewarden.Assessment, error) {
	tenant, err := uipath.TenantFromEnv()
	if err != nil {
		return nil, err
	}
	store, err := sqlite.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	config := uipath.ReviewerConfig{Tenant: tenant, Approvers: []string{approver}, Assignee: approver}
	reviewer, err := uipath.NewReviewer(store, config)
	if err != nil {
		return nil, err
	}
	engine, err := flakewarden.New(flakewarden.WithStore(store), flakewarden.WithReviewer(reviewer))
	if err != nil {
		return nil, err
	}
	project, err := testmanager.New(engine, testmanager.Config{Tenant: tenant, Prefix: prefix})
	if err != nil {
		return nil, err
	}

	// Answers given since the last time count for this execution.
	if _, err := engine.CollectReviews(ctx, nil); err != nil {
		return nil, err
	}
	if _, err := project.LabelQuarantines(ctx); err != nil {
		return nil, err
	}
	if _, err := project.Sync(ctx); err != nil {
		return nil, err
	}
	// The engine hands each new proposal to the reviewer, which makes its task.
	assessment, err := project.Triage(ctx, execution, evidence.Run{})
	if err != nil {
		return nil, err
	}
	engine.AwaitReviewer(ctx)
	_, err = project.Publish(ctx, assessment)
	return assessment, err
}
