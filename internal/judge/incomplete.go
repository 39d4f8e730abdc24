package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Incomplete says why the run lost tests, or nothing if it is whole.
func (r *Run) Incomplete() string {
	if r.incomplete != "" {
		return r.incomplete
	}
	for _, f := range r.Failures {
		if s := f.Case.Summary; s.Lost > 0 {
			return fmt.Sprintf("%s that ran before did not run after %s failed, such as %s",
				text.Count(s.Lost, "test"), f.Case.Test, s.FirstLost)
		}
	}
	return ""
}

// MayHaveLostTests returns the cases for which history should be asked what they kept from
// running. A true retry shows that a failure kept none. Where many failures block
// anyway, the answer would cost time and change nothing. Their Cover must be set.
func (r *Run) MayHaveLostTests() []*evidence.Case {
	const many = 20
	if r.incomplete != "" {
		return nil
	}
	var cases []*evidence.Case
	for _, f := range r.Failures {
		if f.restsOnHistory() || len(r.Failures) <= many && !f.Case.Summary.PassedOnRetry {
			cases = append(cases, f.Case)
		}
	}
	return cases
}

// StatedLoss returns why the run lost tests, as far as that shows without its results, or nothing.
func StatedLoss(run *evidence.Run) string { return statedLoss(run, 0) }

func statedLoss(run *evidence.Run, repeats int) string {
	lost := evidence.Run{Incomplete: run.Incomplete}
	if !reportMissing(run, repeats) {
		return lost.Incomplete
	}
	why := fmt.Sprintf("only %d of the %d expected reports came", len(run.Reports)-repeats, run.ExpectedReports)
	if repeats > 0 {
		why += fmt.Sprintf(", and %d more with no test of its own", repeats)
		why += ": a shard ran twice, or a matrix cell has no variant"
	}
	lost.MarkIncomplete(why)
	return lost.Incomplete
}

func reportMissing(run *evidence.Run, repeats int) bool {
	return len(run.Reports)-repeats < run.ExpectedReports
}

// repeatedReports counts, in a run that expects some, the reports that ran only tests of other reports.
func repeatedReports(run *evidence.Run) int {
	if run.ExpectedReports == 0 {
		return 0
	}
	byReport := make(map[string][]evidence.Test, len(run.Reports))
	for _, name := range run.Reports {
		byReport[name] = nil
	}
	for i := range run.Results {
		r := &run.Results[i]
		if tests, counted := byReport[r.Report]; counted && r.Outcome != evidence.Skip {
			byReport[r.Report] = append(tests, r.Test)
		}
	}
	largestFirst := func(a, b string) int {
		return cmp.Or(cmp.Compare(len(byReport[b]), len(byReport[a])), cmp.Compare(a, b))
	}
	repeats, seen := 0, map[evidence.Test]bool{}
	for _, name := range slices.SortedFunc(maps.Keys(byReport), largestFirst) {
		known := len(seen)
		for _, test := range byReport[name] {
			seen[test] = true
		}
		if len(byReport[name]) > 0 && len(seen) == known {
			repeats++
		}
	}
	return repeats
}

// lostTests says what the run itself shows of lost tests, or nothing.
func lostTests(run *evidence.Run, repeats int, cases []*evidence.Case) string {
	if why := statedLoss(run, repeats); why != "" {
		return why
	}
	switch counts := run.Counts(); {
	case run.AllowEmpty:
	case counts.Attempts == 0:
		return "no test results at all"
	case counts.Attempts == counts.Skipped:
		return fmt.Sprintf("no test ran: %d of %d were skipped", counts.Skipped, counts.Attempts)
	}
	for _, c := range cases {
		if c.Test.Name == "" && !c.Summary.PassedOnRetry {
			return fmt.Sprintf("the suite %s failed as a whole", c.Test)
		}
	}
	return ""
}
