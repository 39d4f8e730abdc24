package evidence

import (
	"time"
)

// History is what one test did in past runs, oldest first.
type History []Observation

// Observation is what one test did in one run.
type Observation struct {
	// Run may be shared between observations, and must not be changed.
	Run      *RunInfo
	Attempts []Attempt
}

// RunInfo is what a history keeps of a run.
type RunInfo struct {
	ID        string
	Time      time.Time
	Commit    string
	Branch    string
	Author    string
	Untrusted bool
	// Failed is the number of tests that had a failed attempt.
	Failed int
}

// Info returns what a history keeps of the run.
func (r *Run) Info() *RunInfo {
	return &RunInfo{
		ID: r.ID, Time: r.Time, Commit: r.Commit, Branch: r.Branch, Author: r.Author,
		Untrusted: r.Untrusted, Failed: len(r.Failed()),
	}
}

// Attempt is what a history keeps of a [Result], whose fields these are.
type Attempt struct {
	Outcome   Outcome
	Seconds   float64
	Signature Signature
	Stage     Stage
	Host      string
	Report    string
	Repeat    Repeat
	Cached    bool
	Namesake  bool
}

// Attempt returns what a history keeps of the result.
func (r *Result) Attempt() Attempt {
	return Attempt{
		Outcome: r.Outcome, Seconds: r.Seconds, Signature: r.Signature, Stage: r.Stage,
		Host: r.Host, Report: r.Report, Repeat: r.Repeat, Cached: r.Cached, Namesake: r.Namesake,
	}
}

// Failure returns the first failed attempt, if there is one.
func (o Observation) Failure() (Attempt, bool) {
	for _, a := range o.Attempts {
		if a.Outcome == Fail {
			return a, true
		}
	}
	return Attempt{}, false
}

// Failed reports whether any attempt failed.
func (o Observation) Failed() bool {
	_, failed := o.Failure()
	return failed
}

// Passed reports whether any attempt really ran and passed. A cached pass does
// not count, nor does a namesake's beside a failure, nor one that the test
// achieved only without its neighbours or in an altered experiment.
func (o Observation) Passed() bool {
	failure, failed := o.Failure()
	for _, a := range o.Attempts {
		if a.Outcome != Pass || a.Cached {
			continue
		}
		alone := a.Stage == StageElsewhere && a.Host == failure.Host
		sameExperiment := a.Repeat == "" || a.Repeat == Sample
		namesake := a.Namesake || failure.Namesake
		if !failed || sameExperiment && !alone && !namesake {
			return true
		}
	}
	return false
}
