package history

import (
	"fmt"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
)

var (
	start   = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	passed  = evidence.Attempt{Outcome: evidence.Pass}
	failed  = evidence.Attempt{Outcome: evidence.Fail, Signature: evidence.Signature{Exact: "sig", Loose: "sig"}}
	another = evidence.Attempt{Outcome: evidence.Fail, Signature: evidence.Signature{Exact: "other", Loose: "other"}}
)

// An edit alters the run at the given place of a strip.
type edit func(i int, run *evidence.RunInfo)

// strip has a run of main, a minute and a commit for each mark: "." passed, "F"
// failed, "r" failed and passed on retry, and "o" failed in another way.
func strip(marks string, edits ...edit) evidence.History {
	var h evidence.History
	for i, mark := range marks {
		run := &evidence.RunInfo{
			ID: fmt.Sprint(i), Commit: fmt.Sprint("c", i), Branch: "main", Time: start.Add(time.Duration(i) * time.Minute),
		}
		for _, edit := range edits {
			edit(i, run)
		}
		attempts := map[rune][]evidence.Attempt{'.': {passed}, 'F': {failed}, 'r': {failed, passed}, 'o': {another}}
		h = append(h, evidence.Observation{Run: run, Attempts: attempts[mark]})
	}
	return h
}

func oneCommit(_ int, run *evidence.RunInfo)  { run.Commit = "c" }
func onTopic(_ int, run *evidence.RunInfo)    { run.Branch = "topic" }
func branchEach(i int, run *evidence.RunInfo) { run.Branch = fmt.Sprint("branch-", i) }
func untrusted(_ int, run *evidence.RunInfo)  { run.Untrusted = true }

// at applies the edit only to the runs at those places.
func at(e edit, places ...int) edit {
	return func(i int, run *evidence.RunInfo) {
		for _, place := range places {
			if i == place {
				e(i, run)
			}
		}
	}
}

// lastAsCase returns the case of the last run of h, with the rest as its history.
func lastAsCase(h evidence.History, options Options) *evidence.Case {
	last := h[len(h)-1]
	info := last.Run
	run := &evidence.Run{ID: info.ID, Time: info.Time, Commit: info.Commit, Branch: info.Branch, Untrusted: info.Untrusted}
	var attempts []evidence.Result
	for _, a := range last.Attempts {
		attempts = append(attempts, evidence.Result{Test: evidence.Test{Name: "T"}, Outcome: a.Outcome, Signature: a.Signature})
	}
	return NewCase(run, attempts, h, options)
}

func ids(h evidence.History) string {
	var all []string
	for _, o := range h {
		all = append(all, o.Run.ID)
	}
	return strings.Join(all, " ")
}
