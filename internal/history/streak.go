package history

import (
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
)

// crowd is the number of failed tests above which a run's failures are one breakage.
const crowd = 20

// failure is a run with a failed attempt, and its place among the runs around it.
type failure struct {
	evidence.Observation
	// proved is whether a pass on the same code shows it to be a flake.
	proved bool
	// own is the streak that it is part of, or ends, on its branch, and all that among all branches.
	own, all *streak
}

// brief reports whether the failure could be chance. If a later commit ended one that
// was steady, common to all branches at the time, or among very many, that was a fix.
func (f *failure) brief() bool {
	return f.own.length < steadyRuns && f.all.length < steadyRuns && !Crowded(f.Run)
}

// streak is an unbroken series of outright failures.
type streak struct {
	length int
	// endedBy is the run that passed at last, or nil.
	endedBy *evidence.RunInfo
}

func (s *streak) ended() bool { return s.endedBy != nil }

// after returns the streak once the test has run again: s if that is still open, or else a new one.
func (s *streak) after(o evidence.Observation) *streak {
	if s == nil || s.ended() {
		if !o.Failed() {
			return s
		}
		s = &streak{}
	}
	if o.Passed() {
		s.endedBy = o.Run
	} else if o.Failed() {
		s.length++
	}
	return s
}

// failuresOf returns the failures of h, oldest first. An untrusted run can add to the
// streak of its own branch, but ends none and proves nothing.
func failuresOf(h evidence.History) []*failure {
	first := slices.IndexFunc(h, evidence.Observation.Failed)
	if first < 0 {
		return nil
	}
	var failures []*failure
	var all *streak
	byBranch, commits := map[string]*streak{}, commitsOf(h)
	for i := first; i < len(h); i++ {
		o, own, among := h[i], &streak{}, &streak{}
		if !o.Run.Untrusted || outright(o) {
			own = byBranch[o.Run.Branch].after(o)
			byBranch[o.Run.Branch] = own
		}
		if !o.Run.Untrusted {
			all = all.after(o)
			among = all
		}
		if o.Failed() {
			failures = append(failures, &failure{o, commits.prove(o, i), own, among})
		}
	}
	return failures
}
