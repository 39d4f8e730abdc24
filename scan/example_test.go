package scan_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path"
	"path/filepath"

	"github.com/flakewarden/flakewarden/scan"
)

const source = `package cart

import (
	"testing"
	"time"
)

func TestFill(t *testing.T) {
	go fill()
	time.Sleep(time.Second)
	if !full() {
		t.Fatal("the cart is empty")
	}
}
`

// Nothing is compiled or run, so the source need not even build.
func ExampleScanner_Scan() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	err = os.WriteFile(filepath.Join(dir, "cart_test.go"), []byte(source), 0o600)
	if err != nil {
		log.Fatal(err)
	}

	scanner, err := scan.New(scan.Options{})
	if err != nil {
		log.Fatal(err)
	}
	result, err := scanner.Scan(context.Background(), dir)
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range result.Findings {
		fmt.Printf("%s:%d: %s (%s)\n", path.Base(f.File), f.Line, f.Rule, f.Severity)
	}
	// Output:
	// cart_test.go:9: unawaited (medium)
	// cart_test.go:10: sleep (critical)
}
