package junit

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/text"
)

// testcase is a testcase element, or a failure directly under a suite.
type testcase struct {
	evidence.Test
	seconds     float64
	file        string
	line        int
	ofSuite     bool
	hasClass    bool
	skipped     bool
	skip        *fault     // why, for a test of the JVM
	notRun      bool       // by its status attribute
	notStarted  string     // why, if it was meant to run
	saysFailed  bool       // by its status attribute
	faults      []fault    // failure and error: all of one attempt
	flaky       []fault    // each an attempt before that one
	reruns      []fault    // each an attempt after it
	retries     parse.Size // of flaky and reruns
	samples     int        // passes before its failure, which were asked for beforehand
	output      string
	attachments []evidence.Attachment
}

// fault is a failure, an error, or one of Surefire's four elements for retries.
type fault struct {
	message, kind, trace, output string
	seconds                      float64
	attachments                  []evidence.Attachment
}

// failedCase is a testcase whose last attempt failed.
type failedCase struct {
	span
	fault           // the first
	label    string // its name in the report, where that names no test
	ofSuite  bool
	isGo     bool
	hasClass bool
}

func (p *parser) readCase(s *suite) {
	x := p.xml
	spelling := x.Attr("name")
	c := testcase{
		Test:    evidence.Test{Suite: s.name, Name: parse.Name(spelling), Variant: s.variant},
		seconds: parse.Seconds(string(x.AttrBytes("time"))),
	}
	if class := x.AttrBytes("classname"); len(class) > 0 {
		if string(class) != p.classSpelling {
			p.classSpelling = string(class)
			p.class = parse.Name(p.classSpelling)
		}
		c.Suite, c.hasClass = p.class, true
		if p.class != p.classSpelling {
			spelling = p.classSpelling + "\n" + spelling
		}
	}
	c.place(cmp.Or(parse.Name(x.Attr("file")), s.file), x.Attr("line"), s)
	status := x.AttrBytes("status")
	c.skipped = isOneOf(status, "notrun", "disabled", "ignored", "skipped") ||
		isOneOf(x.AttrBytes("result"), "skipped", "suppressed")
	c.notRun = isOneOf(status, "notrun") && x.AttrBytes("result") == nil
	c.saysFailed = isOneOf(status, "fail", "failed", "failure", "error")

	p.output.Reset()
	x.Children(func(name []byte) { p.readCaseChild(s, &c, name) })
	if x.Stopped() && len(c.faults) == 0 {
		return // The part that is missing may have held a failure.
	}
	if len(c.faults) > 0 {
		c.output = p.output.String()
	}
	name := c.Name
	p.addCase(s, &c)
	p.Spelled(spelling, name)
}

// maxFaults is how many failures of one attempt are kept.
const maxFaults = 100

var deliberateSkip = regexp.MustCompile(`(?i)^(?:skip|disabled)`)

func (p *parser) readCaseChild(s *suite, c *testcase, name []byte) {
	switch string(name) {
	case "failure", "error":
		if len(c.faults) < maxFaults {
			c.faults = append(c.faults, p.readFault(s))
		} else {
			p.faults++
		}
	case "flakyFailure", "flakyError":
		c.flaky = append(c.flaky, p.readRetry(s, c))
	case "rerunFailure", "rerunError":
		c.reruns = append(c.reruns, p.readRetry(s, c))
	case "skipped":
		c.skipped = true
		// CTest gives a test that skipped itself the property that says so, and any other the obstacle.
		if why := p.xml.Attr("message"); c.notRun && c.Name == c.Suite && !deliberateSkip.MatchString(why) {
			c.notStarted = text.Line(why, 120)
		}
		p.readSkip(s, c)
	case "properties":
		p.readCaseProperties(s, c)
	case "system-out", "system-err":
		p.xml.Content(func(piece []byte) {
			c.attachments = p.addOutput(s, &p.output, piece, c.attachments)
			c.readTimeline(piece)
		}, nil)
	default:
		p.readStray(s, name)
	}
	if err := c.retries.Err(); err != nil {
		p.xml.Stop(err)
		c.flaky, c.reruns = nil, nil
	}
}

// readRetry counts the attempt at once, since one testcase can hold any number.
func (p *parser) readRetry(s *suite, c *testcase) fault {
	f := p.readFault(s)
	c.retries.Count(&evidence.Result{Message: f.message, Stack: f.trace})
	c.retries.Hold(f.output)
	return f
}

func isOneOf(value []byte, words ...string) bool {
	value = bytes.TrimSpace(value)
	return len(value) > 0 && slices.ContainsFunc(words, func(w string) bool { return strings.EqualFold(string(value), w) })
}

func (c *testcase) place(file, line string, s *suite) {
	c.file = file
	if i := strings.LastIndexByte(file, ':'); i > 0 && line == "" { // ExUnit
		if n, err := strconv.Atoi(file[i+1:]); err == nil {
			c.file, c.line = file[:i], max(n, 0)
		}
	}
	if line == "" {
		return
	}
	if n, err := strconv.Atoi(line); err == nil && n >= 0 {
		c.line = n
		if s.isPytest() {
			c.line++ // It counts from zero.
		}
	}
}

// spelledEscape is how Surefire and pytest write the ESC of a colour code.
var spelledEscape = regexp.MustCompile(`(?:&#27;|&?#x1[Bb];?)\[[0-9;]*m`)

