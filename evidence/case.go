package evidence

import (
	"slices"
	"time"
)

// Case is everything known about one test that failed in one run. Its text is
// redacted, and untrusted. A plugged-in part is handed a copy.
type Case struct {
	Test Test
	// Run is the whole run, with the results of the other tests. The parts share
	// those results, and should only read them; the engine no longer does.
	Run *Run
	// Attempts are the test's own in this run, in order.
	Attempts []Result
	// History is the test's fresh history before this run, without untrusted runs.
	History History
	// Summary is what that history, and this run's attempts, say about the failure.
	Summary Summary
	// MainBranch is the name of the project's main branch.
	MainBranch string
	// Company describes the run's other failures.
	Company Company
	// Testimony is the runner's own word of a fault that explains this failure, if it gave any.
	Testimony *Testimony
	// Quarantine is the ID of the approved quarantine that covers this failure, if one does.
	Quarantine string
	// Diagnosis is what experiments have shown of this failure, and Origin the commit
	// that made the test flaky. Each is nil if unknown.
	Diagnosis *Diagnosis
	Origin    *Origin

	// Score and Hints are set once the scorer has spoken.
	Score Score
	Hints []Hint

	// Precedents and Facts are set for the classifier. Precedents are the most
	// similar settled failures, best first; Facts is all the evidence as citable text.
	Precedents []Precedent
	Facts      []Fact
}

// Failure returns the test's first failed attempt in this run.
func (c *Case) Failure() Result {
	for _, r := range c.Attempts {
		if r.Outcome == Fail {
			return r
		}
	}
	return Result{Test: c.Test}
}

// Failures returns all of the test's failed attempts in this run.
func (c *Case) Failures() []Result {
	return slices.DeleteFunc(slices.Clone(c.Attempts), func(r Result) bool { return r.Outcome != Fail })
}

// Current returns this run's attempts in the form that history has.
func (c *Case) Current() Observation {
	o := Observation{Run: &RunInfo{
		ID: c.Run.ID, Time: c.Run.Time, Commit: c.Run.Commit, Branch: c.Run.Branch, Author: c.Run.Author,
		Untrusted: c.Run.Untrusted, Failed: c.Company.Failed,
	}}
	for i := range c.Attempts {
		o.Attempts = append(o.Attempts, c.Attempts[i].Attempt())
	}
	return o
}

// Company describes what else failed with a test. A familiar failure among
// many new ones is part of the breakage.
type Company struct {
	// Failed counts the run's tests that have a failed attempt, this one included.
	Failed int
	// New counts those among them that never failed in that way on another branch
	// or, on the main branch, before; and that did not pass on retry.
	New int
	// AlikeSuites and AlikeBranches count the suites and the branches that failed
	// with this test's message at about this time, its own included.
	AlikeSuites, AlikeBranches int
}

// Hint is a sign of a regression, which overrules flaky-looking statistics.
type Hint struct {
	Kind HintKind
	Text string
}

// HintKind tells hints apart. More may be added.
type HintKind string

// The kinds of hint.
const (
	NewSignature HintKind = "new_signature" // the test's history has no such failure
	PageChanged  HintKind = "page_changed"  // the DOM differs from that of the last pass
	StackChanged HintKind = "stack_changed" // the change touched a file in the stack
)

// Testimony is a line in which the runner reports a fault of the infrastructure.
type Testimony struct {
	Cause Cause
	Line  string
	// LineNumber is the line's place in the run's log, or 0 if it is the failure's own text.
	LineNumber int
}

// Fact is one citable piece of evidence.
type Fact struct {
	// ID is short and unique within a case, such as "message", "log" or "precedent-1".
	ID   string `json:"id"`
	Text string `json:"text"`
	// Shows is, in a fact of a program's own, the label that a language model may rest on it. Leave
	// it empty if a change's author could have written the text: the fact is then only background.
	Shows Label `json:"shows,omitempty"`
}

// Precedent is a past failure whose label is settled: a person confirmed it, or
// a pass on the same commit proved it flaky. The engine's guesses are never precedents.
type Precedent struct {
	Test      Test      `json:"test"`
	Signature Signature `json:"signature"`
	// SignedFrom is "source" if Signature was made with the failure's [Result.Source], "output" if
	// without, and empty if by an older release. One failure can have a signature of each kind.
	SignedFrom string `json:"signed_from,omitempty"`
	Label      Label  `json:"label"`
	// Text is what retrieval compares: the error, its frames and its context.
	Text   string    `json:"text"`
	Run    string    `json:"run"`
	Commit string    `json:"commit,omitempty"`
	Branch string    `json:"branch,omitempty"`
	Time   time.Time `json:"time"`
	// By is who confirmed the label. It is empty for proof by a pass.
	By   string `json:"by,omitempty"`
	Note string `json:"note,omitempty"`
	// Similarity, from 0 to 1, is to the failure that it was retrieved for, or 0 if
	// it was found by its signature alone.
	Similarity float64 `json:"-"`
}
