package history

import (
	"context"
	"fmt"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

const (
	// yearOfRuns bounds the search for a recovery beyond a case's window.
	yearOfRuns = 5000
	// mostChecked bounds the recoveries of one case whose runs are read.
	mostChecked = 10
)

// CheckRecoveries looks closer at the recoveries of each case whose verdict may rest on them.
// It searches a year back for a failure that is not familiar, and reads the runs that failed,
// to strike out what was another assertion, a breakage that was mended, or this very change.
// Call it after [FindCompany].
func CheckRecoveries(ctx context.Context, store Store, cases []*evidence.Case, options Options) error {
	past := &earlierRuns{store: store, byID: map[string]*earlierRun{}}
	for _, c := range cases {
		s, failure := &c.Summary, c.Failure()
		// Only a change to the code that fails can outweigh a pass.
		settled := s.Passed && len(symptom.ChangedCodeInStack(failure, c.Run.ChangedFiles)) == 0
		if settled || s.Objection != "" || failure.Signature.Loose == "" {
			continue
		}
		h := c.History
		if !s.Familiar && !s.Passed && len(cases) <= crowd {
			var err error
			if h, err = yearOf(ctx, store, c, options); err != nil {
				return err
			}
		}
		if err := past.check(ctx, c, recoveriesOf(c, h)); err != nil {
			return err
		}
	}
	return nil
}

// yearOf returns the case's history, reaching a year back where its window is shorter.
func yearOf(ctx context.Context, store Store, c *evidence.Case, options Options) (evidence.History, error) {
	if len(c.History) > 0 && c.Run.Time.Sub(c.History[0].Run.Time) > mainMemory {
		return c.History, nil
	}
	q := evidence.HistoryQuery{
		Project: c.Run.Project, Tests: []evidence.Test{c.Test}, Until: options.Until, Limit: yearOfRuns,
	}
	histories, err := Read(ctx, store, q)
	if err != nil {
		return nil, err
	}
	return Fresh(evidenceFor(c, histories[0], yearOfRuns)), nil
}

// doubt is why an episode does not speak for a failure. The zero doubt is none.
type doubt struct {
	reason string
	// relanded is set if the episode was under a copy of the change that is now judged.
	relanded bool
}

// check weighs the episodes that stand. Once there are enough, the older ones are taken on trust.
func (past *earlierRuns) check(ctx context.Context, c *evidence.Case, episodes []episode) error {
	var standing []episode
	var doubts []doubt
	for _, e := range slices.Backward(episodes) {
		var d doubt
		if len(standing) < unprovedRecoveries {
			if len(doubts) == mostChecked {
				break
			}
			var err error
			if d, err = past.doubt(ctx, c, e); err != nil {
				return err
			}
		}
		if d.reason == "" {
			standing = append(standing, e)
		} else {
			doubts = append(doubts, d)
		}
	}
	slices.Reverse(standing)
	s := &c.Summary
	weighRecoveries(s, c, standing)
	if !s.Familiar && len(doubts) > 0 {
		s.Objection = doubts[0].reason
		s.Relanded = len(standing) == 0 && !slices.ContainsFunc(doubts, func(d doubt) bool { return !d.relanded })
	}
	return nil
}

func (past *earlierRuns) doubt(ctx context.Context, c *evidence.Case, e episode) (doubt, error) {
	first := e.failures[0].Run
	then, err := past.read(ctx, c.Run.Project, first.ID)
	if err != nil || then == nil {
		return doubt{}, err
	}
	when := fmt.Sprintf("It failed with such words in run %s", first.ID)
	failure := c.Failure()
	failures := slices.DeleteFunc(slices.Clone(then.failures[c.Test]), func(r evidence.Result) bool {
		return !r.Signature.Alike(failure.Signature)
	})
	sameCheck := func(r evidence.Result) bool { return !symptom.OtherAssertion(r, failure) }
	switch {
	case len(failures) > 0 && !slices.ContainsFunc(failures, sameCheck): // A renamed test has none.
		return doubt{reason: when + ", but at another assertion."}, nil
	case e.ownLine:
		return doubt{}, nil
	case relands(c.Run, then.Run):
		return doubt{when + ", but under an earlier copy of this change, and a change cannot excuse itself.", true}, nil
	case e.proved || !e.onMain:
		return doubt{}, nil
	case sharesSource(c.Run, then.Run):
		return doubt{reason: when + ", but under a change to the same files, which may have come back."}, nil
	}
	next, err := past.read(ctx, c.Run.Project, e.endedBy.ID)
	if err != nil || next == nil {
		return doubt{}, err
	}
	if mayFix(next.Run, then.Run, failures) {
		return doubt{reason: fmt.Sprintf("%s, but %s may have mended or reverted that.", when, place(e.endedBy))}, nil
	}
	return doubt{}, nil
}

// relands reports whether the later run is of a change that the earlier one had too, on another commit.
func relands(later, earlier *evidence.Run) bool {
	filesAgree := len(later.ChangedFiles) == 0 || len(earlier.ChangedFiles) == 0 || sharesSource(later, earlier)
	return filesAgree && symptom.Repeats(later.CommitMessages, earlier.CommitMessages)
}

func sharesSource(a, b *evidence.Run) bool {
	inB := make(map[string]bool, len(b.ChangedFiles))
	for _, file := range b.ChangedFiles {
		inB[file] = true
	}
	return slices.ContainsFunc(a.ChangedFiles, func(file string) bool { return inB[file] && symptom.IsSource(file) })
}

// mayFix reports whether the run's change looks like the fix or the undoing of an earlier run's.
func mayFix(run, earlier *evidence.Run, failures []evidence.Result) bool {
	touched := func(r evidence.Result) bool { return len(symptom.ChangedInStack(r, run.ChangedFiles)) > 0 }
	return symptom.Reverts(run.CommitMessages) || sharesSource(run, earlier) || slices.ContainsFunc(failures, touched)
}

// earlierRuns reads recorded runs, each once.
type earlierRuns struct {
	store Store
	// byID has nil for a run that is gone.
	byID map[string]*earlierRun
}

type earlierRun struct {
	*evidence.Run
	failures map[evidence.Test][]evidence.Result
}

func (past *earlierRuns) read(ctx context.Context, project, id string) (*earlierRun, error) {
	if found, known := past.byID[id]; known {
		return found, nil
	}
	run, err := failedTestsOf(ctx, past.store, project, id)
	if run == nil {
		past.byID[id] = nil
		return nil, err
	}
	found := &earlierRun{Run: run, failures: map[evidence.Test][]evidence.Result{}}
	for _, r := range run.Results {
		if r.Outcome == evidence.Fail {
			found.failures[r.Test] = append(found.failures[r.Test], r)
		}
	}
	past.byID[id] = found
	return found, nil
}
