// Package synth makes up large runs, for the benchmark and the tests of stores.
package synth

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
)

// PerSuite is how many tests each suite has.
const PerSuite = 200

// Run returns the nth run of a project, which depends only on the arguments. Its
// tests take up to a second, and each fails with the given probability.
func Run(n, tests int, failing float64) evidence.Run {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	run := evidence.Run{
		ID: fmt.Sprint(n), Time: time.Date(2026, 1, 1, 0, n, 0, 0, time.UTC), Branch: "main", Author: "a@example.com",
		Commit:  fmt.Sprintf("%016x%016x%08x", random.Uint64(), random.Uint64(), random.Uint32()),
		Reports: []string{fmt.Sprintf("%s%016x", evidence.DigestPrefix, random.Uint64())},
		Results: make([]evidence.Result, tests),
	}
	var suite string
	names := make([]string, PerSuite)
	for i := range names {
		names[i] = fmt.Sprint("TestOrderLifecycle", i)
	}
	for i := range run.Results {
		if i%PerSuite == 0 {
			suite = fmt.Sprint("example.com/shop/svc", i/PerSuite)
		}
		r := &run.Results[i]
		r.Suite, r.Name, r.Report = suite, names[i%PerSuite], run.Reports[0]
		r.Outcome, r.Seconds = evidence.Pass, float64(random.IntN(1001))/1000
		if random.Float64() < failing {
			r.Outcome, r.Message = evidence.Fail, fmt.Sprintf("order_test.go:%d: got %d, want 100", i%PerSuite, random.IntN(99))
		}
	}
	return run
}

// Whole reports whether got, as a store returned it, has every result of want.
// No test may be repeated in them.
func Whole(want, got evidence.Run) bool {
	sorted := func(run evidence.Run) []evidence.Result {
		return slices.SortedFunc(slices.Values(run.Results), func(a, b evidence.Result) int { return a.Compare(b.Test) })
	}
	same := func(a, b evidence.Result) bool {
		return a.Test == b.Test && a.Attempt() == b.Attempt() && a.Message == b.Message
	}
	return want.ID == got.ID && want.Commit == got.Commit && slices.EqualFunc(sorted(want), sorted(got), same)
}
