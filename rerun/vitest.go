package rerun

import (
	"context"
	_ "embed" // for the reporter
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/adapters/junit"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

//go:embed vitest_reporter.mjs
var vitestReporter string

// vitest drives Vitest, through a reporter of its own.
type vitest struct {
	commandLine
	parsed nodeArgs // The subcommand is among the patterns.
}

var (
	vitestSwitches = strings.Fields(`run globals dom u update w watch ui open coverage coverage.enabled isolate silent
		passwithnotests allowonly logheapusage fileparallelism sequence.shuffle sequence.shuffle.tests
		sequence.shuffle.files sequence.concurrent typecheck typecheck.only typecheck.enabled hideskippedtests
		dangerouslyignoreunhandlederrors expandsnapshotdiff disableconsoleintercept printconsoletrace
		includetasklocation clearscreen color cache detectasyncleaks browser.headless browser.enabled`)
	// vitestPublishers are the reporters whose files and annotations stay as the first run made them.
	vitestPublishers = []string{"junit", "json", "html", "blob", "github-actions"}

	vitestThreshold = regexp.MustCompile(`ERROR: (Coverage for .* does not meet|Uncovered .* exceed) .*threshold`)
	vitestUnbuilt   = regexp.MustCompile(`SyntaxError|Transform failed|Failed to (parse source|load url|resolve import)|` +
		`Cannot find (module|package)|Parse failure`)
	vitestFilter = regexp.MustCompile(`^[\w@.][\w@./-]*$`)
)

// vitestRepeats is the file in which an experiment notes how each repeat of a test ended.
const vitestRepeats = "repeats"

func newVitest(line commandLine) (Runner, error) {
	parsed := parseNodeArgs(line.args, vitestSwitches, nil)
	at := slices.IndexFunc(parsed, func(arg []string) bool { return flagName(arg[0]) == "" })
	if at >= 0 && hasAny(parsed[at], "bench", "list", "init", "watch", "dev", "complete") ||
		parsed.anyOn("h", "help", "v", "version", "w", "watch", "standalone", "mergereports", "clearcache", "listtags") {
		return nil, ErrUnknownRunner
	}
	return vitest{commandLine: line, parsed: parsed}, nil
}

// vitestOrders are what the reporter is told.
type vitestOrders struct {
	Scratch string `json:"scratch"`
	Rerun   bool   `json:"rerun"`
	// StartReporters asks for those of the project's settings, but for the ones in Without.
	StartReporters bool            `json:"startReporters"`
	Without        []string        `json:"without"`
	First          json.RawMessage `json:"first"`
}

func (v vitest) Command(_ context.Context, job Job) (Command, error) {
	// Vitest takes no option twice, nor --coverage beside its parts.
	args := v.parsed.without("bail", "run", "coverage", "coverage.reportonfailure")
	flags := []string{"--run", "--bail=0", "--coverage.reportOnFailure"} // Or else a failure would hide a threshold.
	if _, given := v.parsed.value("coverage"); given {
		args = slices.Insert(args.without("coverage.enabled"), 0, []string{"--coverage.enabled=" + v.coverage()})
	}
	orders := vitestOrders{Scratch: job.Scratch, Without: []string{}}
	_, onCommandLine := args.value("reporter")
	orders.StartReporters = !onCommandLine
	if job.Stage != evidence.StageFirst {
		orders.Rerun, orders.Without = true, vitestPublishers
		args = slices.DeleteFunc(args.without("coverage.reportsdirectory"), isVitestPublisher)
		flags = append(flags, "--coverage.reportsDirectory="+job.Scratch+"/coverage")
		if _, left := args.value("reporter"); onCommandLine && !left {
			flags = append(flags, "--reporter=default")
		}
	}
	if job.repeatsOrder() {
		orders.First = job.first.replay
		if _, seeded := args.value("sequence.seed"); !seeded && job.first.shuffle != "" {
			flags = append(flags, "--sequence.seed="+job.first.shuffle) // It is printed before the reporter sets it.
		}
	}
	args, selection := v.narrow(job, args)
	flags = slices.Concat(flags, []string{"--reporter=" + job.Scratch + "/flakewarden.mjs"}, selection)

	data, err := json.Marshal(orders)
	c := v.command(args.with(flags...))
	c.Files = map[string]string{"flakewarden.mjs": "const JOB = " + string(data) + ";\n" + vitestReporter}
	c.Reports, c.whole = []string{job.Scratch + "/vitest.json"}, selection == nil
	return c, err
}

func (v vitest) coverage() string {
	if v.parsed.anyOn("coverage") {
		return "true"
	}
	return "false"
}

func isVitestPublisher(arg []string) bool {
	name, _ := nodeArgs{arg}.value("reporter")
	return slices.Contains(vitestPublishers, name)
}

// narrow returns the words that pick the job's tests, and the arguments that go with them. There
// are none for the whole command, or for a file whose name would not be plain text to cmd.exe.
func (vitest) narrow(job Job, args nodeArgs) (_ nodeArgs, selection []string) {
	files := job.suites()
	if job.Scope == All || slices.ContainsFunc(files, func(file string) bool { return !vitestFilter.MatchString(file) }) {
		return args, nil
	}
	args, selection = args.without("", "shard", "changed", "coverage.enabled"), []string{"--coverage.enabled=false"}
	if job.Scope == Alone {
		name := strings.ReplaceAll(job.Tests[0].Name, " > ", " ")
		args = args.without("t", "testnamepattern")
		selection = append(selection, "--testNamePattern="+loosePattern(name)+"$")
	}
	return args, append(selection, files...)
}

// vitestReport is what the reporter writes.
type vitestReport struct {
	// JUnit has each test's last attempt, and Retried the failed ones that came before a pass.
	JUnit, Retried string
	Errors         []string
	Shuffle        string
	Replay         json.RawMessage
}

func (vitest) Read(ctx context.Context, job Job, out Output) Report {
	if len(out.Reports) == 0 {
		return noReport()
	}
	var written vitestReport
	data, err := os.ReadFile(out.Reports[0])
	if err == nil {
		err = json.Unmarshal(data, &written)
	}
	r := Report{Redo: All, replay: written.Replay, shuffle: written.Shuffle}
	if err == nil {
		r.Run, err = written.run(ctx)
	}
	if err != nil {
		r.Run.MarkIncomplete("Vitest's report cannot be read: " + err.Error())
	}
	for _, res := range r.Run.Results {
		if failed(res) && res.Name == "" && vitestUnbuilt.MatchString(res.Message+res.Stack) {
			r.Final = append(r.Final, res.Suite)
		}
	}
	if len(written.Errors) > 0 {
		r.Run.MarkIncomplete("Vitest caught an error outside any test (" + text.Line(written.Errors[0], 120) + ")")
	}
	if out.Status != 0 && vitestThreshold.MatchString(out.Log) {
		r.Run.MarkIncomplete("coverage is below the required level")
	}
	marks, _ := os.ReadFile(job.Scratch + "/" + vitestRepeats) // Only an experiment has it.
	for _, mark := range marks {
		r.repeats = append(r.repeats, mark == 'F')
	}
	return r
}

// run returns all attempts, with those that were retried ahead of their test's pass.
func (v vitestReport) run(ctx context.Context) (evidence.Run, error) {
	run, err := junit.Read(ctx, strings.NewReader(v.JUnit))
	if err != nil || v.Retried == "" {
		return run, err
	}
	retried, err := junit.Read(ctx, strings.NewReader(v.Retried))
	before := map[evidence.Test][]evidence.Result{}
	for _, r := range retried.Results {
		r.Retried = true
		before[r.Test] = append(before[r.Test], r)
	}
	var all []evidence.Result
	for _, r := range run.Results {
		if passed(r) {
			for _, attempt := range before[r.Test] {
				attempt.Namesake = r.Namesake
				all = append(all, attempt)
			}
			delete(before, r.Test)
		}
		all = append(all, r)
	}
	for _, r := range retried.Results { // The reader has given these to their suite.
		if before[r.Test] != nil {
			all = append(all, r)
		}
	}
	run.Results = all
	return run, err
}
