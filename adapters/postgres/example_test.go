package postgres_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/postgres"
	"github.com/flakewarden/flakewarden/evidence"
)

// The runners of many repositories can share one database, each under its run's project.
func ExampleOpen() {
	store, err := postgres.Open(context.Background(), os.Getenv("FLAKEWARDEN_DB"))
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()
	engine, err := flakewarden.New(flakewarden.WithStore(store))
	if err != nil {
		log.Fatal(err)
	}
	if err := engine.Record(context.Background(), evidence.Run{Project: "acme/shop", ID: "4711"}); err != nil {
		log.Fatal(err)
	}
}

// An error is safe to print in a job's log: it never has the password.
func ExampleOpen_mistypedAddress() {
	_, err := postgres.Open(context.Background(), "postgres://ci:hunter2@db.example.com:port/flakewarden")
	fmt.Println("shows the password:", strings.Contains(err.Error(), "hunter2"))
	// Output: shows the password: false
}
