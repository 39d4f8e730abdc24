// Package nunit reads the XML results of NUnit 3 and later.
package nunit

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Read returns an attempt for each test case in the report. With an error, the
// run holds what was read before it and is marked incomplete.
func Read(ctx context.Context, r io.Reader) (evidence.Run, error) {
	p := parser{xml: parse.NewXML(ctx, r), source: parse.SourceOf(r)}
	err := p.xml.Read("NUnit 3", []string{"test-run"}, func([]byte) { p.readSuite("") })
	results := p.Results()
	p.source.Frameworks.Apply(results)
	parse.MarkNamesakes(results)
	p.BlameSetUps(results)
	return p.Run(results, err)
}

type parser struct {
	parse.Builder
	xml       *parse.XML
	source    *parse.Source
	failures  int
	framework string // of the assembly that is being read
}

func (p *parser) readSuite(fixture string) {
	x := p.xml
	name := parse.Name(cmp.Or(x.Attr("fullname"), x.Attr("name"), "the test run"))
	// A fixture's full name has its arguments, which its cases' classname lacks.
	if x.Attr("type") == "TestFixture" {
		fixture = name
	}
	if x.Attr("type") == "Assembly" {
		p.framework = parse.AssemblyFramework(name)
	}
	failed, label, site := strings.EqualFold(x.Attr("result"), "Failed"), x.Attr("label"), x.Attr("site")
	p.source.NoteTime(x.Attr("start-time"))
	before := p.failures
	var message string
	x.Children(func(child []byte) {
		switch string(child) {
		case "test-suite":
			p.readSuite(fixture)
		case "test-case":
			p.readCase(fixture)
		case "failure", "reason":
			message, _ = p.readFailure()
		}
	})
	switch {
	case label == "Cancelled":
		p.Lose("%s was cancelled", name)
	case failed && (p.failures == before || site == "SetUp" || site == "TearDown"):
		p.Lose("%s failed outside its tests (%s)", name, text.Line(cmp.Or(message, label, "no reason given"), 120))
		p.failures++ // It explains the suites around it.
	}
}

func (p *parser) readCase(fixture string) {
	x := p.xml
	res := &evidence.Result{Outcome: outcomeOf(x.Attr("result")), Seconds: parse.Seconds(x.Attr("duration"))}
	res.Suite = cmp.Or(fixture, parse.Name(x.Attr("classname")))
	spelling := cmp.Or(x.Attr("name"), x.Attr("fullname"))
	res.Name = parse.Name(spelling)
	if x.Attr("label") == "Cancelled" {
		p.Lose("the run was cancelled during %s", res.Test)
	}
	if res.Outcome == evidence.Skip && x.Attr("runstate") == "NotRunnable" {
		p.Lose("%s could not be started", res.Test)
	}
	var message, stack, output string
	x.Children(func(child []byte) {
		switch string(child) {
		case "failure", "reason":
			m, s := p.readFailure()
			message, stack = cmp.Or(message, m), cmp.Or(stack, s)
		case "output":
			output = x.Text()
		case "attachments":
			x.Children(func([]byte) { p.readAttachment(res) })
		}
	})
	if res.Outcome == evidence.Fail {
		parse.Explain(res, message, cmp.Or(stack, output))
		p.failures++
	}
	p.source.NoteFramework(p.Len(), p.framework)
	p.Add(res)
	p.Spelled(spelling, res.Name)
	x.Stop(p.Err())
}

func (p *parser) readFailure() (message, stack string) {
	p.xml.Children(func(child []byte) {
		switch string(child) {
		case "message":
			message = p.xml.Text()
		case "stack-trace":
			stack = p.xml.Text()
		}
	})
	return message, stack
}

func (p *parser) readAttachment(res *evidence.Result) {
	var file, description string
	p.xml.Children(func(child []byte) {
		switch string(child) {
		case "filePath":
			file = p.xml.Text()
		case "description":
			description = p.xml.Text()
		}
	})
	res.Attachments = parse.Attach(res.Attachments, description, file)
}

// outcomeOf takes a result that it does not know for a failure.
func outcomeOf(result string) evidence.Outcome {
	switch strings.ToLower(strings.TrimSpace(result)) {
	case "passed", "warning":
		return evidence.Pass
	case "skipped", "inconclusive":
		return evidence.Skip
	}
	return evidence.Fail
}