func (p *parser) readFault(s *suite) fault {
	x := p.xml
	p.faults++
	f := fault{message: x.Attr("message"), kind: parse.Name(x.Attr("type")), seconds: parse.Seconds(x.Attr("time"))}
	var trace, output parse.Output
	addOwn := func(piece []byte) { trace.Add(p.cutGoRetries(s, piece)) }
	x.Content(addOwn, func(name []byte) {
		if strings.HasPrefix(string(name), "system-") {
			x.Content(func(piece []byte) { f.attachments = p.addOutput(s, &output, piece, f.attachments) }, nil)
		} else {
			x.Content(trace.Add, nil)
		}
	})
	f.message = strings.TrimSpace(uncolour(parse.Clip(f.message, parse.MaxStackBytes)))
	f.trace, f.output = uncolour(trace.String()), output.String()
	return f
}

func uncolour(s string) string {
	if !strings.Contains(s, "#") {
		return s
	}
	return spelledEscape.ReplaceAllString(s, "")
}

var attachmentMark = regexp.MustCompile(`\[\[ATTACHMENT\|([^\n|]+?)(?:\|[^\n]*?)?\]\]`)

// addOutput takes a piece of a system-out or system-err, and appends the files that it names.
func (p *parser) addOutput(
	s *suite, out *parse.Output, piece []byte, files []evidence.Attachment,
) []evidence.Attachment {
	out.Add(p.cutGoRetries(s, piece))
	for _, m := range attachmentMark.FindAllSubmatch(piece, parse.MaxAttachments) {
		files = parse.Attach(files, "", string(m[1]))
	}
	return files
}

// addCase adds the testcase's attempts in the order in which they ran, which
// need not be that of its elements.
func (p *parser) addCase(s *suite, c *testcase) {
	label := c.Name
	p.readFlakyResult(c)
	p.identify(s, c)
	first := int32(p.Len())
	p.addSamples(c)
	before, after := c.flaky, c.reruns
	if len(c.faults) == 0 {
		before, after = append(before, after...), nil
	}
	for _, f := range before {
		p.Add(c.retry(f, true))
	}
	switch {
	case len(c.faults) > 0:
		res := c.attempt(evidence.Fail)
		res.Retried = len(after) > 0
		explain(res, c.faults, c.output)
		p.Add(res)
	case c.skipped:
		p.Add(c.attempt(evidence.Skip))
		p.noteSkip(s, c)
	case len(before) > 0 && s.isGradle(before[0], c.Test):
		res := c.attempt(evidence.Pass)
		res.Repeat = evidence.Narrowed // mergeReruns writes the retries of test-retry as Surefire does its own.
		p.Add(res)
	case c.Variant == "" && c.file == "" && c.line == 0 && c.attachments == nil:
		p.AddPass(c.Suite, c.Name, c.seconds)
	default:
		p.Add(c.attempt(evidence.Pass))
	}
	for i, f := range after {
		p.Add(c.retry(f, i < len(after)-1))
	}
	attempts := span{first, int32(p.Len() - 1)}
	s.cases = append(s.cases, attempts)
	if len(c.faults) > 0 {
		f := &failedCase{
			span:     attempts,
			fault:    c.faults[0],
			label:    label,
			ofSuite:  c.ofSuite,
			isGo:     c.isGo(s, label),
			hasClass: c.hasClass,
		}
		f.output = c.output
		s.failed = append(s.failed, f)
	}
}

func (c *testcase) attempt(outcome evidence.Outcome) *evidence.Result {
	return &evidence.Result{
		Test:        c.Test,
		Outcome:     outcome,
		Seconds:     c.seconds,
		File:        c.file,
		Line:        c.line,
		Attachments: c.attachments,
	}
}

func (c *testcase) retry(f fault, retried bool) *evidence.Result {
	res := c.attempt(evidence.Fail)
	res.Seconds, res.Attachments, res.Retried = f.seconds, f.attachments, retried
	explain(res, []fault{f}, f.output)
	return res
}

// explain takes the message from the first fault and the trace from all. The
// test's output stands in for a missing trace, and is kept if it shows a race.
func explain(res *evidence.Result, faults []fault, output string) {
	first := faults[0]
	stack := joinTraces(faults)
	raced := strings.Contains(output, parse.RaceMarker) || strings.Contains(output, "WARNING: ThreadSanitizer")
	if strings.TrimSpace(stack) == "" || raced {
		stack = parse.Join(stack, output)
	}
	message := first.message
	if isErrorType(first.kind) && !strings.Contains(message, first.kind) && !strings.Contains(first.trace, first.kind) {
		if message != "" || strings.TrimSpace(first.trace) == "" {
			message = strings.TrimSuffix(first.kind+": "+message, ": ")
		}
	}
	parse.Explain(res, message, stack)
	if step := failedStep.FindStringSubmatch(output); step != nil {
		parse.Explain(res, parse.Join(res.Message, "Step: "+step[1]), res.Stack)
	}
}

func joinTraces(faults []fault) string {
	traces := []string{faults[0].trace}
	for _, f := range faults[1:] {
		traces = append(traces, parse.WithMessage(f.message, f.trace))
	}
	return parse.JoinFailures(traces...)
}

// failedStep is how Cucumber lists, in a scenario's output, the step that failed. Its message does not say.
var failedStep = regexp.MustCompile(`(?m)^(\S.*?)\.{2,}failed\s*$`)

// isErrorType tells a type such as TypeError from a word such as "failure".
func isErrorType(kind string) bool {
	return kind != "Error" && (strings.HasSuffix(kind, "Error") || strings.HasSuffix(kind, "Exception"))
}
