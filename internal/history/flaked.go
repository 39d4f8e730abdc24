package history

import (
	"github.com/flakewarden/flakewarden/evidence"
)

const (
	// longestFlakyStreak is the most failures in a row that are put down to chance.
	longestFlakyStreak = 3
	// crowd is the number of failed tests above which a run's failures are one breakage.
	crowd = 20
)

// Track is one test's fresh history, with what else is known of its failures.
type Track struct {
	Test    evidence.Test
	History evidence.History
	// Labels holds settled labels by run ID. They outrank what history suggests.
	Labels map[string]evidence.Label
}

// Flaked returns the runs in which the test flaked, as opposed to being broken,
// oldest first. It looks back with hindsight, to rank: it is no verdict.
//
// A failure is a flake if it is proven by a pass in the same run or on the same
// commit; if it stood alone, on one of several such occasions; or if it is alike
// to one of those and part of no long streak. Untrusted runs count only in the last way.
func (t Track) Flaked(mainBranch string) evidence.History {
	failures := failuresOf(t.History, mainBranch)
	type occasion struct{ signature, where string }
	occasions, places := map[occasion]bool{}, map[string]bool{}
	repeats := map[string]int{}
	for _, f := range failures {
		if label := t.Labels[f.Run.ID]; label != "" {
			f.proven, f.lone = label == evidence.Flaky && !f.Run.Untrusted, false
		}
		// Failing and then passing is everyday work on a branch, so each is one occasion.
		o := occasion{f.signature, "branch " + f.Run.Branch}
		if f.onMain {
			o.where = "run " + f.Run.ID
		}
		if (f.proven || f.lone) && !occasions[o] {
			occasions[o] = true
			repeats[f.signature]++
		}
		if f.proven || f.lone && f.onMain {
			places[o.where] = true
		}
	}
	known := map[string]bool{}
	for _, f := range failures {
		f.proven = f.proven || f.lone && (f.onMain && len(places) > 1 || repeats[f.signature] > 1)
		known[f.signature] = known[f.signature] || f.proven && f.signature != ""
	}
	var flaked evidence.History
	for _, f := range failures {
		if f.proven || known[f.signature] && f.brief && t.Labels[f.Run.ID] == "" {
			flaked = append(flaked, f.Observation)
		}
	}
	return flaked
}

// failure is a run with a failed attempt, and its place among the runs around it.
type failure struct {
	evidence.Observation
	signature string // loose
	onMain    bool
	// own is its streak on its branch, and all its streak among all branches.
	own, all *streak

	proven, lone, brief bool
}

// streak is an unbroken series of outright failures.
type streak struct {
	length int
	ended  bool
}

func (s *streak) extend() *streak {
	if s == nil || s.ended {
		s = &streak{}
	}
	s.length++
	return s
}

func (s *streak) end() {
	if s != nil {
		s.ended = true
	}
}

func failuresOf(h evidence.History, mainBranch string) []*failure {
	var (
		failures []*failure
		all      *streak
		byBranch = map[string]*streak{}
	)
	for _, o := range h {
		first, failed := o.Failure()
		if !failed && len(failures) == 0 {
			continue
		}
		branch, onMain := o.Run.Branch, IsMain(o.Run.Branch, mainBranch)
		own, among := &streak{}, &streak{}
		switch passed := o.Passed(); {
		case o.Run.Untrusted && !passed:
			own = byBranch[branch].extend()
			byBranch[branch] = own
		case o.Run.Untrusted:
		case passed:
			byBranch[branch].end()
			all.end()
		case failed:
			own, among = byBranch[branch].extend(), all.extend()
			byBranch[branch], all = own, among
		}
		if failed {
			failures = append(failures, &failure{Observation: o, signature: first.Signature.Loose, onMain: onMain, own: own, all: among})
		}
	}
	weigh(failures, h)
	return failures
}

// weigh sets what the runs around each failure say about it.
func weigh(failures []*failure, h evidence.History) {
	lastPass := make(map[string]*evidence.RunInfo, len(failures)) // by commit
	for _, f := range failures {
		lastPass[f.Run.Commit] = nil
	}
	for _, o := range h {
		if _, failed := lastPass[o.Run.Commit]; failed && o.Run.Commit != "" && !o.Run.Untrusted && o.Passed() {
			lastPass[o.Run.Commit] = o.Run
		}
	}
	for _, f := range failures {
		short := f.own.length <= longestFlakyStreak
		f.brief = short && f.all.length <= longestFlakyStreak && f.Run.Failed <= crowd
		if f.Run.Untrusted {
			continue
		}
		// A commit that passed once and has failed ever since is broken from outside.
		pass := lastPass[f.Run.Commit]
		f.proven = f.Passed() || pass != nil && (short || pass.Time.After(f.Run.Time))
		f.lone = f.brief && f.own.length == 1 && (f.own.ended || !f.onMain && f.all.ended && f.all.length == 1)
	}
}
