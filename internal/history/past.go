// Package history reads a failing test's history from the point of view of the
// change under test. The scorer, the classifier and the safety rules share it,
// so that they agree on what counts as evidence.
package history

import (
	"slices"
	"sync"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
)

// Summary is what a test's history says about one failure.
type Summary struct {
	// OnMain is whether the run is of the main branch. An unnamed branch counts as that.
	OnMain bool

	// CommitPasses counts earlier runs of this very commit in which the test
	// passed, and CommitFailures those in which it failed outright since the last of them.
	CommitPasses, CommitFailures int

	// Streak is the unbroken run of outright failures on this branch just before this run.
	Streak evidence.History
	// MainStreak is the same for the main branch, and ElsewhereStreak for all other branches together.
	MainStreak, ElsewhereStreak evidence.History
	// LastMainPass is the main branch's latest run that passed, if there is one.
	LastMainPass *evidence.RunInfo

	// Elsewhere is the history that is not this change's own: on a branch, that of
	// other branches; on main, that of other commits.
	Elsewhere evidence.History
	// Failures counts the runs in Elsewhere with a failed attempt, and Alike those
	// among them that failed in this way.
	Failures, Alike int
	// OwnFailures counts the rest of the history's runs with a failed attempt.
	OwnFailures int
	// Sightings are the independent occasions in Elsewhere on which the test
	// failed in this way and got over it, oldest first.
	Sightings []Sighting
}

// Sighting is one episode of a failure that went away.
type Sighting struct {
	Run *evidence.RunInfo
	// Proven is whether the test also passed on the same commit. Otherwise a later
	// commit passed, which may have been a fix.
	Proven bool
	// Length is the number of runs in a row that failed outright.
	Length int
}

// Of summarises the case's history.
func Of(c *evidence.Case) Summary {
	signature := c.Failure().Signature
	s := Summary{OnMain: IsMain(c.Run.Branch, c.MainBranch), Elsewhere: slices.Grow(evidence.History(nil), len(c.History))}
	for _, o := range c.History {
		sameCommit := c.Run.Commit != "" && o.Run.Commit == c.Run.Commit
		onMain := IsMain(o.Run.Branch, c.MainBranch)
		sameBranch := o.Run.Branch == c.Run.Branch || onMain && s.OnMain
		passed := o.Passed()
		outright := !passed && o.Failed()
		if sameCommit && passed {
			s.CommitPasses, s.CommitFailures = s.CommitPasses+1, 0
		} else if sameCommit {
			s.CommitFailures++
		}
		if sameBranch {
			s.Streak = extend(s.Streak, o, outright)
		}
		if onMain {
			s.MainStreak = extend(s.MainStreak, o, outright)
			if passed {
				s.LastMainPass = o.Run
			}
		}
		if !sameCommit && (onMain || !sameBranch) {
			s.Elsewhere, s.ElsewhereStreak = append(s.Elsewhere, o), extend(s.ElsewhereStreak, o, outright)
		} else if o.Failed() {
			s.OwnFailures++
		}
	}
	s.findSightings(c, signature)
	return s
}

// IsMain reports whether branch is the main one, which is main or master unless named.
func IsMain(branch, mainBranch string) bool {
	if mainBranch == "" {
		return branch == "" || branch == "main" || branch == "master"
	}
	return branch == "" || branch == mainBranch
}

// Outright reports whether the test failed in the run and never passed in it.
func Outright(o evidence.Observation) bool { return o.Failed() && !o.Passed() }

// extend returns the streak of outright failures after one more run.
func extend(streak evidence.History, o evidence.Observation, outright bool) evidence.History {
	if !outright {
		return nil
	}
	return append(streak, o)
}

// FailedAlike reports whether any attempt failed in a way alike to signature.
func FailedAlike(o evidence.Observation, signature evidence.Signature) bool {
	return slices.ContainsFunc(o.Attempts, func(a evidence.Attempt) bool { return a.Signature.Alike(signature) })
}

const (
	longestBlip = 2
	massFailure = 40
	// weakMemory is how long a recovery with no proof counts.
	weakMemory = 90 * 24 * time.Hour
)

func (s *Summary) findSightings(c *evidence.Case, signature evidence.Signature) {
	passedCommits := sync.OnceValue(func() map[string]bool { // Most failures were never seen before.
		commits := make(map[string]bool, len(c.History))
		for _, o := range c.History {
			if o.Run.Commit != "" && o.Passed() {
				commits[o.Run.Commit] = true
			}
		}
		return commits
	})
	open := map[string]*Sighting{} // by branch
	var episodes []*Sighting
	ended, shared := map[*Sighting]bool{}, map[*Sighting]bool{}
	for i, o := range s.Elsewhere {
		episode := open[o.Run.Branch]
		if o.Failed() {
			s.Failures++
		}
		if FailedAlike(o, signature) {
			s.Alike++
			if episode == nil {
				episode = &Sighting{}
				open[o.Run.Branch], episodes = episode, append(episodes, episode)
			}
			episode.Run = o.Run
			shared[episode] = shared[episode] || inSteadyStretch(s.Elsewhere, i)
			episode.Proven = episode.Proven || o.Passed() || passedCommits()[o.Run.Commit]
		}
		if episode != nil && Outright(o) {
			episode.Length++
		}
		if episode != nil && o.Passed() {
			ended[episode] = true
			delete(open, o.Run.Branch)
		}
	}
	for _, episode := range episodes {
		// If a later commit ended a failure that was long, one among very many, or
		// common to all branches at the time, that was a fix.
		fixed := episode.Length > longestBlip || episode.Run.Failed > massFailure || shared[episode]
		if episode.Proven || ended[episode] && !fixed && c.Run.Time.Sub(episode.Run.Time) <= weakMemory {
			s.Sightings = append(s.Sightings, *episode)
		}
	}
}

// inSteadyStretch reports whether h[i] is one of many outright failures in a row, whatever their branches.
func inSteadyStretch(h evidence.History, i int) bool {
	n := 0
	for _, o := range h[max(i-steadyElsewhere+1, 0):min(i+steadyElsewhere, len(h))] {
		if n++; !Outright(o) {
			n = 0
		} else if n == steadyElsewhere {
			return true
		}
	}
	return false
}
