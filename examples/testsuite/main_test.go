// This module's tests get retries, verdicts and quarantines from one line. Try it:
//
//	go mod tidy
//	go test -count=1 -v
package shop

import (
	"os"
	"testing"

	"github.com/flakewarden/flakewarden/rerun/flaketest"
)

func TestMain(m *testing.M) { os.Exit(flaketest.Main(m)) }
