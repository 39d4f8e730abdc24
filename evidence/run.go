// Package evidence is flakewarden's vocabulary: runs and their results, the
// signature of a failure, a test's history, and the verdict on a failure.
package evidence

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Outcome is how one attempt at a test ended. An error counts as [Fail].
type Outcome string

// The outcomes of an attempt.
const (
	Pass Outcome = "pass"
	Fail Outcome = "fail"
	Skip Outcome = "skip"
)

// Test identifies a test within a project. Shards and hosts are not identity.
type Test struct {
	// Suite is JUnit's classname, the Go package, or the test's file.
	Suite string `json:"suite"`
	// Name is empty for a failure of the suite itself, such as its build or set-up.
	Name string `json:"name"`
	// Variant is a matrix cell or a browser. Each has a history of its own.
	Variant string `json:"variant,omitempty"`
}

// String returns the test as people read it: "suite name [variant]".
func (t Test) String() string {
	s := cmp.Or(t.Suite, t.Name)
	if t.Suite != "" && t.Name != "" {
		s += " " + t.Name
	}
	if t.Variant != "" {
		s += " [" + t.Variant + "]"
	}
	return s
}

// IsNamed reports whether a person could mean the test by that name: in full, without
// its variant, suite or enclosing blocks, or as its framework writes it, such as Class#method or file.py::test.
func (t Test) IsNamed(name string) bool {
	if name == t.String() || name == t.Name+" ["+t.Variant+"]" || strings.HasSuffix(" "+t.Name, " "+name) {
		return true
	}
	place, named := strings.CutSuffix(name, t.Name)
	for _, between := range []string{" ", ".", "::", "#"} {
		if suite, found := strings.CutSuffix(place, between); named && found {
			dotted := strings.NewReplacer(".py::", ".", "::", ".", "/", ".").Replace(strings.TrimSuffix(suite, ".py"))
			return suite == t.Suite || strings.HasSuffix("."+t.Suite, "."+dotted)
		}
	}
	return false
}

// Parent returns the test that t would be a subtest of, going by the last slash
// in its name. Whether there is such a test, only a run can tell.
func (t Test) Parent() (Test, bool) {
	end := strings.LastIndexByte(t.Name, '/')
	if end <= 0 {
		return Test{}, false
	}
	t.Name = t.Name[:end]
	return t, true
}

// Compare orders tests by suite, name and variant.
func (t Test) Compare(u Test) int {
	return cmp.Or(cmp.Compare(t.Suite, u.Suite), cmp.Compare(t.Name, u.Name), cmp.Compare(t.Variant, u.Variant))
}

// Stage says under which conditions an attempt was made.
type Stage int

// The stages of an attempt.
const (
	// StageFirst is the test command as given, with any retries that the framework made itself.
	StageFirst Stage = iota
	// StageRetry is a rerun as before, at once.
	StageRetry
	// StageLater is a rerun with the clock moved forward.
	StageLater
	// StageElsewhere is a rerun on another host. If its Host is that of the
	// first attempt, the test merely ran alone.
	StageElsewhere
)

// Repeat says why an attempt is no true retry of a failed one. A true retry is the
// same experiment again, made because the first failed, and has no Repeat.
type Repeat string

// The repeats that are no true retries.
const (
	// Sample was asked for beforehand, by a count, several CPUs, workers or projects.
	// Its pass shows that the test can pass, and excuses nothing.
	Sample Repeat = "sample"
	// Narrowed ran without some of the tests that ran with the failure. Its pass
	// excuses only a failure that has come and gone before, apart from this change.
	Narrowed Repeat = "narrowed"
	// Altered ran on other files or settings, or with another seed or order. Its pass shows nothing.
	Altered Repeat = "altered"
)

