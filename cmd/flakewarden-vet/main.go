// Command flakewarden-vet reports flaky patterns in Go tests, as a tool for go vet:
//
//	go vet -vettool="$(which flakewarden-vet)" ./...
package main

import (
	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/flakewarden/flakewarden/scan/analyzer"
)

func main() { unitchecker.Main(analyzer.New()) }
