package rerun

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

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
	testPlaceholder = regexp.MustCompile(`\{(suite|file|name|name_regex)\}`)
	anyPlaceholder  = regexp.MustCompile(`\{(suite|file|name|name_regex|report)\}`)
	scriptFlag      = regexp.MustCompile(`^(-[a-z]*c|/c|-command)$`)
	shell           = regexp.MustCompile(`^((ba|da|z|k)?sh|cmd|pwsh|powershell|python[\d.]*)$`)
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
	return template{t}, nil
}

// Choose returns the runner for the template's command: that of [New] if it knows the
// command and the template names no report, and otherwise that of [NewTemplate].
// If reports is false, the runner can only run the command, and knows of no tests.
func Choose(t Template) (runner Runner, reports bool, err error) {
	namesReport := func(word string) bool { return strings.Contains(word, "{report}") }
	reports = len(t.Reports) > 0 || slices.ContainsFunc(t.Command, namesReport)
	if !reports {
		if len(t.Suite)+len(t.Test) > 0 {
			return nil, false, errors.New("a template needs a report: add --report, or put {report} in the command")
		}
		if known, err := New(t.Command); err == nil {
			return known, true, nil
		}
	}
	runner, err = NewTemplate(t)
	return runner, reports, err
}

type template struct{ Template }

func (t template) Command(_ context.Context, job Job) (Command, error) {
	words, tests := t.Template.Command, []evidence.Result{{}}
	placeholder := regexp.MustCompile(`\{report\}`)
	if job.Scope == Suites && len(t.Suite) > 0 {
		words, tests, placeholder = t.Suite, job.Tests, anyPlaceholder
	} else if job.Scope == Alone && len(t.Test) > 0 {
		words, tests, placeholder = t.Test, job.Tests, anyPlaceholder
	}
	report := job.Scratch + "/report.xml"
	var args []string
	for _, word := range words {
		var filled []string
		for _, test := range tests {
			values := map[string]string{
				"{report}":     report,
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
	env, args := splitSettings(args)
	return Command{Args: args, Env: env, Reports: append([]string{report}, t.Reports...), Keep: t.Reports}, nil
}

func (template) Read(ctx context.Context, _ Job, out Output) Report {
	r := readReports(ctx, out)
	r.Shared, r.Redo = true, All
	return r
}
