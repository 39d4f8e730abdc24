package parse

import "github.com/flakewarden/flakewarden/evidence"

// MarkNamesakes marks every attempt under a name that failed for good and that
// several of the report's entries bear. It is for formats that give a test's
// retries within its one entry, so that each attempt not Retried ends an entry.
func MarkNamesakes(results []evidence.Result) {
	entries := map[evidence.Test]int{}
	for i := range results {
		if res := &results[i]; res.Outcome == evidence.Fail && !res.Retried {
			entries[res.Test] = 0
		}
	}
	if len(entries) == 0 {
		return
	}
	for i := range results {
		if n, failed := entries[results[i].Test]; failed && !results[i].Retried {
			entries[results[i].Test] = n + 1
		}
	}
	for i := range results {
		results[i].Namesake = entries[results[i].Test] > 1
	}
}

// MarkSamples marks every pass of a test that also failed for good. It is for
// results in which each failure that was retried says so.
func MarkSamples(results []evidence.Result) {
	failed := map[evidence.Test]bool{}
	for i := range results {
		if res := &results[i]; res.Outcome == evidence.Fail && !res.Retried {
			failed[res.Test] = true
		}
	}
	for i := 0; i < len(results) && len(failed) > 0; i++ {
		if res := &results[i]; res.Outcome == evidence.Pass && failed[res.Test] {
			res.Repeat = evidence.Sample
		}
	}
}

// Spelled notes how the report spells the name of the entry whose last attempt was just added.
func (b *Builder) Spelled(spelling, name string) {
	if spelling == name {
		return
	}
	if b.spellings == nil {
		b.spellings = map[int]string{}
	}
	b.spellings[b.attempts-1] = digest(spelling)
}

// markRespelled keeps apart the tests whose names only [Name] made one: the pass
// of one is no retry of another, even where repeated names are.
func (b *Builder) markRespelled(results []evidence.Result) {
	if len(b.spellings) == 0 {
		return
	}
	failedAs := map[evidence.Test]string{}
	for i := range results {
		res := &results[i]
		if res.Outcome != evidence.Fail || res.Retried {
			continue
		}
		if other, failed := failedAs[res.Test]; failed && other != b.spellings[i] {
			failedAs[res.Test] = "several spellings"
		} else {
			failedAs[res.Test] = b.spellings[i]
		}
	}
	for i := range results {
		res := &results[i]
		if spelling, failed := failedAs[res.Test]; failed && res.Outcome == evidence.Pass && spelling != b.spellings[i] {
			res.Repeat = evidence.Sample
		}
	}
}
