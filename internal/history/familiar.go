package history

import (
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
)

const (
	day = 24 * time.Hour
	// unprovedMemory is how long a recovery with no proof speaks for a new failure, and
	// mainMemory how long one on the main branch does, where failing is no everyday work.
	unprovedMemory, mainMemory = 90 * day, 365 * day
	// unprovedRecoveries is how many recoveries on a later commit weigh as much as one on the same commit.
	unprovedRecoveries = 2
	// longLived is the age from which a branch is a line of its own, as for a release, and no one change.
	longLived = 30 * day
)

// episode is one occasion on which the test failed as it does now, and got over it.
type episode struct {
	*streak
	// failures are those of the streak that were alike.
	failures []*failure
	proved   bool
	onMain   bool
	// ownLine is set if it was on an earlier commit of this very branch, which is long-lived.
	ownLine bool
}

func (e episode) last() *evidence.RunInfo { return e.failures[len(e.failures)-1].Run }

// recoveriesOf returns the episodes in h that are not this change's own, oldest first.
func recoveriesOf(c *evidence.Case, h evidence.History) []episode {
	signature := c.Failure().Signature
	if !slices.ContainsFunc(h, func(o evidence.Observation) bool { return failedAlike(o, signature) }) {
		return nil
	}
	isLine := slices.ContainsFunc(h, func(o evidence.Observation) bool {
		return o.Run.Branch == c.Run.Branch && c.Run.Time.Sub(o.Run.Time) > longLived
	})
	var episodes []episode
	places := map[*streak]int{}
	for _, f := range failuresOf(h) {
		own, onMain := isOwn(c, f.Observation), IsMain(f.Run.Branch, c.MainBranch)
		ofLine := isLine && f.proved && !sameCommit(c, f.Observation)
		if own && !ofLine || !failedAlike(f.Observation, signature) || !f.recovered(c.Run.Time, onMain) {
			continue
		}
		at, known := places[f.own]
		if !known {
			at, places[f.own] = len(episodes), len(episodes)
			episodes = append(episodes, episode{streak: f.own, onMain: onMain, ownLine: own})
		}
		e := &episodes[at]
		e.failures, e.proved = append(e.failures, f), e.proved || f.proved
	}
	return episodes
}

// recovered reports whether the failure is proved, or was brief and ended not too long before now.
func (f *failure) recovered(now time.Time, onMain bool) bool {
	memory := unprovedMemory
	if onMain {
		memory = mainMemory
	}
	return f.proved || f.own.ended() && f.brief() && now.Sub(f.Run.Time) <= memory
}

// weighRecoveries sets what the episodes say about the case.
func weighRecoveries(s *evidence.Summary, c *evidence.Case, episodes []episode) {
	s.Recoveries, s.Proved, s.LastRecovery, s.ProvedOnBranch = len(episodes), 0, nil, false
	lone := false
	for _, e := range episodes {
		if e.proved {
			s.Proved++
		}
		if s.LastRecovery == nil || !e.last().Time.Before(s.LastRecovery.Time) {
			s.LastRecovery = e.last()
		}
		s.ProvedOnBranch = s.ProvedOnBranch || e.ownLine
		lone = lone || e.onMain && e.length == 1
	}
	s.Familiar = s.Proved > 0 || lone || s.Recoveries >= unprovedRecoveries
	s.CameAndWent = cameAndWent(c, episodes)
}

// cameAndWent asks more of the recoveries than a label does, since it can help to excuse.
// Failing and then passing is everyday work on a branch, so there it takes proof. The
// failure must be the very same, unless its values are known to vary.
func cameAndWent(c *evidence.Case, episodes []episode) bool {
	signature := c.Failure().Signature
	proved, onMain, exact := false, map[*streak]bool{}, map[string]bool{}
	for _, e := range episodes {
		for _, f := range e.failures {
			switch {
			case e.ownLine, failedAmongSamples(f.Observation): // It may come in every such run.
				continue
			case f.proved:
				proved = true
			case e.onMain && c.Run.Time.Sub(f.Run.Time) <= unprovedMemory:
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
	}
	return (proved || len(onMain) >= unprovedRecoveries) && (exact[signature.Exact] || len(exact) > 1)
}
