// Package playwright reads the report of Playwright's JSON reporter.
package playwright

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Read returns every attempt in the report. A test's suite is its file, its name
// is its titles joined by " › ", and its variant is its project. With an error,
// the run holds what was read before it and is marked incomplete.
func Read(ctx context.Context, r io.Reader) (evidence.Run, error) {
	run, _, err := ReadShard(ctx, r)
	return run, err
}

// Shard is the part of the tests that a report is for, counted from one. It is zero for all of them.
type Shard struct{ Current, Total int }

// ReadShard is [Read] that also says which shard the report is.
func ReadShard(ctx context.Context, r io.Reader) (evidence.Run, Shard, error) {
	var p parser
	var hasSuites bool
	var topErrors []testError
	var stats any // Other tools have these too, in any shape.
	doc := parse.NewJSON(ctx, r)
	err := doc.Read(func(key string) {
		switch key {
		case "config":
			doc.Decode(&p.config)
		case "errors":
			doc.Decode(&topErrors)
		case "stats":
			doc.Decode(&stats)
		case "suites":
			hasSuites = doc.Array(func() {
				var file suite
				if doc.Decode(&file) {
					doc.Stop(p.addSuite(&file, parse.Name(cmp.Or(file.File, file.Title)), nil))
				}
			})
		}
	})
	totals, _ := stats.(map[string]any)
	parse.SourceOf(r).NoteTime(totals["startTime"])
	if err == nil && !hasSuites {
		err = fmt.Errorf(`%w: it has no "suites", as Playwright's JSON report has`, parse.ErrFormat)
		topErrors = nil
	}
	p.noteLosses(topErrors)
	results := p.Results()
	if !slices.ContainsFunc(p.config.Projects, func(p project) bool { return p.RepeatEach > 1 }) {
		parse.MarkNamesakes(results)
	}
	parse.MarkSamples(results)
	p.BlameSetUps(results)
	p.placeFiles(results)
	run, err := p.Run(results, err)
	return run, p.config.Shard, err
}

type (
	suite struct {
		Title, File string
		Specs       []spec
		Suites      []suite
		Tests       []struct{} // Other tools' suites have these.
	}
	spec struct {
		Title, File string
		Line        int
		Tests       []test
	}
	test struct {
		ProjectName, ExpectedStatus string
		Results                     []result
	}
	result struct {
		Status      string
		Duration    float64
		Error       *testError
		Errors      []testError
		Attachments []struct{ Name, ContentType, Path, Body string }
	}
	project   struct{ RepeatEach int }
	testError struct{ Message, Stack, Value string }
)

type parser struct {
	parse.Builder
	config struct {
		RootDir, ConfigFile string
		MaxFailures         int
		Shard               Shard
		Projects            []project
	}
	failedAttempts, failedTests int
	interrupted, lost, neverRan int
}

