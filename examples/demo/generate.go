//go:build ignore

// This program writes history.jsonl: a month of a made-up shop's CI.
package main

import (
	"cmp"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"time"

	"github.com/flakewarden/flakewarden/adapters/runfile"
	"github.com/flakewarden/flakewarden/evidence"
)

var tests = []struct {
	suite, name, message string
	seconds, flakeRate   float64
	// since is the first run in which the test can flake.
	since int
}{
	{"shop/cart", "TestTotal", "", 0.1, 0, 0},
	{"shop/cart", "TestDiscount", "", 0.1, 0, 0},
	{"shop/cart", "TestConcurrentAdd", "add_test.go:57: the cart was saved before its last item", 1.5, 0.05, 0},
	{"shop/checkout", "TestPaymentWebhook", "webhook_test.go:88: no webhook from 127.0.0.1:40312 after 2s", 4, 0.16, 0},
	{"shop/checkout", "TestReceipt", "", 0.4, 0, 0},
	{"shop/search", "TestReindex", "index_test.go:31: the index still has 2 pending batches", 12, 0.3, 60},
	{"shop/export", "TestWriteArchive", "", 2, 0, 0},
}

func main() {
	out, err := os.Create("history.jsonl")
	if err != nil {
		log.Fatal(err)
	}
	random := rand.New(rand.NewPCG(3, 0))
	for i := range 90 {
		run := evidence.Run{
			ID: fmt.Sprint(1000 + i), Commit: fmt.Sprintf("%07x", random.Uint32N(1<<28)), Branch: "main",
			Time:   time.Date(2026, 11, 2, 9, 0, 0, 0, time.UTC).Add(time.Duration(i) * 8 * time.Hour),
			Author: fmt.Sprintf("%c@example.com", 'a'+random.IntN(5)),
		}
		if i%3 == 1 {
			run.Branch = fmt.Sprint("change-", i)
		}
		for _, t := range tests {
			result := evidence.Result{
				Test:    evidence.Test{Suite: t.suite, Name: t.name},
				Outcome: evidence.Pass,
				Seconds: t.seconds,
			}
			failure := result
			failure.Outcome, failure.Message = evidence.Fail, cmp.Or(t.message, "discount_test.go:19: got 15% off, want 10%")
			switch {
			case t.name == "TestDiscount" && i == 22:
				run.Results = append(run.Results, failure)
			case t.name == "TestDiscount" && i == 67:
				failure.Message = "discount_test.go:33: an expired code was accepted"
				run.Results = append(run.Results, failure)
			case t.name == "TestWriteArchive" && i == 45:
				failure.Message = "archive_test.go:24: write /tmp/export/orders.zip: no space left on device"
				run.Results = append(run.Results, failure)
			case i >= t.since && random.Float64() < t.flakeRate:
				run.Results = append(run.Results, failure)
				if i == 89 || random.IntN(3) > 0 {
					run.Results = append(run.Results, result)
				}
			default:
				run.Results = append(run.Results, result)
			}
		}
		if err := runfile.Write(out, run); err != nil {
			log.Fatal(err)
		}
	}
	if err := out.Close(); err != nil {
		log.Fatal(err)
	}
}
