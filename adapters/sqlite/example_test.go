package sqlite_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/sqlite"
	"github.com/flakewarden/flakewarden/evidence"
)

// History in a file outlasts the process that recorded it.
func ExampleOpen() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	ctx, path := context.Background(), filepath.Join(dir, "history.db")

	store, err := sqlite.Open(ctx, path)
	if err != nil {
		log.Fatal(err)
	}
	engine, err := flakewarden.New(flakewarden.WithStore(store))
	if err != nil {
		log.Fatal(err)
	}
	failure := evidence.Result{Test: evidence.Test{Suite: "cart", Name: "TestTotal"}, Outcome: evidence.Fail}
	err = engine.Record(ctx, evidence.Run{ID: "4711", Results: []evidence.Result{failure}})
	if err := errors.Join(err, store.Close()); err != nil {
		log.Fatal(err)
	}

	store, err = sqlite.Open(ctx, path)
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()
	for run, err := range store.Runs(ctx, evidence.RunQuery{}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(run.ID, run.Failed())
	}
	// Output: 4711 [cart TestTotal]
}
