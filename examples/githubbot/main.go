// Githubbot triages a completed workflow run against the repository's past runs,
// reports on its pull request, retries it if only the environment failed, and asks
// for a review of each quarantine. It writes to GitHub only with -write.
//
//	GITHUB_TOKEN=... go run ./examples/githubbot -repo acme/shop -run 4711
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/github"
	"github.com/flakewarden/flakewarden/adapters/sqlite"
)

func main() {
	config := github.Config{Token: os.Getenv("GITHUB_TOKEN"), URL: os.Getenv("GITHUB_API_URL")}
	flag.StringVar(&config.Repository, "repo", "", "the repository, as owner/name")
	flag.BoolVar(&config.Write, "write", false, "make the changes on GitHub")
	path := flag.String("db", "history.db", "the SQLite store")
	run := flag.Int64("run", 0, "the workflow run's id")
	flag.Parse()
	if err := handle(context.Background(), config, *path, *run, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// handle is what a server would call on each workflow_run event. Calling it twice changes nothing.
func handle(ctx context.Context, config github.Config, path string, workflowRun int64, out io.Writer) error {
	config.OnChange = func(c github.Change) { fmt.Fprintf(out, "%q written=%t\n", c.Summary, c.Written) }
	client, err := github.New(config)
	if err != nil {
		return err
	}
	store, err := sqlite.Open(ctx, path)
	if err != nil {
		return err
	}
	defer store.Close()
	engine, err := flakewarden.New(flakewarden.WithStore(store), flakewarden.WithReviewer(client))
	if err != nil {
		return err
	}

	if _, err := client.Backfill(ctx, engine, github.BackfillOptions{}); err != nil {
		return err
	}
	if _, err := engine.CollectReviews(ctx, nil); err != nil {
		return err
	}
	report, err := client.Triage(ctx, engine, workflowRun, github.ReadOptions{})
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "status:", report.Assessment.Status)
	engine.AwaitReviewer(ctx)
	if err := client.Publish(ctx, report); err != nil {
		return err
	}
	_, err = client.Retry(ctx, report)
	return err
}
