package insight

import (
	"context"
	"hash/crc64"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/record"
)

// testRecord is one test's failures, with what hindsight makes of each.
type testRecord struct {
	trackedTest
	failureList
	// These are of a test that is not tracked: whether any run lists it, if only
	// as skipped, and whether its older runs were left unread.
	listed, cut bool
}

// trackedTest is what every run of a test changes. All tests' are one part of the summary.
type trackedTest struct {
	Test evidence.Test
	// Runs counts those in which it really ran.
	Runs int
	// Onset lacks what [history.Onset.ReadLead] adds.
	Onset history.Onset
	// Digest is that of its stored failureList.
	Digest uint64
}

// failureList is a part of its own for each test, and is written only when it changes.
type failureList struct {
	// Failures is oldest first.
	Failures []failure
	Ways     ways
}

// failure is a run in which a test had a failed attempt.
type failure struct {
	Run evidence.RunInfo
	// Place is how many of the test's runs came before.
	Place int
	// Signatures are those of the failed attempts, in order.
	Signatures []evidence.Signature
	// Seconds is the time of all attempts but the one pass that was needed anyway.
	Seconds float64
	Cause   evidence.Cause
	// Passed is whether it passed there too, and Blocked whether nothing excused it.
	Passed, Blocked bool
	// Flaked is whether history puts it down to chance. Hit is the same, unless it only follows a subtest.
	Flaked, Hit bool
}

// records applies history's rules and people's words to the tests' pasts.
func (r *reader) records(pasts []testPast) []*testRecord {
	records := make([]*testRecord, len(pasts))
	for i, p := range pasts {
		records[i] = r.record(p)
	}
	markHits(records)
	return records
}

func (r *reader) record(p testPast) *testRecord {
	t := &testRecord{trackedTest: trackedTest{Test: p.Test, Runs: p.Runs, Onset: p.Onset(r.mainBranch)}}
	t.Ways = p.Ways
	labels := map[string]evidence.Label{}
	for _, k := range p.Kept {
		if !k.Failed() {
			continue
		}
		judged := p.Judged[len(t.Failures)]
		t.Failures = append(t.Failures, newFailure(k, judged))
		labels[k.Run.ID] = judged.Label
		if word := r.word(p.Test, k.Run); word != nil {
			labels[k.Run.ID] = word.Label
		}
	}
	flaked := history.Track{Test: p.Test, History: p.History(), Labels: labels}.Flaked(r.mainBranch)
	for i := range t.Failures {
		if f := &t.Failures[i]; len(flaked) > 0 && flaked[0].Run.ID == f.Run.ID {
			f.Flaked, flaked = true, flaked[1:]
		}
	}
	return t
}

func newFailure(k history.Kept, j judged) failure {
	f := failure{Run: *k.Run, Place: k.Place, Cause: j.Cause, Passed: k.Passed()}
	f.Blocked = j.Blocked || !j.Verdict && !f.Passed
	needed := true
	for _, a := range k.Attempts {
		if a.Outcome == evidence.Fail {
			f.Signatures = append(f.Signatures, a.Signature)
		}
		if a.Outcome == evidence.Pass && needed {
			needed = false
		} else {
			f.Seconds += max(a.Seconds, 0)
		}
	}
	return f
}

// markHits leaves out a parent's flake where it says nothing itself, and a subtest failed.
func markHits(records []*testRecord) {
	type testRun struct {
		test evidence.Test
		run  string
	}
	subtestFailed := map[testRun]bool{}
	for _, t := range records {
		for parent, ok := t.Test.Parent(); ok; parent, ok = parent.Parent() {
			for _, f := range t.Failures {
				subtestFailed[testRun{parent, f.Run.ID}] = true
			}
		}
	}
	for _, t := range records {
		for i := range t.Failures {
			f := &t.Failures[i]
			follows := f.Signatures[0].Exact == "" && subtestFailed[testRun{t.Test, f.Run.ID}]
			f.Hit = f.Flaked && !follows && len(t.Ways) > 0
		}
	}
}

// hits returns the failures that count toward impact, from the given time on.
func (t *testRecord) hits(since time.Time) (hits []*failure) {
	for i := range t.Failures {
		if f := &t.Failures[i]; f.Hit && !f.Run.Time.Before(since) {
			hits = append(hits, f)
		}
	}
	return hits
}

func testPart(t evidence.Test) string { return "test/" + record.Digest(t.Suite, t.Name, t.Variant) }

func digestOf(data []byte) uint64 { return crc64.Checksum(data, crc64.MakeTable(crc64.ISO)) }

func (u *update) putTracked(ctx context.Context, records []*testRecord) error {
	var before []trackedTest
	if err := u.shelf.get(ctx, trackedPart, &before); err != nil {
		return err
	}
	tracked := make([]trackedTest, len(records))
	for i, t := range records {
		data := encode(t.failureList)
		t.Digest = digestOf(data)
		if old, found := findTracked(before, t.Test); !found || old.Digest != t.Digest {
			u.shelf.putEncoded(testPart(t.Test), data)
		}
		tracked[i] = t.trackedTest
	}
	u.shelf.put(trackedPart, tracked)
	return nil
}

func findTracked(all []trackedTest, test evidence.Test) (trackedTest, bool) {
	compare := func(t trackedTest, test evidence.Test) int { return t.Test.Compare(test) }
	i, found := slices.BinarySearchFunc(all, test, compare)
	if !found {
		return trackedTest{}, false
	}
	return all[i], true
}

// tracked returns the records of those of the tests that are tracked. No other has flaked.
func (s *summary) tracked(ctx context.Context, tests []evidence.Test) (map[evidence.Test]*testRecord, error) {
	var all []trackedTest
	if err := s.shelf.get(ctx, trackedPart, &all); err != nil {
		return nil, err
	}
	records := map[evidence.Test]*testRecord{}
	for _, test := range tests {
		if t, found := findTracked(all, test); found && records[test] == nil {
			records[test] = &testRecord{trackedTest: t}
			if err := s.shelf.get(ctx, testPart(test), &records[test].failureList); err != nil {
				return nil, err
			}
		}
	}
	return records, nil
}

// records returns one for each of the tests. Of a test that is not tracked it reads the
// history, but only that many of the latest runs if the limit is above zero.
func (s *summary) records(
	ctx context.Context, r *reader, tests []evidence.Test, limit int,
) (map[evidence.Test]*testRecord, error) {
	records, err := s.tracked(ctx, tests)
	if err != nil {
		return nil, err
	}
	isTracked := func(test evidence.Test) bool { return records[test] != nil }
	q := evidence.HistoryQuery{Tests: slices.DeleteFunc(slices.Clone(tests), isTracked), Limit: limit}
	return records, r.eachHistory(ctx, q, s.builds(), func(test evidence.Test, h evidence.History) error {
		p, err := r.extend(ctx, testPast{Test: test}, history.Fresh(h))
		if err == nil {
			t := r.record(p)
			t.listed, t.cut = len(h) > 0, len(h) == limit && limit > 0
			records[test] = t
		}
		return err
	})
}
