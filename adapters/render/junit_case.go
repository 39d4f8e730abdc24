package render

import (
	"cmp"
	"encoding/xml"
	"slices"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/text"
)

// judgedTest is one testcase: a test with its attempts, or a fault of the whole run.
type judgedTest struct {
	evidence.Test
	attempts []*evidence.Result
	verdict  *evidence.Verdict // nil if no attempt failed
	runFault string
	file     string
	line     int
}

// runFault returns a testcase that is an error of the run as a whole.
func runFault(name, why string) []*judgedTest {
	return []*judgedTest{{Test: evidence.Test{Suite: "flakewarden", Name: name}, runFault: why}}
}

// ofTheRun returns a testcase for what keeps the run from being green apart from its verdicts, if anything does.
func ofTheRun(a *flakewarden.Assessment) []*judgedTest {
	blocks := func(v evidence.Verdict) bool { return v.Blocking }
	switch {
	case a.ExitCode() == 0:
	case a.Incomplete != "":
		return runFault("incomplete run", "The run is incomplete: "+a.Incomplete)
	case !slices.ContainsFunc(a.Verdicts, blocks):
		return runFault("blocked run", Headline(a))
	}
	return nil
}

func (t *judgedTest) notePlace(file string, line int) {
	if t.file == "" && file != "" {
		t.file, t.line = file, line
	}
}

func (t *judgedTest) has(outcome evidence.Outcome) bool {
	return slices.ContainsFunc(t.attempts, func(res *evidence.Result) bool { return res.Outcome == outcome })
}

func (t *judgedTest) failures() []*evidence.Result {
	return slices.DeleteFunc(slices.Clone(t.attempts), func(res *evidence.Result) bool {
		return res.Outcome != evidence.Fail
	})
}

func (t *judgedTest) seconds() (sum float64) {
	for _, res := range t.attempts {
		sum += res.Seconds
	}
	return sum
}

func (t *judgedTest) class() string { return cmp.Or(t.Suite, "(no suite)") }

// standing is how a CI system counts a testcase.
type standing int

const (
	passed standing = iota
	skipped
	failed
	errored
)

func (t *judgedTest) standing() standing {
	switch v := t.verdict; {
	case t.runFault != "":
		return errored
	case v == nil && t.has(evidence.Pass):
		return passed
	case v == nil:
		return skipped
	case v.Blocking && t.Name == "":
		return errored
	case v.Blocking:
		return failed
	case t.excusedByRetry():
		return passed
	}
	return skipped
}

// excusedByRetry tells, of a failure that does not block, whether the test went on to pass.
func (t *judgedTest) excusedByRetry() bool {
	if t.verdict.Quarantine != "" {
		return false
	}
	if t.Name == "" { // A suite has no pass of its own.
		return !slices.ContainsFunc(t.failures(), func(res *evidence.Result) bool { return !res.Retried })
	}
	// A parent names no quarantine, though its subtest's may be what excuses it.
	return slices.ContainsFunc(t.attempts, func(res *evidence.Result) bool {
		return res.Outcome == evidence.Pass && res.Repeat != evidence.Sample
	})
}

// caseElement has its children in the order of Surefire's schema. It never has both a
// failure and a skip, since readers disagree on which of them counts.
type caseElement struct {
	Class   string           `xml:"classname,attr"`
	Name    string           `xml:"name,attr"`
	Time    string           `xml:"time,attr"`
	File    string           `xml:"file,attr,omitempty"`
	Line    int              `xml:"line,attr,omitempty"`
	Failure *outcomeElement  `xml:"failure"`
	Reruns  []attemptElement `xml:"rerunFailure"`
	Flakes  []attemptElement `xml:"flakyFailure"`
	Skipped *outcomeElement  `xml:"skipped"`
	Error   *outcomeElement  `xml:"error"`
	Output  string           `xml:"system-out,omitempty"`
}

type outcomeElement struct {
	Message string `xml:"message,attr,omitempty"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

type attemptElement struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Trace   string `xml:"stackTrace"`
}

// faultType is the type of every failure. Surefire's schema asks for one.
const faultType = "flakewarden"

// MarshalXML implements [xml.Marshaler].
func (t *judgedTest) MarshalXML(encoder *xml.Encoder, start xml.StartElement) error {
	c := caseElement{
		Class: inertName(t.class()),
		// Azure Pipelines drops a testcase with no name, and most readers know a test by its class and name alone.
		Name: inertName(withVariant(cmp.Or(t.Name, t.class()), t.Variant)),
		Time: duration(t.seconds()),
		File: inertName(t.file),
		Line: max(t.line, 0),
	}
	switch {
	case t.runFault != "":
		why := inertText(t.runFault)
		c.Error = &outcomeElement{Message: why, Type: faultType, Text: why}
	case t.verdict != nil:
		t.addVerdict(&c)
	case t.standing() == skipped:
		c.Skipped = &outcomeElement{}
	}
	return encoder.EncodeElement(c, start)
}

// addVerdict gives the verdict twice: some readers show only an element's message, and some only its text.
func (t *judgedTest) addVerdict(c *caseElement) {
	standing, failures := t.standing(), t.failures()
	account := t.account()
	if standing == passed {
		c.Flakes, c.Output = attemptElements(failures), inertText(account)
		return
	}
	outcome := &outcomeElement{Message: inertText(account), Type: faultType, Text: inertText(account)}
	if len(failures) > 0 {
		outcome.Text += "\n\n" + inertText(trace(failures[0]))
		c.Reruns = attemptElements(failures[1:])
	}
	switch standing {
	case failed:
		c.Failure = outcome
	case errored:
		c.Error = outcome
	default:
		outcome.Type = ""
		c.Skipped = outcome
	}
}

func attemptElements(failures []*evidence.Result) (elements []attemptElement) {
	for _, res := range failures {
		message := inertText(text.Line(res.Message, gistLimit))
		elements = append(elements, attemptElement{Message: message, Type: faultType, Trace: inertText(trace(res))})
	}
	return elements
}

func trace(res *evidence.Result) string { return parse.WithMessage(res.Message, res.Stack) }
