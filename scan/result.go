// Package scan reads test source in Go, Python, Java, JavaScript and
// TypeScript, and points at what is likely to flake.
//
// Rules report findings, such as a sleep that stands in for synchronisation,
// and an embedded CatBoost model ranks the tests by risk. Nothing is compiled
// or run. Languages other than Go need cgo; without it their files are listed
// as problems.
package scan

// Result is the outcome of a scan. Its lists are never nil.
type Result struct {
	// Files counts the test files that were read.
	Files int `json:"files"`
	// Threshold is the risk from which the model thinks a test worth a look.
	Threshold float64 `json:"threshold"`
	// Tests holds every test, riskiest first.
	Tests []Test `json:"tests"`
	// Findings is ordered by file and line.
	Findings []Finding `json:"findings"`
	// Suppressed counts the findings that comments silenced.
	Suppressed int `json:"suppressed"`
	// Problems says what was left out or only partly understood.
	Problems []Problem `json:"problems"`
}

// Test is a test in source, with the model's opinion of it.
type Test struct {
	// File is the path as it was reached from the scanned one, with forward slashes.
	File string `json:"file"`
	// Suite names the enclosing classes or describe blocks, joined by " > ".
	Suite string `json:"suite,omitempty"`
	Name  string `json:"name"`
	// Language is "go", "python", "java" or "javascript", which includes TypeScript.
	Language string `json:"language"`
	Line     int    `json:"line"`
	EndLine  int    `json:"end_line"`
	// Risk, from 0 to 1, ranks tests. It is not a verdict on any one of them.
	Risk float64 `json:"risk"`
	// Drivers holds the features that raised the risk most, strongest first.
	Drivers []Driver `json:"drivers,omitempty"`
	// Features is the model's whole input, if the scan was asked for it.
	Features map[string]float64 `json:"features,omitempty"`
}

// Driver is one feature's part in a test's risk.
type Driver struct {
	Feature string  `json:"feature"`
	Value   float64 `json:"value"`
	// Effect is what the feature added to the log-odds of the risk.
	Effect float64 `json:"effect"`
}

// Finding is a place where a rule matched.
type Finding struct {
	File string `json:"file"`
	// Line counts from 1.
	Line int    `json:"line"`
	Rule string `json:"rule"`
	// Category is "timing", "state", "network", "concurrency" or "complexity".
	Category string   `json:"category"`
	Severity Severity `json:"severity"`
	// Confidence, from 0 to 1, is how sure the rule is that the code is what it says.
	Confidence float64 `json:"confidence"`
	Reason     string  `json:"reason"`
	Fix        string  `json:"fix"`
	// Code is the line of source, trimmed and without its secrets. It is untrusted text.
	Code string `json:"code"`
	// Tests holds the Line of each test in File that runs this code. A finding
	// in a helper or fixture may have several. One in another file stands where File leads to it.
	Tests []int `json:"test_lines"`
}

// Problem is something that kept a file from being scanned in full.
type Problem struct {
	File    string `json:"file"`
	Message string `json:"message"`
	// Skipped is set when none of the file was scanned.
	Skipped bool `json:"skipped"`
}

// Severity says how likely a finding is to make its test flake.
type Severity string

// The severities, from least to most.
const (
	Low      Severity = "low"
	Medium   Severity = "medium"
	Critical Severity = "critical"
)

// AtLeast reports whether s is as severe as floor. It is false if floor is not a severity.
func (s Severity) AtLeast(floor Severity) bool {
	return floor.rank() > 0 && s.rank() >= floor.rank()
}

func (s Severity) rank() int {
	switch s {
	case Low:
		return 1
	case Medium:
		return 2
	case Critical:
		return 3
	}
	return 0
}
