package sarif_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"

	"github.com/flakewarden/flakewarden/scan"
	"github.com/flakewarden/flakewarden/scan/sarif"
)

// Each finding of a scan is one result in the log, which code scanning services take.
func ExampleWrite() {
	result := &scan.Result{Findings: []scan.Finding{{
		File: "cart_test.go", Line: 5, Rule: "sleep", Severity: scan.Critical,
		Reason: "It sleeps to wait for a goroutine.",
	}}}
	var out bytes.Buffer
	if err := sarif.Write(&out, result); err != nil {
		log.Fatal(err)
	}

	var written struct {
		Version string
		Runs    []struct {
			Results []struct{ RuleID, Level string }
		}
	}
	if err := json.Unmarshal(out.Bytes(), &written); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("SARIF %s: %+v\n", written.Version, written.Runs[0].Results)
	// Output: SARIF 2.1.0: [{RuleID:sleep Level:error}]
}
