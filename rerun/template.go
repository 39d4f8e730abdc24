package rerun

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/adapters/report"
	"github.com/flakewarden/flakewarden/evidence"
)

// Template describes any test command that writes a report. Its commands are
// words, which no shell reads. In them {report} stands for a file to report to
// and, in Suite and Test, {suite}, {file}, {name} and {name_regex} for those of a
// failed test. A word is repeated for each value that it takes.
type Template struct {
	// Command runs all tests.
	Command []string
	// Reports are the files, folders or globs that the commands write, unless they use {report}.
	Reports []string
	// Suite runs some suites. Without it, Command is repeated.
	Suite []string
	// Test runs one test alone. Without it, Command is repeated with fresh temporary folders.
	Test []string
}

var (
	testPlaceholder   = regexp.MustCompile(`\{(suite|file|name|name_regex)\}`)
	anyPlaceholder    = regexp.MustCompile(`\{(suite|file|name|name_regex|report)\}`)
	reportPlaceholder = regexp.MustCompile(`\{report\}`)
	scriptFlag        = regexp.MustCompile(`^(-[a-z]*c|/c|-command)$`)
	shell             = regexp.MustCompile(`^((ba|da|z|k)?sh|cmd|pwsh|powershell|python[\d.]*)$`)
)

// NewTemplate returns the runner for a template. With neither Reports nor
// {report}, the runner only runs the command, and reports no tests.
func NewTemplate(t Template) (Runner, error) {
	if len(t.Command) == 0 {
		return nil, errors.New("there is no test command")
	}
	for _, words := range [][]string{t.Suite, t.Test} {
		inShell := false
		for i, word := range words {
			if testPlaceholder.MatchString(word) && (i == 0 || inShell && scriptFlag.MatchString(strings.ToLower(words[i-1]))) {
				return nil, fmt.Errorf(`%q would let a test's name run as code; `+
					`pass it as an argument, as in sh -c 'run "$1"' sh {name}`, word)
			}
			inShell = inShell || shell.MatchString(programName(word))
		}
	}
	return template{Template: t, pinned: pinShuffle(t.Command)}, nil
}

// Choose returns the runner for the template's command. If the template names a report, it is that
// of [NewTemplate], and otherwise that of [New]. Any other command, such as make or npm, is
// taken to start test runners, which a [Harness] finds; to [Run] it reports no tests.
func Choose(t Template) (Runner, error) {
	namesReport := func(word string) bool { return strings.Contains(word, "{report}") }
	if len(t.Reports) > 0 || len(t.Command) == 0 || slices.ContainsFunc(t.Command, namesReport) {
		return NewTemplate(t)
	}
	if len(t.Suite)+len(t.Test) > 0 {
		return nil, errors.New("a template needs a report: add --report, or put {report} in the command")
	}
	if known, err := New(t.Command); err == nil {
		return known, nil
	}
	return launcherCommand{template{Template: t, pinned: t.Command}}, nil
}

type template struct {
	Template
	pinned []string // the command, with a seed for Go's shuffle
}

// wordsFor returns the command for a job, and whether that is the whole one.
func (t template) wordsFor(job Job) (words []string, whole bool) {
	switch {
	case job.Scope == Suites && len(t.Suite) > 0:
		return t.Suite, false
	case job.Scope == Alone && len(t.Test) > 0:
		return t.Test, false
	}
	return t.pinned, true
}

func (t template) asGiven(dir string) recipe {
	env, args := splitSettings(slices.Clone(t.Template.Command))
	for i, word := range args {
		args[i] = strings.ReplaceAll(word, "{report}", dir+"/report.xml")
	}
	return recipe{env: env, args: args}
}

// asPytest returns pytest's own runner for a pytest that writes a JUnit report.
// It gives tests the names of that report, and it can repeat their order.
func asPytest(words []string) (pytest, bool) {
	runner, _ := New(words) // Any other command is no pytest.
	p, ok := runner.(pytest)
	return p, ok && slices.ContainsFunc(p.args, func(word string) bool { return strings.HasPrefix(word, "--junit") })
}

func (t template) Command(ctx context.Context, job Job) (Command, error) {
	words, whole := t.wordsFor(job)
	tests, placeholder := job.Tests, anyPlaceholder
	if whole {
		tests, placeholder = []evidence.Result{{}}, reportPlaceholder
	}
	own := job.Scratch + "/report.xml"
	var args []string
	for _, word := range words {
		var filled []string
		for _, test := range tests {
			values := map[string]string{
				"{report}":     own,
				"{suite}":      test.Suite,
				"{file}":       test.File,
				"{name}":       test.Name,
				"{name_regex}": regexp.QuoteMeta(test.Name),
			}
			value := placeholder.ReplaceAllStringFunc(word, func(name string) string { return values[name] })
			if strings.HasPrefix(word, "{") && strings.HasPrefix(value, "-") {
				return Command{}, fmt.Errorf("%s would be taken for an option; write the template as --option=%s", value, word)
			}
			if !slices.Contains(filled, value) && (value != "" || word == "") {
				filled = append(filled, value)
			}
		}
		args = append(args, filled...)
	}
	if p, ok := asPytest(args); ok && whole {
		job.Scope = All
		c, err := p.Command(ctx, job)
		c.whole = true
		return c, err
	}
	env, args := splitSettings(args)
	c := Command{Args: args, Env: env, Reports: append([]string{own}, t.Reports...)}
	if job.first == nil {
		c.Keep = t.Reports // Otherwise the files of the first run are known, and kept.
	}
	if job.Stage != evidence.StageFirst {
		repeatAsItRan(job, &c)
	}
	c.whole, c.mayReorder = whole, true
	return c, nil
}

// repeatAsItRan makes a rerun the same experiment, as far as that can be done without knowing the command.
func repeatAsItRan(job Job, c *Command) {
	line := commandLine{env: c.Env}
	c.Env = append(c.Env, line.withoutGoCache()...) // Not every report tells Go's cached results from fresh ones.
	if job.repeatsOrder() && len(job.first.seeds) > 0 {
		drawn := job.first.seeds[0]
		c.Args, c.Env = drawn.addTo(c.Args), append(c.Env, drawn.settings(line)...)
	}
}

// readReports lets a folder or glob hold other files too, as triage does.
func (t template) readReports(ctx context.Context, job Job, out Output) Report {
	isSearch := func(pattern string) bool {
		info, err := os.Stat(patternIn(job.Dir, pattern))
		return err == nil && info.IsDir() || err != nil && strings.ContainsAny(pattern, "*?[{")
	}
	if len(out.Reports) == 0 || !slices.ContainsFunc(t.Reports, isSearch) {
		return readReports(ctx, out)
	}
	var c report.Collector
	err := c.AddFound(ctx, strings.Join(t.Reports, ", "), out.Reports)
	if errors.Is(err, report.ErrNoReport) && len(c.Run().Reports) == 0 {
		return noReport()
	}
	return Report{Run: c.Run()} // Any other error has marked it.
}

func (t template) Read(ctx context.Context, job Job, out Output) Report {
	words, whole := t.wordsFor(job)
	if p, ok := asPytest(words); ok && whole {
		return p.Read(ctx, job, out)
	}
	r := t.readReports(ctx, job, out)
	r.Redo, r.seeds = All, append(announcedSeeds(out.Log), savedSeed(job.Dir, out.started)...)
	r.shuffle = firstSeed(r.seeds)
	return r
}
