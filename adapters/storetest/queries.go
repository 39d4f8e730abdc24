package storetest

import (
	"fmt"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
)

func queryRules() []rule {
	return []rule{
		{"an empty store answers with nothing", answersWhenEmpty},
		{"runs are ordered by time and then as first recorded", ordersRuns},
		{"each field of a query narrows the runs", narrowsRuns},
		{"failed tests come with all their attempts", keepsOnlyFailedTests},
		{"histories come in the order asked for", ordersHistories},
		{"a limit counts each test's own latest runs", limitsHistories},
		{"the store can be used while ranging over runs", allowsUseWhileRanging},
	}
}

func answersWhenEmpty(s subject) {
	s.equal("the runs", []string{}, s.runIDs(evidence.RunQuery{}))
	s.equal("the histories", [][]string{nil}, s.historyIDs(evidence.HistoryQuery{Tests: tests("A")}))
	s.equal("no histories", [][]string{}, s.historyIDs(evidence.HistoryQuery{}))
	s.equal("the records", []string{}, s.keys(""))
}

func ordersRuns(s subject) {
	s.record(
		newRun("late", 9, pass("A")),
		newRun("z", 5, pass("A")),
		newRun("a", 5, pass("A")),
		newRun("early", 1, pass("A")),
	)
	s.record(newRun("z", 7, pass("B")))
	want := []string{"early", "z", "a", "late"}
	s.equal("the runs", want, s.runIDs(evidence.RunQuery{}))
	s.equal("the history", [][]string{want}, s.historyIDs(evidence.HistoryQuery{Tests: tests("A")}))
}

func narrowsRuns(s subject) {
	for i, commit := range []string{"aa", "bb", "aa", "", "aa"} {
		run := newRun(fmt.Sprint(i), i, pass("A"))
		run.Commit = commit
		s.record(run)
	}
	for _, c := range []struct {
		query evidence.RunQuery
		want  []string
	}{
		{evidence.RunQuery{ID: "3"}, []string{"3"}},
		{evidence.RunQuery{ID: "5"}, nil},
		{evidence.RunQuery{ID: "1", Commit: "aa"}, nil},
		{evidence.RunQuery{Commit: "aa"}, []string{"0", "2", "4"}},
		{evidence.RunQuery{Since: at(1), Until: at(3)}, []string{"1", "2", "3"}},
		{evidence.RunQuery{Since: at(1).Add(time.Nanosecond), Until: at(3).Add(-time.Nanosecond)}, []string{"2"}},
		{evidence.RunQuery{Limit: 2}, []string{"3", "4"}},
		{evidence.RunQuery{Limit: 2, Commit: "aa", Until: at(3)}, []string{"0", "2"}},
		{evidence.RunQuery{Limit: 9, Since: at(4), FailedTestsOnly: true}, []string{"4"}},
	} {
		s.equal(fmt.Sprintf("the runs for %+v", c.query), c.want, s.runIDs(c.query))
	}
}

func keepsOnlyFailedTests(s subject) {
	full := fullRun("text")
	s.record(newRun("green", -2, pass("A")), newRun("red", -1, pass("A"), pass("B"), fail("A"), pass("A")), full)
	full.Results = full.Results[:1]
	want := []evidence.Run{newRun("green", -2), newRun("red", -1, pass("A"), fail("A"), pass("A")), kept(full)}
	s.equal("the runs", want, s.runs(evidence.RunQuery{FailedTestsOnly: true}))
}

func ordersHistories(s subject) {
	variant := pass("A")
	variant.Variant = "linux"
	s.record(newRun("1", 1, pass("A"), pass("B")), newRun("2", 2, pass("B")), newRun("3", 3, variant))
	s.equal("the histories", [][]string{{"1", "2"}, nil, {"1"}, {"1", "2"}, {"3"}},
		s.historyIDs(evidence.HistoryQuery{Tests: append(tests("B", "unknown", "A", "B"), variant.Test)}))
}

// limitsHistories has enough runs, many at one time and some out of order, to
// cross whatever batches a store keeps them in.
func limitsHistories(s subject) {
	var runs []evidence.Run
	for i := range 100 {
		run := newRun(fmt.Sprint(i), min(i/2, 20), pass("always"))
		if i%33 == 1 {
			run.Results = append(run.Results, fail("rare"))
		}
		if i%45 == 3 {
			run.Time = at(30 - i)
		}
		runs = append(runs, run)
	}
	s.record(runs...)
	slices.SortStableFunc(runs, func(a, b evidence.Run) int { return a.Time.Compare(b.Time) })

	for _, until := range []time.Time{{}, at(20), at(10), at(-99)} {
		for _, limit := range []int{0, 1, 3, 40, 1000} {
			want := make([][]string, 2)
			for _, run := range slices.Backward(runs) {
				for i := range run.Results {
					if (until.IsZero() || !run.Time.After(until)) && (limit == 0 || len(want[i]) < limit) {
						want[i] = slices.Insert(want[i], 0, run.ID)
					}
				}
			}
			q := evidence.HistoryQuery{Tests: tests("always", "rare"), Until: until, Limit: limit}
			s.equal(fmt.Sprintf("the last %d runs until %v", limit, until), want, s.historyIDs(q))
		}
	}
}

func allowsUseWhileRanging(s subject) {
	s.record(newRun("1", 1, pass("A")), newRun("2", 2, pass("A")), newRun("3", 3, pass("A")))
	for run, err := range s.store.Runs(s.Context(), evidence.RunQuery{Projects: []string{""}}) {
		s.must(err)
		run.Project = "copy"
		s.record(run)
		s.put(evidence.Record{Key: run.ID, Value: []byte("seen")})
		if run.ID == "2" {
			break
		}
	}
	s.equal("the copies", []string{"1", "2"}, s.runIDs(evidence.RunQuery{Projects: []string{"copy"}}))
}
