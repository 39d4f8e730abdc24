package analyzer_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"log"

	"golang.org/x/tools/go/analysis"

	"github.com/flakewarden/flakewarden/scan/analyzer"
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

// A driver such as singlechecker or go vet makes the pass. The analyzer needs only its syntax.
func ExampleNew() {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "cart_test.go", source, parser.ParseComments)
	if err != nil {
		log.Fatal(err)
	}
	_, err = analyzer.New().Run(&analysis.Pass{
		Fset: files, Files: []*ast.File{file},
		ReadFile: func(string) ([]byte, error) { return []byte(source), nil },
		Report:   func(d analysis.Diagnostic) { fmt.Println(files.Position(d.Pos), d.Category) },
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// cart_test.go:9:1 unawaited
	// cart_test.go:10:1 sleep
}
