// Package storetest checks an implementation of [flakewarden.Store] against its
// contract. Call [Run] from a test:
//
//	func TestStore(t *testing.T) {
//		storetest.Run(t, func(t *testing.T) flakewarden.Store { return newEmptyStore(t) })
//	}
package storetest

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
)

// Run checks each rule of the contract in a subtest that is named for it. It
// calls open for each, which returns an empty store and closes it through t.Cleanup.
func Run(t *testing.T, open func(t *testing.T) flakewarden.Store) {
	for _, rule := range slices.Concat(recordingRules(), queryRules(), recordRules(), concurrencyRules()) {
		t.Run(rule.name, func(t *testing.T) { rule.check(subject{t, open(t)}) })
	}
}

type rule struct {
	name  string
	check func(subject)
}

// subject is a store under test. Its helpers end the test at an error.
type subject struct {
	*testing.T
	store flakewarden.Store
}

func (s subject) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatalf("unexpected error: %v", err)
	}
}

func (s subject) equal(what string, want, got any) {
	s.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		s.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// record returns what the store made of the last run.
func (s subject) record(runs ...evidence.Run) (whole evidence.Run) {
	s.Helper()
	for _, run := range runs {
		var err error
		whole, err = s.store.Record(s.Context(), run)
		s.must(err)
	}
	return whole
}

func (s subject) runs(q evidence.RunQuery) (runs []evidence.Run) {
	s.Helper()
	for run, err := range s.store.Runs(s.Context(), q) {
		s.must(err)
		runs = append(runs, kept(run))
	}
	return runs
}

func (s subject) runIDs(q evidence.RunQuery) (ids []string) {
	s.Helper()
	for _, run := range s.runs(q) {
		ids = append(ids, run.ID)
	}
	return ids
}

func (s subject) histories(q evidence.HistoryQuery) []evidence.History {
	s.Helper()
	histories, err := s.store.Histories(s.Context(), q)
	s.must(err)
	if len(histories) != len(q.Tests) {
		s.Fatalf("got %d histories for %d tests", len(histories), len(q.Tests))
	}
	return histories
}

// historyIDs returns, for each test, the IDs of the runs in its history.
func (s subject) historyIDs(q evidence.HistoryQuery) [][]string {
	s.Helper()
	ids := make([][]string, len(q.Tests))
	for i, history := range s.histories(q) {
		for _, o := range history {
			ids[i] = append(ids[i], o.Run.ID)
		}
	}
	return ids
}

// kept returns what every store keeps of the run, with its tests in one order.
func kept(run evidence.Run) evidence.Run {
	run.Results, run.Ordered = slices.Clone(run.Results), false
	run.Experiments = slices.Clone(run.Experiments)
	for i, e := range run.Experiments {
		if e.Failure != nil {
			run.Experiments[i].Failure = new(*e.Failure)
			run.Experiments[i].Failure.Attachments = nil
		}
	}
	for i, r := range run.Results {
		if r.Attachments = nil; r.Outcome != evidence.Fail {
			r = evidence.Result{
				Test: r.Test, Outcome: r.Outcome, Seconds: r.Seconds, Signature: r.Signature, Stage: r.Stage,
				Host: r.Host, Report: r.Report, Repeat: r.Repeat, Cached: r.Cached, Namesake: r.Namesake,
			}
		}
		run.Results[i] = r
	}
	slices.SortStableFunc(run.Results, func(a, b evidence.Result) int { return a.Compare(b.Test) })
	return run
}

func at(minute int) time.Time { return time.Date(2026, 3, 1, 9, minute, 0, 0, time.UTC) }

func test(name string) evidence.Test { return evidence.Test{Suite: "cart", Name: name} }

func tests(names ...string) (all []evidence.Test) {
	for _, name := range names {
		all = append(all, test(name))
	}
	return all
}

func pass(name string) evidence.Result {
	return evidence.Result{Test: test(name), Outcome: evidence.Pass, Seconds: 0.012}
}

func fail(name string) evidence.Result {
	return evidence.Result{
		Test: test(name), Outcome: evidence.Fail, Seconds: 1.5, Message: "got 3, want 4",
		Signature: evidence.Signature{Exact: "0a1b2c3d", Loose: "total"},
	}
}

func newRun(id string, minute int, results ...evidence.Result) evidence.Run {
	return evidence.Run{ID: id, Time: at(minute), Results: results}
}

// shard returns a run whose results all come from the named report.
func shard(id, report string, results ...evidence.Result) evidence.Run {
	run := newRun(id, 0, results...)
	run.Reports = []string{report}
	for i := range run.Results {
		run.Results[i].Report = report
	}
	return run
}

func numbered(prefix string, from, to int) (names []string) {
	for i := from; i < to; i++ {
		names = append(names, fmt.Sprint(prefix, i))
	}
	return names
}
