package history

import (
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
)

const (
	// unprovedMemory is how long a recovery with no proof speaks for a new failure.
	unprovedMemory = 90 * 24 * time.Hour
	// unprovedRecoveries is how many recoveries on a later commit weigh as much as one on the same commit.
	unprovedRecoveries = 2
	// crowd is the number of failed tests above which a run's failures are one breakage.
	crowd = 20
)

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
	return f.own.length < steadyRuns && f.all.length < steadyRuns && f.Run.Failed <= crowd
}

// streak is an unbroken series of outright failures.
type streak struct {
	length int
	ended  bool
}

// after returns the streak once the test has run again: s if that is still open, or else a new one.
func (s *streak) after(o evidence.Observation) *streak {
	if s == nil || s.ended {
		if !o.Failed() {
			return s
		}
		s = &streak{}
	}
	if o.Passed() {
		s.ended = true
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

// countRecoveries counts the streaks elsewhere in which the test failed in this way and got over it.
func countRecoveries(s *evidence.Summary, c *evidence.Case) {
	if s.Alike == 0 {
		return
	}
	signature := c.Failure().Signature
	recovered, proved := map[*streak]bool{}, map[*streak]bool{}
	var recoveries []*failure
	for _, f := range failuresOf(c.History) {
		if isOwn(c, f.Observation) || !failedAlike(f.Observation, signature) {
			continue
		}
		if f.proved {
			proved[f.own] = true
		}
		recent := c.Run.Time.Sub(f.Run.Time) <= unprovedMemory
		if f.proved || f.own.ended && f.brief() && recent {
			recovered[f.own], s.LastRecovery = true, f.Run
			recoveries = append(recoveries, f)
		}
	}
	s.Recoveries, s.Proved = len(recovered), len(proved)
	s.Familiar = s.Proved > 0 || s.Recoveries >= unprovedRecoveries
	s.CameAndWent = cameAndWent(c, recoveries)
}

// cameAndWent asks more of the recoveries than a label does, since it can help to excuse.
// Failing and then passing is everyday work on a branch, so there it takes proof. The
// failure must be the very same, unless its values are known to vary.
func cameAndWent(c *evidence.Case, recoveries []*failure) bool {
	signature := c.Failure().Signature
	proved, onMain, exact := false, map[*streak]bool{}, map[string]bool{}
	for _, f := range recoveries {
		switch {
		case failedAmongSamples(f.Observation): // It may come in every such run.
			continue
		case f.proved:
			proved = true
		case IsMain(f.Run.Branch, c.MainBranch):
			onMain[f.own] = true
		default:
			continue
		}
		for _, a := range f.Attempts {
			if a.Signature.Alike(signature) {
				exact[a.Signature.Exact] = true
			}
		}
	}
	return (proved || len(onMain) >= unprovedRecoveries) && (exact[signature.Exact] || len(exact) > 1)
}
