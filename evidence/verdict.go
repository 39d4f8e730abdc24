package evidence

// Label answers the question behind a failure.
type Label string

// The labels. Calling a real defect anything else hides it, so doubt is a defect.
const (
	RealDefect  Label = "real_defect"
	Flaky       Label = "flaky"
	Environment Label = "environment"
)

// Valid reports whether l is one of the three labels.
func (l Label) Valid() bool { return l == RealDefect || l == Flaky || l == Environment }

// Certainty says how much evidence a label rests on. It has no bearing on whether a failure blocks.
type Certainty string

// The certainties.
const (
	// Proved is by a retry, a pass on the same commit, an experiment or a person.
	Proved Certainty = "proved"
	// Likely is by history, or by what the failure or the runner said.
	Likely Certainty = "likely"
	// Unproven is a [RealDefect] for want of any other explanation. It has no cause, and blames nobody.
	Unproven Certainty = "unproven"
)

// Cause narrows a label down. It is empty when unknown, and more may be added.
type Cause string

// Causes of flaky failures, which staged reruns tell apart.
const (
	Nondeterminism Cause = "nondeterminism" // randomness or a race
	Time           Cause = "time"           // the date or the time of day
	SharedState    Cause = "shared_state"   // test order, or the host's state
)

// Causes of real defects.
const (
	Regression      Cause = "regression"       // broken by this change
	AlreadyBroken   Cause = "already_broken"   // failing on the main branch too
	DataRace        Cause = "data_race"        // reported by a race detector
	SelectorChanged Cause = "selector_changed" // the element was renamed or moved
	ElementRemoved  Cause = "element_removed"  // the element is gone
)

// Causes of environment failures.
const (
	DiskFull    Cause = "disk_full"
	OutOfMemory Cause = "out_of_memory"
	DNS         Cause = "dns"
	Network     Cause = "network"
	ImagePull   Cause = "image_pull"
	LostRunner  Cause = "lost_runner"
	Outage      Cause = "outage"
	// OutsideChange is a test that passed on this commit and now fails steadily on it.
	OutsideChange Cause = "outside_change"
)

// Decider is the part of the engine that settled a label.
type Decider string

// The deciders.
const (
	ByScorer     Decider = "scorer"
	ByClassifier Decider = "classifier"
	ByGuard      Decider = "guard" // a safety rule
)

// Action is what should happen next about a failure.
type Action string

// The actions.
const (
	Escalate Action = "escalate" // someone has to fix it
	Retry    Action = "retry"    // run the job again
	Review   Action = "review"   // a proposal awaits a person
	NoAction Action = "none"
)

// Verdict is the answer for one test that had a failed attempt.
type Verdict struct {
	Suite   string `json:"suite"`
	Name    string `json:"name"`
	Variant string `json:"variant"`

	Label Label `json:"label"`
	// Certainty is empty in a verdict that the first release stored.
	Certainty Certainty `json:"certainty,omitempty"`
	Cause     Cause     `json:"cause"`
	DecidedBy Decider   `json:"decided_by"`
	// Blocking is false only with proof: a pass on a plain retry, or an approved
	// quarantine. A label alone never clears it.
	Blocking bool   `json:"blocking"`
	Action   Action `json:"action"`
	// Reasons are sentences that a developer can check, the deciding one first.
	Reasons []string `json:"reasons"`
	// Next says in a sentence or two what to do.
	Next string `json:"next,omitempty"`
	// Reproduce is a shell line that has made the test fail in this way, if an experiment found one.
	Reproduce string `json:"reproduce,omitempty"`
	Ownership

	// Message is the start of what the test said, redacted.
	Message string `json:"message,omitempty"`
	// Signature is the failure's exact signature. Failures that share one have one cause.
	Signature string `json:"signature,omitempty"`
	// FlakeScore is the chance, going by history, that the failure is a flake. It orders
	// verdicts and words them, and decides nothing.
	FlakeScore float64 `json:"flake_score"`
	// Features are the statistics behind FlakeScore.
	Features []Feature `json:"features,omitempty"`
	// Citations are the IDs of the facts that the classifier relied on.
	Citations []string `json:"citations,omitempty"`
	// Quarantine is the ID of the approved quarantine that excuses the failure.
	Quarantine string `json:"quarantine,omitempty"`
	// Proposals are the IDs of the proposals about this failure that await a person.
	Proposals []string `json:"proposals,omitempty"`
	// FollowsSubtests marks a parent with no failure of its own, or a suite whose tests another took down.
	FollowsSubtests bool `json:"follows_subtests,omitempty"`
}

// Ownership says who looks after a test, and where it is written. A field is zero if that is unknown.
type Ownership struct {
	// Owner is whom to ask about the test. It is no word on who broke it.
	Owner string `json:"owner,omitempty"`
	File  string `json:"file,omitempty"`
	Line  int    `json:"line,omitempty"`
}

// Unexplained reports whether the failure counts as a defect only because nothing explains it.
func (v Verdict) Unexplained() bool { return v.Certainty == Unproven }

// Test returns the test that the verdict is about.
func (v Verdict) Test() Test { return Test{Suite: v.Suite, Name: v.Name, Variant: v.Variant} }

// Judgement is a scorer's or classifier's opinion, before the safety rules.
type Judgement struct {
	// Label is empty when the part abstains.
	Label Label
	Cause Cause
	// Reasons holds at least one sentence if there is a label.
	Reasons []string
	// Citations are IDs from [Case.Facts]. Any other makes the judgement malformed.
	Citations []string
}

// Score is what statistics say about a failure.
type Score struct {
	// Judgement has a label only if the case is clear.
	Judgement
	// Value, from 0 to 1, is the chance that the failure is a flake.
	Value float64
	// Features' shares add up to Value.
	Features []Feature
}

// Feature is one statistic of a test's history.
type Feature struct {
	Name string `json:"name"`
	// Value is from 0 to 1, higher meaning more like a flake.
	Value float64 `json:"value"`
	// Share is what the feature adds to the score.
	Share float64 `json:"share"`
}
