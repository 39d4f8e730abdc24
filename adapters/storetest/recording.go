package storetest

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
)

func recordingRules() []rule {
	return []rule{
		{"every field of a run and of a failure is kept", keepsEveryField},
		{"each attempt keeps its own source lines", keepsSourceOfEachAttempt},
		{"any text is kept as it is", keepsAnyText},
		{"unknown changed files differ from none", keepsUnknownChanges},
		{"times come back in UTC", keepsTimes},
		{"attempts keep their order", keepsAttemptOrder},
		{"every repeat is kept, of passes too", keepsRepeats},
		{"a run that is marked as ordered has its tests in order", tellsTruthOfOrder},
		{"a large run is kept whole", keepsLargeRuns},
		{"recording again changes nothing", recordsOnce},
		{"runs with one ID add up", mergesShards},
		{"a shard with an earlier time moves its run", movesMergedRuns},
		{"projects are apart", keepsProjectsApart},
		{"the caller's memory is not the store's", sharesNoMemory},
	}
}

// fill sets every field under v, so that one added to a type is checked too.
// No two strings are the same.
func fill(v reflect.Value, text func() string) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(text())
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int:
		v.SetInt(2)
	case reflect.Float64:
		v.SetFloat(12.345)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), text)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 3, 3))
		for i := range v.Len() {
			fill(v.Index(i), text)
		}
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]string{text(): text(), text(): text()}))
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[time.Time]() {
			v.Set(reflect.ValueOf(at(0).Add(123 * time.Millisecond)))
			return
		}
		for i := range v.NumField() {
			fill(v.Field(i), text)
		}
	}
}

func fullRun(text string) (run evidence.Run) {
	n := 0
	fill(reflect.ValueOf(&run).Elem(), func() string {
		n++
		return fmt.Sprintf("%s%04d", text, n)
	})
	run.Results[0].Outcome, run.Results[1].Outcome, run.Results[2].Outcome = evidence.Fail, evidence.Pass, evidence.Skip
	for i, repeat := range []evidence.Repeat{evidence.Sample, evidence.Narrowed, evidence.Altered} {
		run.Results[i].Repeat = repeat
	}
	run.Ordered = false // It is the store's to set.
	return run
}

// roundTrip records a run in which no test is repeated, and reads it in every way.
func (s subject) roundTrip(run evidence.Run) {
	s.Helper()
	s.equal("the run that Record returns", kept(run), kept(s.record(run)))
	q := evidence.RunQuery{Projects: []string{run.Project}, ID: run.ID, Commit: run.Commit}
	s.equal("the run that Runs yields", []evidence.Run{kept(run)}, s.runs(q))
	for _, r := range run.Results {
		want := evidence.History{{Run: run.Info(), Attempts: []evidence.Attempt{r.Attempt()}}}
		query := evidence.HistoryQuery{Project: run.Project, Tests: []evidence.Test{r.Test}}
		s.equal("the history", want, s.histories(query)[0])
	}
}

func keepsEveryField(s subject) { s.roundTrip(fullRun("text")) }

func keepsSourceOfEachAttempt(s subject) {
	first, second := fail("A"), fail("A")
	first.Source = map[string]string{"cart_test.go:7": "check(total)", "cart.go:3": "panic(err)"}
	second.Source = map[string]string{"cart_test.go:9": "check(total) #2"}
	run := newRun("1", 0, fail("B"), first, pass("C"), second, pass("A"))
	s.record(run)
	s.equal("the run", []evidence.Run{kept(run)}, s.runs(evidence.RunQuery{}))
	run.Results = slices.Delete(run.Results, 2, 3)
	s.equal("its failed tests", []evidence.Run{kept(run)}, s.runs(evidence.RunQuery{FailedTestsOnly: true}))
}

