package evidence

import (
	"strings"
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
	Cached    bool
	Namesake  bool
}

// Attempt returns what a history keeps of the result.
func (r *Result) Attempt() Attempt {
	return Attempt{
		Outcome: r.Outcome, Seconds: r.Seconds, Signature: r.Signature, Stage: r.Stage,
		Host: r.Host, Report: r.Report, Cached: r.Cached, Namesake: r.Namesake,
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
// achieved only by running alone.
func (o Observation) Passed() bool {
	failure, failed := o.Failure()
	for _, a := range o.Attempts {
		if a.Outcome != Pass || a.Cached {
			continue
		}
		alone := a.Stage == StageElsewhere && a.Host == failure.Host
		namesake := a.Namesake && a.Stage == StageFirst || failure.Namesake
		if !failed || !alone && !namesake {
			return true
		}
	}
	return false
}

// PassedOnRetry reports whether every failure was followed by a pass on a plain
// retry: a later attempt in the same report or a [StageRetry] rerun, on the same
// host and under the same clock. This is the proof that excuses a failure.
func (o Observation) PassedOnRetry() bool {
	failed := false
	for i, a := range o.Attempts {
		if a.Outcome != Fail {
			continue
		}
		failed = true
		if !a.retriedWell(o.Attempts[i+1:]) {
			return false
		}
	}
	return failed
}

func (a Attempt) retriedWell(later []Attempt) bool {
	for _, b := range later {
		otherHost := a.Host != b.Host && a.Host != "" && b.Host != ""
		if b.Outcome != Pass || b.Cached || b.Namesake || a.Namesake || otherHost {
			continue
		}
		if b.Stage == StageRetry || b.Stage == StageFirst && b.Report == a.Report {
			return true
		}
	}
	return false
}

// Fresh returns the observations that are new evidence. It leaves out those in
// which the test was only skipped or came from a cache, and a report that was
// uploaded again for the same commit.
func (h History) Fresh() History {
	type upload struct{ commit, report string }
	seen := map[upload]bool{}
	fresh := make(History, 0, len(h))
	for _, o := range h {
		ran := false
		for _, a := range o.Attempts {
			if a.Outcome == Skip || a.Cached {
				continue
			}
			if !strings.HasPrefix(a.Report, DigestPrefix) {
				ran = true
			} else if u := (upload{o.Run.Commit, a.Report}); !seen[u] {
				seen[u], ran = true, true
			}
		}
		if ran {
			fresh = append(fresh, o)
		}
	}
	return fresh
}
