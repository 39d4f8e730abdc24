package rerun

import (
	"context"
	_ "embed" // for the reporter
	"strconv"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
)

//go:embed playwright_reporter.cjs
var playwrightReporter string

// playwright drives Playwright Test. Its --reporter would replace the user's
// reporters, and a second JSON reporter would take the file of theirs, so it brings its own.
type playwright struct{ commandLine }

var playwrightSwitches = strings.Fields(`x failonflakytests forbidonly fullyparallel headed ignoresnapshots
		lastfailed list passwithnotests quiet ui`)

func newPlaywright(line commandLine) (Runner, error) {
	if parseNodeArgs(line.args, playwrightSwitches, nil).anyOn("h", "help", "list", "ui", "uihost", "uiport") {
		return nil, ErrUnknownRunner
	}
	return playwright{line}, nil
}

func (p playwright) Command(_ context.Context, job Job) (Command, error) {
	args := parseNodeArgs(p.args, playwrightSwitches, []string{"project"})
	var patterns, flags []string
	env := []string{"PW_TEST_REPORTER=" + job.Scratch + "/reporter.cjs"}
	if job.Stage != evidence.StageFirst {
		args = args.without("x", "maxfailures", "output", "lastfailed")
		flags = []string{"--max-failures=0", "--output=" + job.Scratch + "/output"}
	}
	if job.isWholeRetry() {
		env = append(env, playwrightReportsIn(job.Scratch)...)
	} else if job.Stage != evidence.StageFirst {
		args, flags = args.without("reporter", "addreporter"), append(flags, "--reporter=line")
	}
	if job.Scope != All {
		args, patterns = args.without("", "shard", "onlychanged"), filePatterns(job)
	}
	if job.Scope == Alone && job.Tests[0].Line > 0 {
		patterns[0] += ":" + strconv.Itoa(job.Tests[0].Line)
	}
	c := p.command(append(patterns, args.with(flags...)...), env...)
	c.Files = map[string]string{"reporter.cjs": playwrightReporter}
	c.Reports = []string{job.Scratch + "/playwright.json"}
	return c, nil
}

// playwrightReportsIn returns the settings that keep Playwright's own reporters off the first run's files.
func playwrightReportsIn(folder string) []string {
	return []string{
		"PLAYWRIGHT_JSON_OUTPUT_FILE=" + folder + "/report.json",
		"PLAYWRIGHT_JUNIT_OUTPUT_FILE=" + folder + "/report.xml",
		"PLAYWRIGHT_BLOB_OUTPUT_FILE=" + folder + "/report.zip",
		"PLAYWRIGHT_HTML_OUTPUT_DIR=" + folder + "/html",
		"PLAYWRIGHT_HTML_REPORT=" + folder + "/html",
		"PLAYWRIGHT_HTML_OPEN=never",
	}
}

func (playwright) Read(ctx context.Context, _ Job, out Output) Report {
	r := readReports(ctx, out)
	// An error outside any test, such as a file that does not compile, stands. Tests
	// that a failure kept from running may be in other files and projects.
	if !strings.Contains(r.Run.Incomplete, "outside any test") {
		r.Redo = All
	}
	return r
}
