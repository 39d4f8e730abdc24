package insight

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
)

// The outcomes of an [Event].
const (
	Passed    = "pass"
	Failed    = "fail"
	Recovered = "recovered" // it failed and passed
)

// Event is what a test did in one run.
type Event struct {
	Run       string    `json:"run"`
	Time      time.Time `json:"time"`
	Commit    string    `json:"commit,omitempty"`
	Branch    string    `json:"branch,omitempty"`
	Author    string    `json:"author,omitempty"`
	Untrusted bool      `json:"untrusted,omitempty"`
	Outcome   string    `json:"outcome"`
	Seconds   float64   `json:"seconds,omitempty"`
	Signature string    `json:"signature,omitempty"`
	// Flaked is whether the failure counts toward impact.
	Flaked bool `json:"flaked,omitempty"`
	// Verdict is nil for a pass, and for a run that was never triaged.
	Verdict *evidence.Verdict `json:"verdict,omitempty"`
	// Message is the start of what it said when it first failed there.
	Message string `json:"message,omitempty"`
	// Correction is a person's word on this very failure. It leaves the verdict as it was given.
	Correction *evidence.Precedent `json:"correction,omitempty"`
}

// Outcome returns [Passed], [Failed] or [Recovered].
func Outcome(o evidence.Observation) string {
	switch {
	case !o.Failed():
		return Passed
	case o.Passed():
		return Recovered
	}
	return Failed
}

func newEvent(o evidence.Observation) Event {
	first, _ := o.Failure()
	return Event{
		Run: o.Run.ID, Time: o.Run.Time, Commit: o.Run.Commit, Branch: o.Run.Branch,
		Author: o.Run.Author, Untrusted: o.Run.Untrusted,
		Outcome: Outcome(o), Seconds: o.Attempts[0].Seconds, Signature: first.Signature.Exact,
	}
}

// Events returns the failures of a story's test in the runs with those IDs, in that order, such
// as one page of [Story.FailedIn]. It leaves out a run that has been pruned.
func Events(ctx context.Context, store flakewarden.Store, story *Story, runIDs []string) ([]Event, error) {
	r, err := newReader(ctx, store, story.Project, "")
	if err != nil {
		return nil, err
	}
	return r.events(ctx, story, runIDs)
}

func (r *reader) events(ctx context.Context, story *Story, runIDs []string) ([]Event, error) {
	test, records := story.Test, map[evidence.Test]*testRecord{story.Test: story.record}
	events := []Event{}
	for _, id := range runIDs {
		run, err := r.run(ctx, id)
		if err != nil {
			return nil, err
		} else if run == nil {
			continue
		}
		isTest := func(ranAs evidence.Test) bool { return r.renamed.Current(ranAs, run.Time) == test }
		failed := run.Failed()
		if i := slices.IndexFunc(failed, isTest); i >= 0 {
			found, err := r.failuresOf(ctx, run, failed[i:i+1], records)
			if err != nil {
				return nil, err
			}
			events = append(events, found[0].Event)
		}
	}
	return events, nil
}

// Failure is what one test did in a run in which it failed.
type Failure struct {
	// Test is its present name.
	Test evidence.Test
	Event
}

// FailuresOf returns one for each of the tests, which are among [evidence.Run.Failed] and have the names
// that they ran as. The run needs only the results of its failed tests.
func FailuresOf(
	ctx context.Context, store flakewarden.Store, run *evidence.Run, tests []evidence.Test, opts Options,
) ([]Failure, error) {
	return askProject(ctx, store, run.Project, opts, func(s *summary, r *reader) ([]Failure, error) {
		present := make([]evidence.Test, len(tests))
		for i, test := range tests {
			present[i] = r.renamed.Current(test, run.Time)
		}
		records, err := s.tracked(ctx, present)
		if err != nil {
			return nil, err
		}
		return r.failuresOf(ctx, run, tests, records)
	})
}

func (r *reader) failuresOf(
	ctx context.Context, run *evidence.Run, tests []evidence.Test, records map[evidence.Test]*testRecord,
) ([]Failure, error) {
	a, err := r.assessment(ctx, run.ID)
	if err != nil {
		return nil, err
	}
	info, verdicts, attempts := run.Info(), verdictsByTest(a), history.Attempts(run, tests)
	failures := make([]Failure, len(tests))
	for i, test := range tests {
		f := &failures[i]
		f.Test = r.renamed.Current(test, run.Time)
		first := slices.IndexFunc(attempts[test], func(a evidence.Result) bool { return a.Outcome == evidence.Fail })
		if first >= 0 {
			o := history.Observe(attempts[test])
			o.Run = info
			f.Event = newEvent(o)
			f.Message = said(cmp.Or(attempts[test][first].Message, attempts[test][first].Stack))
		}
		f.Verdict, f.Correction, f.Flaked = verdicts[test], r.word(f.Test, info), records[f.Test].flakedIn(run.ID)
	}
	return failures, nil
}

// flakedIn is false of a nil record.
func (t *testRecord) flakedIn(run string) bool {
	return t != nil && slices.ContainsFunc(t.Failures, func(f failure) bool { return f.Flaked && f.Run.ID == run })
}
