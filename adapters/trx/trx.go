// Package trx reads the TRX reports of `dotnet test` and Visual Studio.
package trx

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Read returns an attempt for each result in the report, or for each row of a
// data-driven one. Where a class ran under several target frameworks, each is a variant.
// With an error, the run holds what was read before it and is marked incomplete.
func Read(ctx context.Context, r io.Reader) (evidence.Run, error) {
	p := parser{xml: parse.NewXML(ctx, r), source: parse.SourceOf(r), definitions: map[string]definition{}}
	err := p.xml.Read("TRX", []string{"TestRun"}, func([]byte) { p.xml.Children(p.readElement) })
	if p.runFailure != "" && p.failures == 0 {
		p.Lose("the test run failed, and no test did (%s)", p.runFailure)
	}
	results := p.Results()
	for i := range results {
		// Definitions mostly follow the results.
		res := &results[i]
		// A test has one id under every framework, so only its execution tells them apart.
		def := cmp.Or(p.definitions[p.ids[i].execution], p.definitions[p.ids[i].test])
		res.Suite = def.class
		p.source.NoteFramework(i, def.framework)
		res.Name = cmp.Or(strings.TrimPrefix(res.Name, res.Suite+"."), res.Name)
		for j, a := range res.Attachments {
			if !isAbsolute(a.Path) {
				res.Attachments[j].Path = path.Join(p.deployment, "In", a.Path)
			}
		}
	}
	p.source.Frameworks.Apply(results)
	parse.MarkNamesakes(results)
	p.BlameSetUps(results)
	return p.Run(results, err)
}

type parser struct {
	parse.Builder
	xml         *parse.XML
	source      *parse.Source
	ids         []ids                 // of each attempt
	definitions map[string]definition // by either id
	deployment  string                // the folder of attachments, beside the report
	failures    int
	runFailure  string // why the summary says that the run failed
}

// ids are the GUIDs by which a result refers to its definition.
type ids struct{ test, execution string }

type definition struct{ class, framework string }

func (p *parser) readElement(name []byte) {
	switch x := p.xml; string(name) {
	case "UnitTestResult":
		p.readResult(ids{})
	case "UnitTest":
		p.readDefinition()
	case "Times":
		p.source.NoteTime(x.Attr("start"))
	case "Deployment":
		p.deployment = slashed(x.Attr("runDeploymentRoot"))
	case "ResultSummary":
		p.readSummary()
	case "FailedTests", "SuccessfulTests":
		x.Stop(fmt.Errorf("%w: it is CppUnit's <TestRun>, and not TRX; have the tests write JUnit XML", parse.ErrFormat))
	default:
		x.Children(p.readElement)
	}
}

func (p *parser) readDefinition() {
	x := p.xml
	id, assembly := ids{test: strings.ToLower(x.Attr("id"))}, x.Attr("storage")
	var def definition
	x.Children(func(name []byte) {
		switch string(name) {
		case "Execution":
			id.execution = strings.ToLower(x.Attr("id"))
		case "TestMethod":
			class, _, _ := strings.Cut(x.Attr("className"), ", ") // The assembly and its version follow.
			def = definition{parse.Name(class), parse.AssemblyFramework(cmp.Or(x.Attr("codeBase"), assembly))}
		}
	})
	p.definitions[id.test] = def
	if id.execution != "" {
		p.definitions[id.execution] = def
	}
}