func (p *parser) addSuite(s *suite, file string, titles []string) error {
	if len(titles) > parse.MaxDepth {
		return parse.ErrDepth
	}
	if len(s.Tests) > 0 && len(s.Specs) == 0 {
		return fmt.Errorf(`%w: its suites have no "specs", as those of Playwright's JSON report have`, parse.ErrFormat)
	}
	for _, sp := range s.Specs {
		base := evidence.Result{File: cmp.Or(parse.Name(sp.File), file), Line: max(sp.Line, 0)}
		base.Suite = strings.ReplaceAll(file, `\`, "/")
		base.Name = parse.Name(strings.Join(append(slices.Clip(titles), sp.Title), " › "))
		for _, t := range sp.Tests {
			base.Variant = parse.Name(t.ProjectName)
			if p.addTest(base, t); p.Err() != nil {
				return p.Err()
			}
		}
	}
	for i := range s.Suites {
		if err := p.addSuite(&s.Suites[i], file, append(slices.Clip(titles), parse.Name(s.Suites[i].Title))); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) addTest(base evidence.Result, t test) {
	expected := cmp.Or(t.ExpectedStatus, "passed")
	if len(t.Results) == 0 {
		t.Results = []result{{Status: "skipped"}}
	}
	ran := false
	for i, r := range t.Results {
		res := base
		res.Seconds, res.Attachments = max(r.Duration, 0)/1000, r.attachments()
		last := i == len(t.Results)-1
		switch r.Status {
		case "skipped":
			res.Outcome = evidence.Skip
		case expected:
			res.Outcome = evidence.Pass
		default:
			res.Outcome, res.Retried = evidence.Fail, !last
			r.explain(&res, expected)
			p.failedAttempts++
			if last {
				p.failedTests++
			}
		}
		if r.Status == "interrupted" {
			p.interrupted++
			if parse.DisownInterrupted(&res) {
				p.lost++
			}
		}
		ran = ran || r.Status != "skipped"
		p.Add(&res)
	}
	// A test that skips itself is expected to. This one was denied its turn.
	if !ran && expected != "skipped" {
		p.neverRan++
	}
}

func (r result) explain(res *evidence.Result, expected string) {
	errs := r.Errors
	if r.Error != nil {
		// errors repeats it first, with a snippet of source; the others say, for one, what a time-out cut short.
		errs = append([]testError{*r.Error}, errs[min(1, len(errs)):]...)
	}
	if len(errs) == 0 {
		parse.Explain(res, fmt.Sprintf("the test's status was %q, and %q was expected", r.Status, expected), "")
		return
	}
	explain(res, errs)
}

// snippet is the excerpt of source, and the frames, that follow a formatted message.
var snippet = regexp.MustCompile(`(?m)^(?:[ >]+\d+ \||\s+at \S)`)

func explain(res *evidence.Result, errs []testError) {
	var messages, stacks []string
	for _, e := range errs {
		message := text.Clean(cmp.Or(e.Message, e.Value))
		stack := text.Clean(e.Stack)
		if at := snippet.FindStringIndex(message); at != nil {
			message, stack = message[:at[0]], cmp.Or(stack, message)
		}
		message = strings.TrimSpace(message)
		if len(stacks) > 0 {
			stack = parse.WithMessage(message, stack)
		}
		messages, stacks = append(messages, message), append(stacks, stack)
	}
	parse.Explain(res, parse.Join(messages...), parse.JoinFailures(stacks...))
}

func (r result) attachments() []evidence.Attachment {
	var files []evidence.Attachment
	for _, a := range r.Attachments {
		file := evidence.Attachment{Name: parse.Name(a.Name), ContentType: a.ContentType, Path: a.Path}
		if body, err := base64.StdEncoding.DecodeString(a.Body); err == nil && len(body) > 0 {
			file.Body = body
		}
		if file.Path != "" || file.Body != nil {
			files = append(files, file)
		}
	}
	return files
}

func (p *parser) noteLosses(topErrors []testError) {
	if len(topErrors) > 0 {
		res := &evidence.Result{Outcome: evidence.Fail}
		explain(res, topErrors)
		p.Lose("Playwright reported an error outside any test (%s)", text.Line(res.Message, 160))
		if p.failedAttempts == 0 {
			p.Add(res)
		}
	}
	if limit := p.config.MaxFailures; limit > 0 && p.failedTests >= limit {
		p.Lose("Playwright stopped at its limit of %s", text.Count(limit, "failure"))
	}
	if p.interrupted > 0 {
		p.Lose("Playwright was interrupted with %s running%s", text.Count(p.interrupted, "test"), parse.Losing(p.lost))
	}
	if p.neverRan > 0 {
		p.Lose("%s did not run", text.Count(p.neverRan, "Playwright test"))
	}
}

// placeFiles makes files, which the report gives from the folder of the tests,
// start at the folder of the configuration, as the project's paths do.
func (p *parser) placeFiles(results []evidence.Result) {
	slashed := strings.NewReplacer(`\`, "/").Replace
	folder, below := strings.CutPrefix(slashed(p.config.RootDir), path.Dir(slashed(p.config.ConfigFile))+"/")
	if !below {
		folder = ""
	}
	for i := range results {
		if res := &results[i]; res.File != "" {
			res.File = path.Join(parse.Name(folder), slashed(res.File))
		}
	}
}