// Result is one attempt at a test: one execution, or one recorded skip.
type Result struct {
	Test
	Outcome Outcome `json:"outcome"`
	Seconds float64 `json:"seconds,omitempty"`

	// Message is what the test said when it failed, and Stack is the trace or the
	// rest of its output. Both are empty for a parent that failed only because a
	// subtest did.
	Message string `json:"message,omitempty"`
	Stack   string `json:"stack,omitempty"`
	// Source holds the text of the lines that the failure names, by "file:line" as its trace
	// spells them. It tells one assertion from the next. An engine that has the source sets it.
	Source map[string]string `json:"source,omitempty"`
	// DOMDiff is how the page at the failure differs from the page at the last pass.
	DOMDiff string `json:"dom_diff,omitempty"`
	// Element is what became of the element that a failed UI test looked for.
	Element *Element `json:"element,omitempty"`

	// File and Line place the test in its source, where the report says.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`

	Host  string `json:"host,omitempty"`
	Stage Stage  `json:"stage,omitempty"`
	// Report names the report that the attempt came from. Only a later attempt in
	// the same report is a retry. A name that starts with [DigestPrefix] is a
	// digest of the report's content.
	Report string `json:"report,omitempty"`

	// Repeat is set if the attempt is no true retry of the test's failure in this run.
	Repeat Repeat `json:"repeat,omitempty"`
	// Cached marks a result that was replayed from a cache, and so proves nothing new.
	Cached bool `json:"cached,omitempty"`
	// Retried marks a failed attempt that the framework itself retried, and so did
	// not count toward its exit status.
	Retried bool `json:"retried,omitempty"`
	// Namesake marks a repeated name from a producer that can give different tests
	// one name, so that a later pass may be another test's.
	Namesake bool `json:"namesake,omitempty"`

	// Attachments are looked at during triage, and not stored with the run.
	Attachments []Attachment `json:"-"`
	// Signature is set by the engine on each failed attempt before it is stored.
	Signature Signature `json:"-"`
}

// NextFailure is the line that comes before each further failure of one attempt, such
// as a soft assertion's, in [Result.Stack]. A quarantine has to cover every one.
const NextFailure = "--- next failure ---"

// DigestPrefix starts a [Result.Report] that is a digest of the report's
// content, by which a report that is uploaded twice is known.
const DigestPrefix = "sha256:"

// DatedMark follows the digest of a report that says when its tests ran. No two executions
// write such a report alike, so one that comes again, under whatever commit, is a copy.
const DatedMark = "+dated"

// Attachment is a file that a test left behind: a page snapshot, or an expected
// or actual image. It has a Body or a Path.
type Attachment struct {
	Name        string
	ContentType string
	Path        string
	Body        []byte
}

// Fate is what became of an element between the last pass and a failure.
type Fate string

// The fates of an element.
const (
	Renamed Fate = "renamed" // still there, under other attributes or text
	Moved   Fate = "moved"   // unchanged, but elsewhere in the page
	Late    Fate = "late"    // there as before, though not in time
	Removed Fate = "removed" // gone: a real defect
)

// Element describes the element behind the selector that a test failed on.
type Element struct {
	Selector string `json:"selector"`
	Fate     Fate   `json:"fate"`
	// Replacement selects the element on the new page, if it was renamed or moved.
	Replacement string `json:"replacement,omitempty"`
}

