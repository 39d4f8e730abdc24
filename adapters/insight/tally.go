package insight

import (
	"math"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
)

// Tally counts builds.
type Tally struct {
	Builds int `json:"builds"`
	// Failing ones had a failed test, or were not green.
	Failing int `json:"failing"`
	// The rest are as a [Run] has them.
	Flaked            int      `json:"flaked"`
	Lost              int      `json:"lost"`
	SavedByRetry      int      `json:"saved_by_retry"`
	SavedByQuarantine int      `json:"saved_by_quarantine"`
	Seconds           float64  `json:"seconds"`
	Verdicts          Verdicts `json:"verdicts"`
}

// Verdicts counts them by label.
type Verdicts struct {
	RealDefect  int `json:"real_defect"`
	Flaky       int `json:"flaky"`
	Environment int `json:"environment"`
}

// ByLabel has an entry for each of the three.
func (v Verdicts) ByLabel() map[evidence.Label]int {
	return map[evidence.Label]int{
		evidence.RealDefect: v.RealDefect, evidence.Flaky: v.Flaky, evidence.Environment: v.Environment,
	}
}

func (v *Verdicts) count(verdict evidence.Verdict) {
	switch {
	case verdict.FollowsSubtests:
	case verdict.Label == evidence.Flaky:
		v.Flaky++
	case verdict.Label == evidence.Environment:
		v.Environment++
	default:
		v.RealDefect++
	}
}

// Kind is one of the kinds of run that a [Tally] counts.
type Kind string

// The kinds.
const (
	AllRuns               Kind = ""
	FailingRuns           Kind = "failures"
	FlakedRuns            Kind = "flaked"
	LostRuns              Kind = "lost"
	SavedRuns             Kind = "saved"
	RunsSavedByRetry      Kind = "retry"
	RunsSavedByQuarantine Kind = "quarantine"
)

// Count returns how many runs are of that kind. An unknown kind narrows nothing.
func (t Tally) Count(kind Kind) int {
	switch kind {
	case FailingRuns:
		return t.Failing
	case FlakedRuns:
		return t.Flaked
	case LostRuns:
		return t.Lost
	case SavedRuns:
		return t.SavedByRetry + t.SavedByQuarantine
	case RunsSavedByRetry:
		return t.SavedByRetry
	case RunsSavedByQuarantine:
		return t.SavedByQuarantine
	}
	return t.Builds
}

// Add counts the builds of another tally too.
func (t *Tally) Add(more Tally) {
	t.Builds += more.Builds
	t.Failing += more.Failing
	t.Flaked += more.Flaked
	t.Lost += more.Lost
	t.SavedByRetry += more.SavedByRetry
	t.SavedByQuarantine += more.SavedByQuarantine
	t.Seconds = roundSeconds(t.Seconds + more.Seconds)
	t.Verdicts.RealDefect += more.Verdicts.RealDefect
	t.Verdicts.Flaky += more.Verdicts.Flaky
	t.Verdicts.Environment += more.Verdicts.Environment
}

func roundSeconds(seconds float64) float64 { return math.Round(seconds*1000) / 1000 }

func (r *Run) tally() Tally {
	one := func(counts bool) int {
		if counts {
			return 1
		}
		return 0
	}
	return Tally{
		Builds: 1, Failing: one(r.Failed > 0 || r.Status != flakewarden.Green),
		Flaked: one(r.Flaked), Lost: one(r.Lost),
		SavedByRetry: one(r.SavedBy == ByRetry), SavedByQuarantine: one(r.SavedBy == ByQuarantine),
		Seconds: r.Seconds, Verdicts: r.Verdicts,
	}
}

// windowStart returns the start of the first day that the options ask for, or zero for all.
// Days count back from the newest run that is not dated in the future, so that old history still shows.
func windowStart(all []*summary, opts Options) time.Time {
	if opts.Days <= 0 {
		return time.Time{}
	}
	var newest time.Time
	for _, s := range all {
		if s.Present.After(newest) {
			newest = s.Present
		}
	}
	return dayOf(newest).AddDate(0, 0, 1-opts.Days)
}
