package history

import (
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
)

// Past is a test's fresh history without the passes that say nothing about a failure, so that
// it grows with the failures and not with the runs. [Track.Flaked] and the search for a change
// point make the same of it as of the whole.
//
// It can be extended, with one exception: a pass that it left out might have proved a later
// failure on the same commit. Start again from the whole history if there may be one.
type Past struct {
	// Runs counts all that it stands for, and MainRuns the main branch's trusted ones.
	Runs, MainRuns int
	Kept           []Kept
}

// Kept is an observation, with how many runs came before it: in all, and on the main branch.
type Kept struct {
	evidence.Observation
	Place, MainPlace int
}

// Extend returns the past with a fresh history that follows it. It leaves p as it is.
func (p Past) Extend(h evidence.History, mainBranch string) Past {
	all := slices.Grow(slices.Clone(p.Kept), len(h))
	for _, o := range h {
		all = append(all, Kept{o, p.Runs, p.MainRuns})
		p.Runs++
		if onMain(o, mainBranch) {
			p.MainRuns++
		}
	}
	telling := tellingPasses(Past{Kept: all}.History())
	p.Kept = nil
	for _, k := range all {
		if k.Failed() || telling[k.Run] {
			k.Attempts = slices.Clone(k.Attempts) // A store's may share their memory with many passes.
			p.Kept = append(p.Kept, k)
		}
	}
	return p
}

// tellingPasses returns the runs that ended a streak, or were the last to pass on a commit that has a failure.
func tellingPasses(h evidence.History) map[*evidence.RunInfo]bool {
	telling := map[*evidence.RunInfo]bool{}
	for _, f := range failuresOf(h) {
		telling[f.own.endedBy], telling[f.all.endedBy] = true, true
	}
	for _, c := range commitsOf(h) {
		if c.passes > 0 {
			telling[h[c.lastPass].Run] = true
		}
	}
	return telling
}

// History returns the observations that are kept.
func (p Past) History() evidence.History {
	h := make(evidence.History, len(p.Kept))
	for i, k := range p.Kept {
		h[i] = k.Observation
	}
	return h
}

// Crowded reports whether so many tests failed in the run that only proof or a label makes a flake of one.
func Crowded(run *evidence.RunInfo) bool { return run.Failed > crowd }
