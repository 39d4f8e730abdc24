package rerun

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
)

// vitest drives Vitest, through its JUnit report. Every rerun is of the whole command.
type vitest struct {
	commandLine
	parsed nodeArgs
}

var vitestSwitches = strings.Fields(`run globals dom u update w watch ui coverage isolate silent passwithnotests
	allowonly logheapusage fileparallelism sequence.shuffle sequence.shuffle.tests sequence.shuffle.files
	sequence.concurrent typecheck`)

// vitestRepeats is the file in which an experiment notes how each repeat of a test ended.
const vitestRepeats = "repeats"

func newVitest(line commandLine) (Runner, error) {
	args := line.args
	if len(args) > 0 && slices.Contains([]string{"bench", "list", "init", "related", "watch", "dev"}, args[0]) {
		return nil, ErrUnknownRunner
	} else if len(args) > 0 && args[0] == "run" {
		args = args[1:]
	}
	parsed := parseNodeArgs(args, vitestSwitches, nil)
	if parsed.anyOn("h", "help", "v", "version", "w", "watch", "standalone", "mergereports", "clearcache", "listtags") {
		return nil, ErrUnknownRunner
	}
	return vitest{commandLine: line, parsed: parsed}, nil
}

func (v vitest) Command(_ context.Context, job Job) (Command, error) {
	args := withNamedOutputs(v.parsed.without("bail"))
	flags := []string{"--bail=0"}
	if _, given := args.value("reporter"); !given {
		flags = append(flags, "--reporter=default")
	}
	if !slices.Contains(vitestReporters(args), "junit") {
		flags = append(flags, "--reporter=junit")
	}
	report, own := args.value("outputfile.junit")
	if !own || job.Stage != evidence.StageFirst {
		args, report = args.without("outputfile.junit"), job.Scratch+"/vitest.xml"
		flags = append(flags, "--outputFile.junit="+report)
	}
	if _, seeded := args.value("sequence.seed"); !seeded && job.repeatsOrder() && job.first.shuffle != "" {
		flags = append(flags, "--sequence.seed="+job.first.shuffle)
	}
	c := v.command(append([]string{"run"}, args.with(flags...)...))
	c.Reports, c.whole, c.mayReorder = []string{report}, true, true
	if json, given := args.value("outputfile.json"); given {
		c.Keep = []string{json}
	}
	return c, nil
}

func vitestReporters(args nodeArgs) (names []string) {
	for i := range args {
		if name, given := args[i : i+1].value("reporter"); given {
			names = append(names, name)
		}
	}
	return names
}

// withNamedOutputs gives a plain --outputFile to the user's own reporters, so that one more can have its own.
func withNamedOutputs(args nodeArgs) nodeArgs {
	file, given := args.value("outputfile")
	named := args.without("outputfile")
	for _, reporter := range vitestReporters(args) {
		if given && slices.Contains([]string{"json", "junit", "html", "blob"}, reporter) {
			named = slices.Insert(named, 0, []string{"--outputFile." + reporter + "=" + file})
		}
	}
	return named
}

func (vitest) Read(ctx context.Context, job Job, out Output) Report {
	r := readReports(ctx, out)
	r.Redo, r.seeds = All, announcedSeeds(out.Log)
	r.shuffle = firstSeed(r.seeds)
	marks, _ := os.ReadFile(job.Scratch + "/" + vitestRepeats) // Only an experiment has it.
	for _, mark := range marks {
		r.repeats = append(r.repeats, mark == 'F')
	}
	return r
}
