package history

import (
	"sync"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
)

const (
	longestBlip = 2
	massFailure = 40
	// weakMemory is how long a recovery with no proof counts.
	weakMemory = 90 * 24 * time.Hour
	// weakRecoveries is how many recoveries on a later commit weigh as much as one on the same commit.
	weakRecoveries = 2
)

// Familiar reports whether the test is known to fail in this way and get over it.
func Familiar(s evidence.Summary) bool { return s.Proved > 0 || s.Recoveries >= weakRecoveries }

type sighting struct {
	run                   *evidence.RunInfo
	length                int
	proved, ended, shared bool
}

func countRecoveries(s *evidence.Summary, c *evidence.Case, others evidence.History) {
	passedCommits := sync.OnceValue(func() map[string]bool { // Most failures were never seen before.
		commits := make(map[string]bool, len(c.History))
		for _, o := range c.History {
			if o.Run.Commit != "" && o.Passed() {
				commits[o.Run.Commit] = true
			}
		}
		return commits
	})
	signature := c.Failure().Signature
	open := map[string]*sighting{} // by branch
	var episodes []*sighting
	for i, o := range others {
		episode := open[o.Run.Branch]
		if failedAlike(o, signature) {
			if episode == nil {
				episode = &sighting{}
				open[o.Run.Branch], episodes = episode, append(episodes, episode)
			}
			episode.run = o.Run
			episode.shared = episode.shared || inSteadyStretch(others, i)
			episode.proved = episode.proved || o.Passed() || passedCommits()[o.Run.Commit]
		}
		if episode != nil && outright(o) {
			episode.length++
		}
		if episode != nil && o.Passed() {
			episode.ended = true
			delete(open, o.Run.Branch)
		}
	}
	for _, episode := range episodes {
		// If a later commit ended a failure that was long, one among very many, or
		// common to all branches at the time, that was a fix.
		fixed := episode.length > longestBlip || episode.run.Failed > massFailure || episode.shared
		if episode.proved || episode.ended && !fixed && c.Run.Time.Sub(episode.run.Time) <= weakMemory {
			s.Recoveries++
			s.LastRecovery = episode.run
		}
		if episode.proved {
			s.Proved++
		}
	}
}

// inSteadyStretch reports whether h[i] is one of many outright failures in a row, whatever their branches.
func inSteadyStretch(h evidence.History, i int) bool {
	n := 0
	for _, o := range h[max(i-steadyElsewhere+1, 0):min(i+steadyElsewhere, len(h))] {
		if n++; !outright(o) {
			n = 0
		} else if n == steadyElsewhere {
			return true
		}
	}
	return false
}
