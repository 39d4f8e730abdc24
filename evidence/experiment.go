package evidence

import "time"

// Causes that an experiment shows. Each says when the test fails.
const (
	Polluter   Cause = "polluter"    // after the culprits, and it passes alone
	NeedsSetup Cause = "needs_setup" // alone, and it passes after the culprits
	SecondRun  Cause = "second_run"  // when it is run again in one process
	Unordered  Cause = "unordered"   // with some orders of a map or set
	Random     Cause = "random"      // with some seeds or random values
	TimeZone   Cause = "time_zone"   // in some zones
	Clock      Cause = "clock"       // at some dates or instants
	Load       Cause = "load"        // when the machine is busy or has few CPUs
	Always     Cause = "always"      // every time, whatever is varied
	Unknown    Cause = "unknown"     // for no cause that was found
)

// Tally counts an experiment's runs, and those among them in which the test failed.
type Tally struct {
	Runs     int `json:"runs"`
	Failures int `json:"failures"`
}

// Add counts one more run.
func (t *Tally) Add(failed bool) {
	t.Runs++
	if failed {
		t.Failures++
	}
}

// Share returns the share of the runs that failed, or 0 if there were none.
func (t Tally) Share() float64 { return float64(t.Failures) / float64(max(t.Runs, 1)) }

// Diagnosis is what experiments have shown about one test. Its text is untrusted.
type Diagnosis struct {
	// Reproduced is whether the test was made to fail.
	Reproduced bool `json:"reproduced"`
	// Cause is [Unknown] unless a control showed that the rate differs, or the test failed [Always].
	Cause Cause `json:"cause"`
	// Culprits name the tests behind [Polluter] and [NeedsSetup].
	Culprits []string `json:"culprits"`
	// Command is a line for a POSIX shell that makes the test fail, from the folder
	// of the experiments, and Rate is the share of its runs that did.
	Command string  `json:"command"`
	Rate    float64 `json:"rate"`
	// Reasons give the evidence in sentences, and Fix is what usually mends that cause.
	Reasons []string `json:"reasons"`
	Fix     string   `json:"fix,omitempty"`
}

// Origin is the commit that made a test flaky, as a bisection found it.
type Origin struct {
	Commit string `json:"commit"`
	// Confidence, from 0 to 1, is the chance that it is this commit, given the runs that were made.
	Confidence float64 `json:"confidence"`
	// Author is an email address.
	Author  string    `json:"author"`
	Subject string    `json:"subject"`
	Time    time.Time `json:"time,omitzero"`
}

// ExperimentKind is the question that an [Experiment] asked.
type ExperimentKind string

// The kinds of experiment that a run can have.
const (
	// RateAtBase asks whether the test fails more often with the change than without.
	RateAtBase ExperimentKind = "rate"
	// OrderAtBase asks whether the order that fails the test does so without the change too.
	OrderAtBase ExperimentKind = "order"
	// Stress is a failure that came from repeating or moving the tests that the change adds or edits.
	Stress ExperimentKind = "stress"
)

// Experiment is what came of running a test under chosen conditions, to judge a run.
// Those executions are no attempts: history counts none of them as a pass or a failure.
type Experiment struct {
	Test
	Kind ExperimentKind `json:"kind"`
	// Base is the commit without the change, if the test was run there.
	Base string `json:"base,omitempty"`
	// Here counts the runs with the change, and AtBase those without it.
	Here   Tally `json:"here"`
	AtBase Tally `json:"at_base,omitzero"`
	// Diagnosis is set for [OrderAtBase] and [Stress].
	Diagnosis *Diagnosis `json:"diagnosis,omitempty"`
	// Failure is one of those under [Stress].
	Failure *Result `json:"failure,omitempty"`
}
