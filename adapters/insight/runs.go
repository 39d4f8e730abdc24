package insight

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/judge"
	"github.com/flakewarden/flakewarden/internal/text"
)

// The statuses of a run that has no stored verdicts. It is [flakewarden.Green] only if nothing at all went wrong.
const (
	// StatusFailed means that tests were lost, or that one failed and did not pass on retry.
	StatusFailed flakewarden.Status = "failed"
	// StatusRecovered means that every test that failed passed on retry.
	StatusRecovered flakewarden.Status = "recovered"
)

// Run is how one run went.
type Run struct {
	Project string             `json:"project"`
	ID      string             `json:"id"`
	Time    time.Time          `json:"time"`
	Commit  string             `json:"commit"`
	Branch  string             `json:"branch"`
	Author  string             `json:"author"`
	Status  flakewarden.Status `json:"status"`
	// Failed counts the tests with a failed attempt.
	Failed int `json:"failed"`
	// Flaked is whether a flake hit it, and Lost whether it was then not green, though no
	// verdict blamed a defect. Telling takes the whole ranking, so only [Top] sets them.
	Flaked bool `json:"flaked"`
	Lost   bool `json:"lost"`
	// Labels counts its verdicts, but for those that only follow subtests. It is nil if there are none stored.
	Labels map[evidence.Label]int `json:"-"`
}

type runKey struct{ project, id string }

// Summarise says how a run went. The assessment is nil if the store has none of it.
func Summarise(run *evidence.Run, a *flakewarden.Assessment) Run {
	failed := run.Failed()
	r := Run{
		Project: run.Project, ID: run.ID, Time: run.Time, Commit: run.Commit, Branch: run.Branch, Author: run.Author,
		Status: unjudgedStatus(run, failed), Failed: len(failed),
	}
	r.judge(a)
	return r
}

// judge lets the assessment, if there is one, outrank what the attempts suggest.
func (r *Run) judge(a *flakewarden.Assessment) {
	if a == nil {
		return
	}
	r.Status, r.Labels = a.Status, map[evidence.Label]int{}
	for _, v := range a.Verdicts {
		if !v.FollowsSubtests {
			r.Labels[v.Label]++
		}
	}
}

func unjudgedStatus(run *evidence.Run, failed []evidence.Test) flakewarden.Status {
	if judge.StatedLoss(run) != "" {
		return StatusFailed
	}
	status := flakewarden.Green
	for _, attempts := range history.Attempts(run, failed) {
		if !history.PassedOnRetry(history.Observe(attempts)) {
			return StatusFailed
		}
		status = StatusRecovered
	}
	return status
}

// TestRecord counts a test's failures, under the name that it ran as.
type TestRecord struct {
	Match
	// Failures counts the runs in which it had a failed attempt.
	Failures   int       `json:"failures"`
	LastFailed time.Time `json:"last_failed,omitzero"`
	// Message is the start of what it said then.
	Message string `json:"message,omitempty"`
}

// Listing is what a store holds.
type Listing struct {
	// Runs is oldest first.
	Runs []Run
	// Tests has each that ever failed, those that failed most first.
	Tests []TestRecord
}

// List lists the runs and the failed tests of the projects, or of all for nil. It
// reads no test's history, and so costs a fraction of [Top].
func List(ctx context.Context, store flakewarden.Store, projects []string) (*Listing, error) {
	assessments, err := readAssessments(ctx, store, projects)
	if err != nil {
		return nil, err
	}
	judged := map[runKey]*flakewarden.Assessment{}
	for i, a := range assessments {
		judged[runKey{a.Project, a.Run}] = &assessments[i]
	}
	l, tests := &Listing{}, map[Match]TestRecord{}
	for run, err := range store.Runs(ctx, evidence.RunQuery{Projects: projects, FailedTestsOnly: true}) {
		if err != nil {
			return nil, err
		}
		l.Runs = append(l.Runs, Summarise(&run, judged[runKey{run.Project, run.ID}]))
		counted := map[evidence.Test]bool{}
		for _, r := range run.Results {
			if r.Outcome != evidence.Fail || counted[r.Test] {
				continue
			}
			counted[r.Test] = true
			m := Match{run.Project, r.Test}
			tests[m] = TestRecord{m, tests[m].Failures + 1, run.Time, text.Head(cmp.Or(r.Message, r.Stack), 300)}
		}
	}
	l.Tests = slices.SortedFunc(maps.Values(tests), func(a, b TestRecord) int {
		return cmp.Or(cmp.Compare(b.Failures, a.Failures), compareMatches(a.Match, b.Match))
	})
	return l, nil
}