// Run is one execution of a project's tests. Its JSON is a line of a run file.
type Run struct {
	// ID is unique within the project. Runs with one ID and commit add up, as shards do.
	ID string `json:"id"`
	// Project keeps histories apart. It may be empty.
	Project string    `json:"project,omitempty"`
	Time    time.Time `json:"time,omitzero"`
	Commit  string    `json:"commit,omitempty"`
	Branch  string    `json:"branch,omitempty"`
	// Variant applies to every result. Where a result has its own too, the engine
	// joins the two as "run's/result's".
	Variant string `json:"variant,omitempty"`
	Author  string `json:"author,omitempty"`
	// URL is the run's page in the CI system.
	URL string `json:"url,omitempty"`

	// ChangedFiles is nil when the change is unknown, and empty when nothing changed.
	ChangedFiles   []string `json:"changed_files,omitzero"`
	CommitMessages []string `json:"commit_messages,omitempty"`
	// Log is the runner's log.
	Log string `json:"log,omitempty"`

	// Untrusted marks a run whose reports anyone could have written, such as a
	// fork's. It proves nothing about other runs.
	Untrusted bool `json:"untrusted,omitempty"`
	// Incomplete says why tests were lost, if any were. See [Run.MarkIncomplete].
	Incomplete string `json:"incomplete,omitempty"`
	// Reports names the reports that were read, those with no tests included.
	Reports []string `json:"reports,omitempty"`
	// ExpectedReports makes the run incomplete while it has fewer Reports.
	ExpectedReports int `json:"expected_reports,omitempty"`
	// AllowEmpty lets the run be green though no test ran. Any other loss still counts.
	AllowEmpty bool `json:"allow_empty,omitempty"`
	// RanToEnd says that the runner is known to have gone on past failures to its last test,
	// so that tests of earlier runs which are absent were not asked for.
	RanToEnd bool `json:"ran_to_end,omitempty"`
	// AddedUp marks a run whose results came in several parts. [Run.Merge] sets it.
	AddedUp bool `json:"added_up,omitempty"`
	// RetryNote says, in sentences, why failures got no true retry and what would allow
	// one. Verdicts that block for want of proof repeat it.
	RetryNote string `json:"retry_note,omitempty"`
	// Seed is that of the tests' random order, if they had one and some failed.
	Seed string `json:"seed,omitempty"`
	// Experiments are what was tried, beyond the attempts, to judge the run.
	Experiments []Experiment `json:"experiments,omitempty"`

	// Results holds every attempt. Those of one test are in the order in which they ran.
	Results []Result `json:"results"`
	// Ordered is set by a store on a run that it returns with its tests in the order
	// in which they were recorded. Order tells deleted tests from lost ones.
	Ordered bool `json:"-"`
}

// MarkIncomplete adds a reason why the run lost tests. Such a run is never green.
func (r *Run) MarkIncomplete(why string) {
	r.Incomplete = joinDistinct(r.Incomplete, why, "; ")
}

// killedStatus is the lowest exit status by which timeout(1) and shells report a
// command that was stopped or never started.
const killedStatus = 124

// NoteExitStatus takes the exit status of the test command into account: a
// failing one that no failed test explains makes the run incomplete. Call it
// once the results are in.
func (r *Run) NoteExitStatus(status int) {
	failures := 0
	for i := range r.Results {
		if res := &r.Results[i]; res.Outcome == Fail && !res.Retried {
			failures++
		}
	}
	switch {
	case status == 0:
	case failures == 0:
		r.MarkIncomplete(fmt.Sprintf("the test command exited with status %d, and no failed test explains that", status))
	case status < 0, status >= killedStatus && status > failures: // Mocha exits with its number of failures.
		r.MarkIncomplete(fmt.Sprintf("the test command was stopped from outside (exit status %d)", status))
	}
}

// Counts tallies attempts. The last three add up to the first.
type Counts struct {
	Attempts int `json:"attempts"`
	Passed   int `json:"passed"`
	Failed   int `json:"failed"`
	Skipped  int `json:"skipped"`
}

// Counts tallies the run's attempts.
func (r *Run) Counts() Counts {
	c := Counts{Attempts: len(r.Results)}
	for i := range r.Results {
		switch r.Results[i].Outcome {
		case Pass:
			c.Passed++
		case Fail:
			c.Failed++
		default:
			c.Skipped++
		}
	}
	return c
}

// Failed returns the tests that have a failed attempt, in the order of their first.
func (r *Run) Failed() []Test {
	var tests []Test
	seen := map[Test]bool{}
	for i := range r.Results {
		if res := &r.Results[i]; res.Outcome == Fail && !seen[res.Test] {
			seen[res.Test] = true
			tests = append(tests, res.Test)
		}
	}
	return tests
}