func (p *parser) readResult(parent ids) {
	x := p.xml
	id := cmp.Or(parent, ids{strings.ToLower(x.Attr("testId")), strings.ToLower(x.Attr("executionId"))})
	word := strings.ToLower(strings.TrimSpace(x.Attr("outcome")))
	res := &evidence.Result{Outcome: outcomeOf(word), Seconds: seconds(x.Attr("duration"))}
	if p.Len() == 0 {
		p.source.NoteTime(x.Attr("startTime"))
	}
	spelling := x.Attr("testName")
	res.Name = parse.Name(spelling)
	folder := slashed(cmp.Or(x.Attr("relativeResultsDirectory"), x.Attr("executionId")))
	attempts, failures := p.Len(), p.failures
	var message, stack, output string
	var read func(name []byte)
	read = func(name []byte) {
		switch string(name) {
		case "UnitTestResult":
			p.readResult(id)
		case "Message":
			message = cmp.Or(message, x.Text())
		case "StackTrace":
			stack = x.Text()
		case "StdOut", "StdErr":
			output = parse.Clip(parse.Join(output, x.Text()), parse.MaxStackBytes)
		case "ResultFile":
			file := slashed(x.Attr("path"))
			if file != "" && !isAbsolute(file) {
				file = path.Join(folder, file)
			}
			res.Attachments = parse.Attach(res.Attachments, "", file)
		case "TextMessages":
		default:
			x.Children(read)
		}
	}
	x.Children(read)
	if p.Len() > attempts { // It only sums up its rows.
		if res.Outcome == evidence.Fail && p.failures == failures {
			p.Lose("%s failed, and none of its rows did", res.Name)
		}
		return
	}
	if res.Outcome == evidence.Fail {
		parse.Explain(res, message, cmp.Or(stack, output))
		p.failures++
	}
	if word == "" || stopped(word) && word != "timeout" {
		p.Lose("the run was aborted during %s", res.Name)
	}
	if word == "notrunnable" {
		p.Lose("%s could not be started", res.Name)
	}
	p.Add(res)
	p.Spelled(spelling, res.Name)
	p.ids = append(p.ids, id)
	x.Stop(p.Err())
}

// readSummary looks for signs that the run as a whole broke.
func (p *parser) readSummary() {
	x := p.xml
	outcome := strings.ToLower(x.Attr("outcome"))
	var firstError string
	var read func(name []byte)
	read = func(name []byte) {
		if string(name) == "Counters" && parse.Total(x.Attr("failed"))+parse.Total(x.Attr("error")) > 0 {
			p.runFailure = "its counters say so"
		}
		if string(name) != "RunInfo" {
			x.Children(read)
			return
		}
		isError := outcomeOf(strings.ToLower(x.Attr("outcome"))) == evidence.Fail
		x.Children(func([]byte) {
			// xUnit logs each failed test as an error of the run, so only some count.
			said := x.Text()
			if isError {
				firstError = cmp.Or(firstError, said)
			}
			lower := strings.ToLower(said)
			aborted := strings.Contains(lower, "abort") || strings.Contains(lower, "crashed") ||
				strings.Contains(lower, "catastrophic")
			if isError && !strings.Contains(said, "[FAIL]") && aborted {
				p.Lose("the test run was aborted (%s)", text.Line(said, 160))
			}
		})
	}
	x.Children(read)
	if stopped(outcome) {
		p.Lose("the test run did not finish: its outcome is %q", outcome)
	}
	if outcome == "failed" || outcome == "error" {
		p.runFailure = text.Line(cmp.Or(firstError, "no reason given"), 160)
	}
}

func stopped(outcome string) bool {
	return outcome == "aborted" || outcome == "timeout" || outcome == "disconnected" ||
		outcome == "inprogress" || outcome == "passedbutrunaborted"
}

// outcomeOf takes an outcome that it does not know, or none, for a failure.
func outcomeOf(word string) evidence.Outcome {
	switch word {
	case "passed", "passedbutrunaborted", "warning", "completed":
		return evidence.Pass
	case "notexecuted", "inconclusive", "notrunnable", "pending":
		return evidence.Skip
	}
	return evidence.Fail
}

// seconds reads a duration such as 00:01:02.5.
func seconds(duration string) (total float64) {
	for _, part := range strings.SplitN(duration, ":", 3) {
		total = total*60 + parse.Seconds(part)
	}
	return total
}

func slashed(file string) string { return strings.ReplaceAll(parse.Name(file), `\`, "/") }

func isAbsolute(file string) bool { return path.IsAbs(file) || strings.Index(file, ":/") == 1 }
