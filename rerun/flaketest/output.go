package flaketest

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/render"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/rerun/internal/goout"
	"github.com/flakewarden/flakewarden/rerun/internal/retried"
)

// output makes all attempts read as one run whose results agree with the exit code, so that
// editors and converters need know nothing of retries. It shows each test once, as it
// runs, and holds back only the word that a test failed, until there is a verdict.
type output struct {
	*screen
	// begun is set once an attempt has come as far as its tests.
	begun    bool
	attempts int
	// shownIn has the attempt in which each test first ran.
	shownIn map[string]int
	// open lists the tests whose start is shown and whose result is not, and failed those of them that failed.
	open, failed []string
	coverage     goout.Line
}

func newOutput(w io.Writer, pkg string) *output {
	return &output{screen: newScreen(w, pkg, flagValue("test.v")), shownIn: map[string]int{}}
}

// attempt shows what is new in one process's output.
func (o *output) attempt(printed io.Reader) {
	o.attempts++
	closed := false
	for line := range goout.Lines(printed) {
		o.begun = o.begun || line.Action != ""
		if line.Action == "run" && o.shownIn[line.Test] == 0 {
			o.shownIn[line.Test] = o.attempts
		}
		switch {
		case line.Action == goout.Closing:
			closed = true
			o.say("=== NAME  ")
		case closed && strings.HasPrefix(line.Text, "coverage: "):
			o.coverage = line // go test reads the first such line, and only the last attempt's counts all.
		case max(o.shownIn[line.Test], 1) == o.attempts:
			o.show(line)
		}
	}
}

func (o *output) show(line goout.Line) {
	switch {
	case line.Action == "fail":
		o.failed = append(o.failed, line.Test)
		o.say("=== NAME  " + line.Test) // A panic's trace may follow.
		return
	case line.Action == "run":
		o.open = append(o.open, line.Test)
	case line.Ends():
		o.close(line.Test)
	}
	o.relay(line)
}

func (o *output) close(test string) {
	o.open = slices.DeleteFunc(o.open, func(name string) bool { return name == test })
}

// finish shows the results that were held back, the verdicts and the last word. The assessment is nil if there is none.
func (o *output) finish(run *evidence.Run, a *flakewarden.Assessment, passed bool) {
	results := o.results(run, a)
	for _, r := range results {
		o.conclude(r)
	}
	if len(results) > 0 {
		o.say("=== NAME  ")
	}
	if a != nil && (len(a.Verdicts) > 0 || !passed) {
		for line := range strings.Lines(render.Text(a, render.Terminal{})) {
			o.add(goout.Line{Text: line})
		}
	}
	if passed {
		o.say("PASS")
	} else {
		o.say("FAIL")
	}
	if o.coverage.Text != "" {
		o.add(o.coverage)
	}
	o.end(passed)
}

// result is what is still to be said of a test.
type result struct {
	name     string
	attempts []evidence.Result
	blocks   bool
}

// results returns those of the tests that are open or that block, subtests before their parents.
func (o *output) results(run *evidence.Run, a *flakewarden.Assessment) []result {
	blocks := map[string]bool{}
	names := slices.Clone(o.failed)
	if a == nil {
		for _, name := range slices.Concat(o.failed, o.open) {
			blocks[name] = true
		}
	} else {
		for _, v := range a.Verdicts {
			blocks[v.Name] = v.Blocking
			if v.Blocking && v.Name != "" && !slices.Contains(names, v.Name) {
				names = append(names, v.Name)
			}
		}
	}
	for _, name := range o.open {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return strings.Count(b, "/") - strings.Count(a, "/") })

	var tests []evidence.Test
	for _, name := range names {
		tests = append(tests, evidence.Test{Suite: o.pkg, Name: name})
	}
	attempts := history.Attempts(run, tests)
	var results []result
	for _, test := range tests {
		results = append(results, result{test.Name, attempts[test], blocks[test.Name]})
	}
	return results
}

// conclude shows a test's result. A failure that a quarantine excuses is neither a pass nor a failure, and so a skip.
func (o *output) conclude(r result) {
	if !slices.Contains(o.open, r.name) {
		o.say("=== RUN   " + r.name)
	}
	o.close(r.name)
	o.say("=== NAME  " + r.name)
	var last evidence.Result
	if len(r.attempts) > 0 {
		last = r.attempts[len(r.attempts)-1]
	}
	word := "SKIP"
	switch {
	case r.blocks:
		word = "FAIL"
	case last.Outcome == evidence.Pass:
		word = "PASS"
		o.showRetried(r)
	case last.Outcome == evidence.Fail:
		o.add(goout.Line{Test: r.name, Text: "    flakewarden: the test failed, and is excused\n"})
	case last.Outcome == "":
		o.add(goout.Line{Test: r.name, Text: "    flakewarden: the test was cut short, and has no result\n"})
	}
	o.say(fmt.Sprintf("--- %s: %s (%.2fs)", word, r.name, last.Seconds))
}

// showRetried keeps the failed attempts of a test that passed on record, as package retry does.
func (o *output) showRetried(r result) {
	for _, attempt := range r.attempts {
		if attempt.Outcome == evidence.Fail && !attempt.Retried && attempt.Message+attempt.Stack != "" {
			key, value := retried.Attr(attempt.Message, attempt.Stack, attempt.Seconds)
			o.say("=== ATTR  " + r.name + " " + key + " " + value)
		}
	}
}
