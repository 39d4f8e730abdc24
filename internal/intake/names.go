package intake

import (
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

// Test returns the test as its runs are recorded: without secrets, and without what differs from run to run.
func Test(t evidence.Test) evidence.Test {
	t.Suite, t.Variant = redact.Name(storable(t.Suite)), redact.Name(storable(t.Variant))
	t.Name = symptom.MaskName(redact.Name(storable(t.Name)))
	return t
}

// redactName makes a part of the result's identity safe. Two tests may then have one name.
func redactName(r *evidence.Result, part *string) {
	if *part == "" {
		return
	}
	if safe := redact.Name(storable(*part)); safe != *part {
		*part, r.Namesake = safe, true
	}
}

// maskNames takes addresses out of the tests' names, or each run would have new tests.
// Names that differed only in those may be of different tests, and so are namesakes.
func maskNames(results []evidence.Result) {
	given, shared := map[evidence.Test]string{}, map[evidence.Test]bool{}
	for i := range results {
		r := &results[i]
		name := r.Name
		if r.Name = symptom.MaskName(name); r.Name == name {
			continue
		}
		if other, seen := given[r.Test]; seen && other != name {
			shared[r.Test] = true
		}
		given[r.Test] = name
	}
	if len(shared) == 0 {
		return
	}
	for i := range results {
		results[i].Namesake = results[i].Namesake || shared[results[i].Test]
	}
}