func keepsAnyText(s subject) {
	var long strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&long, "%x", i*i*7919)
	}
	for _, text := range []string{
		"", "nul\x00byte", "not \xff\xfe UTF-8", `'"; DROP TABLE runs; -- $1 ? %_\`, "日本語 🙂\r\n\t ",
		"ABCDEF", "abcdef", "abc", evidence.DigestPrefix, evidence.DigestPrefix + "00ff", long.String(),
	} {
		s.roundTrip(fullRun(text))
	}
	s.roundTrip(evidence.Run{ID: "bare", Results: []evidence.Result{{Outcome: evidence.Fail}}})
}

func keepsUnknownChanges(s subject) {
	none := newRun("none", 1)
	none.ChangedFiles = []string{}
	s.record(newRun("unknown", 0), none)
	for _, failedOnly := range []bool{false, true} {
		var known []bool
		for _, run := range s.runs(evidence.RunQuery{FailedTestsOnly: failedOnly}) {
			known = append(known, run.ChangedFiles != nil)
		}
		s.equal("whether ChangedFiles is set", []bool{false, true}, known)
	}
}

func keepsTimes(s subject) {
	times := []time.Time{{}, time.UnixMilli(-1), at(0).In(time.FixedZone("east", 9*3600)), at(0).AddDate(3000, 0, 0)}
	for i, t := range times {
		s.record(evidence.Run{ID: fmt.Sprint(i), Time: t, Results: []evidence.Result{pass("A")}})
	}
	var want, fromRuns, fromHistory []string
	for _, t := range times {
		want = append(want, t.UTC().String())
	}
	for _, run := range s.runs(evidence.RunQuery{}) {
		fromRuns = append(fromRuns, run.Time.String())
	}
	for _, o := range s.histories(evidence.HistoryQuery{Tests: tests("A")})[0] {
		fromHistory = append(fromHistory, o.Run.Time.String())
	}
	s.equal("the times of runs", want, fromRuns)
	s.equal("the times in a history", want, fromHistory)
}

func keepsAttemptOrder(s subject) {
	retry, slow := pass("A"), pass("B")
	retry.Stage, retry.Host, slow.Seconds = evidence.StageElsewhere, "other", 86400.001
	run := newRun("1", 0, fail("A"), slow, pass("C"), fail("A"), pass("B"), fail("C"), retry)
	s.record(run)
	s.equal("the run", []evidence.Run{kept(run)}, s.runs(evidence.RunQuery{}))
	for _, t := range tests("A", "B", "C") {
		want := evidence.Observation{Run: run.Info()}
		for _, r := range run.Results {
			if r.Test == t {
				want.Attempts = append(want.Attempts, r.Attempt())
			}
		}
		s.equal("the history", evidence.History{want}, s.histories(evidence.HistoryQuery{Tests: []evidence.Test{t}})[0])
	}
}

// keepsRepeats guards against a false green: a pass that lost its Repeat is taken for a true retry.
func keepsRepeats(s subject) {
	run := newRun("1", 0, fail("A"))
	for _, repeat := range []evidence.Repeat{evidence.Sample, evidence.Narrowed, "", evidence.Altered} {
		again, other := pass("A"), pass("B"+string(repeat))
		again.Repeat, other.Repeat = repeat, repeat
		run.Results = append(run.Results, again, other)
	}
	s.equal("the run that Record returns", kept(run), kept(s.record(run, run)))
	s.equal("the run", []evidence.Run{kept(run)}, s.runs(evidence.RunQuery{}))
	ofA := kept(run).Results[:5]
	s.equal("the failed tests", []evidence.Run{newRun("1", 0, ofA...)}, s.runs(evidence.RunQuery{FailedTestsOnly: true}))
	want := evidence.Observation{Run: run.Info()}
	for _, r := range ofA {
		want.Attempts = append(want.Attempts, r.Attempt())
	}
	s.equal("the history", evidence.History{want}, s.histories(evidence.HistoryQuery{Tests: tests("A")})[0])
}

// tellsTruthOfOrder passes a store that never sets Ordered.
func tellsTruthOfOrder(s subject) {
	check := func(want, got evidence.Run) {
		s.Helper()
		if got.Ordered {
			s.equal("the order of the tests in run "+got.ID, testOrder(want), testOrder(got))
		}
	}
	held := map[string]evidence.Run{}
	for _, run := range []evidence.Run{
		shard("1", "a.xml", pass("B"), pass("D"), pass("A"), pass("C")),
		shard("2", "a.xml", pass("C"), fail("A"), pass("E"), pass("B"), pass("A"), fail("D")),
		shard("1", "b.xml", pass("F"), fail("E")),
		shard("1", "b.xml", fail("E"), pass("F")), // It adds nothing.
	} {
		want := run
		if earlier, ok := held[run.ID]; ok {
			want, _ = earlier.Merge(run)
		}
		held[run.ID] = want
		run.Ordered = true // As in a run from another store. To hand it back unchecked would be untrue.
		check(want, s.record(run))
		for got, err := range s.store.Runs(s.Context(), evidence.RunQuery{}) {
			s.must(err)
			check(held[got.ID], got)
		}
	}
}

// testOrder returns the run's tests in the order of their first attempts.
func testOrder(run evidence.Run) (order []evidence.Test) {
	for _, r := range run.Results {
		if !slices.Contains(order, r.Test) {
			order = append(order, r.Test)
		}
	}
	return order
}

func keepsLargeRuns(s subject) {
	for n, size := range []int{4500, 9000} {
		run := newRun(fmt.Sprint(n), n)
		for i := range size {
			r := pass(fmt.Sprint("Test", size-i))
			if i%97 == 0 {
				r = fail(r.Name)
				r.Stack = strings.Repeat(r.Name+"\n", 100)
			}
			r.Seconds = float64(i*7%5000) / 1000
			run.Results = append(run.Results, r)
		}
		s.record(run)
		if got := s.runs(evidence.RunQuery{ID: run.ID}); !reflect.DeepEqual([]evidence.Run{kept(run)}, got) {
			s.Errorf("a run of %d tests came back changed", size)
		}
	}
	s.equal("the histories", [][]string{{"1"}, {"0", "1"}, {"0", "1"}, {"1"}},
		s.historyIDs(evidence.HistoryQuery{Tests: tests("Test9000", "Test1", "Test4500", "Test4501")}))
}

func recordsOnce(s subject) {
	skipped := evidence.Result{Test: test("C"), Outcome: evidence.Skip, Message: "needs a database"}
	for _, run := range []evidence.Run{fullRun("text"), newRun("plain", 0, pass("B"), fail("A"), pass("A"), skipped)} {
		s.equal("the run that Record returns", kept(run), kept(s.record(run, run, run)))
		s.equal("the stored run", []evidence.Run{kept(run)}, s.runs(evidence.RunQuery{ID: run.ID}))
	}
	s.equal("the history", [][]string{{"plain"}}, s.historyIDs(evidence.HistoryQuery{Tests: tests("A")}))
}

func mergesShards(s subject) {
	first, second := shard("1", "a.xml", fail("A"), pass("B")), shard("1", "b.xml", pass("A"), fail("C"))
	sameName := shard("1", "a.xml", pass("D"))
	second.Commit, second.Incomplete, second.Untrusted = "9f8e7d6", "cut off", true
	want, _ := first.Merge(second)
	want, _ = want.Merge(sameName)

	s.equal("the run that Record returns", kept(want), kept(s.record(first, second, sameName, first, sameName)))
	byCommit := s.runs(evidence.RunQuery{Commit: "9f8e7d6"})
	s.equal("the run, by the commit that a later shard gave", []evidence.Run{kept(want)}, byCommit)
	attempts := []evidence.Attempt{first.Results[0].Attempt(), second.Results[0].Attempt()}
	history := evidence.History{{Run: want.Info(), Attempts: attempts}}
	s.equal("the history", history, s.histories(evidence.HistoryQuery{Tests: tests("A")})[0])
	ofLaterShard := s.historyIDs(evidence.HistoryQuery{Tests: tests("D")})
	s.equal("the history of a later shard's test", [][]string{{"1"}}, ofLaterShard)
}

func movesMergedRuns(s subject) {
	s.record(newRun("a", 5, pass("A")), newRun("b", 9, pass("A")), newRun("b", 1, pass("B")))
	s.equal("the runs", []string{"b", "a"}, s.runIDs(evidence.RunQuery{}))
	s.equal("the latest run", [][]string{{"a"}}, s.historyIDs(evidence.HistoryQuery{Tests: tests("A"), Limit: 1}))
	s.equal("the early runs", [][]string{{"b"}}, s.historyIDs(evidence.HistoryQuery{Tests: tests("A"), Until: at(2)}))
}

func keepsProjectsApart(s subject) {
	var all []evidence.Run
	for i, project := range []string{"", "shop", "Shop", "shop/web"} {
		run := newRun("1", i, pass(project), fail("A"))
		run.Project = project
		s.roundTrip(run)
		all = append(all, kept(run))
	}
	s.equal("the runs of all projects", all, s.runs(evidence.RunQuery{}))
	ofTwo := s.runs(evidence.RunQuery{Projects: []string{"Shop", "", "other"}})
	s.equal("the runs of two", []evidence.Run{all[0], all[2]}, ofTwo)
	s.equal("the runs of none", []evidence.Run{}, s.runs(evidence.RunQuery{Projects: []string{}}))
	ofAnother := s.historyIDs(evidence.HistoryQuery{Project: "shop", Tests: tests("Shop")})
	s.equal("another project's test", [][]string{nil}, ofAnother)
	ofUnknown := s.historyIDs(evidence.HistoryQuery{Project: "other", Tests: tests("A")})
	s.equal("an unknown project's test", [][]string{nil}, ofUnknown)
}

func sharesNoMemory(s subject) {
	spoil := func(run evidence.Run) {
		run.ChangedFiles[0] = "spoilt"
		for i := range run.Results {
			if r := &run.Results[i]; r.Outcome == evidence.Fail {
				r.Message, r.Element.Selector = "spoilt", "spoilt"
				clear(r.Source)
			}
		}
	}
	run := fullRun("text")
	s.record(run)
	s.equal("the argument of Record", fullRun("text"), run)
	spoil(run)
	for run, err := range s.store.Runs(s.Context(), evidence.RunQuery{}) {
		s.must(err)
		spoil(run)
	}
	s.equal("the stored run", []evidence.Run{kept(fullRun("text"))}, s.runs(evidence.RunQuery{}))
}
