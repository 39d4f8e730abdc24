package server

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"example.com/shop/plan"

	"github.com/flakewarden/flakewarden/rerun/flaketest"
)

func TestMain(m *testing.M) {
	if os.Getenv("SETUP") == "around" {
		os.Exit(withServer(func() int { return flaketest.Main(m) }))
	}
	os.Exit(flaketest.Main(m, flaketest.WithSetup(withServer), flaketest.WithRetries(3), flaketest.WithVariant("linux")))
}

// withServer holds what only one process can, as a port is.
func withServer(run func() int) int {
	plan.Due("setup")
	held := filepath.Join(os.Getenv("CALLS"), "port")
	if err := os.Mkdir(held, 0o700); err != nil {
		fmt.Println("the port is in use")
		return 1
	}
	defer os.Remove(held)
	code := run()
	if plan.Due("leak") {
		fmt.Println("error: a goroutine leaked")
		return 1
	}
	return code
}

func TestServe(t *testing.T) {
	if plan.Due("serve") {
		t.Error("ServeError: no reply came")
	}
}
