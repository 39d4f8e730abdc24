package rerun

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	jestjson "github.com/flakewarden/flakewarden/adapters/jest"
	"github.com/flakewarden/flakewarden/evidence"
)

// jest drives Jest. Its --json leaves the configured reporters as they are.
type jest struct {
	commandLine
	parsed nodeArgs
	seed   string // for a random order
}

var (
	jestSwitches = strings.Fields(`all automock cache ci collectcoverage color colors coverage debug
		detectleaks detectopenhandles e errorondeprecated expand f findrelatedtests forceexit i json lastcommit
		logheapusage nostacktrace o onlychanged onlyfailures passwithnotests randomize runinband runtestsbypath
		showseed silent testlocationinresults u updatesnapshot usestderr verbose watchman`)
	jestLists = strings.Fields(`coveragepathignorepatterns coveragereporters ignoreprojects moduledirectories
		modulefileextensions modulepathignorepatterns modulepaths projects reporters roots selectprojects setupfiles
		setupfilesafterenv snapshotserializers testmatch testpathignorepatterns testpathpattern testpathpatterns
		testregex transformignorepatterns`)
	jestSelection = strings.Fields(`shard testpathpattern testpathpatterns runtestsbypath findrelatedtests o
		onlychanged lastcommit changedsince`)

	jestUnbuilt   = regexp.MustCompile(`SyntaxError|unexpected token|error TS\d|Cannot find module`)
	jestShuffle   = regexp.MustCompile(`\brandomize['"]?\s*:`)
	jestAfterEnd  = regexp.MustCompile(`Cannot log after tests are done|after the Jest environment has been torn down`)
	jestSeed      = regexp.MustCompile(`(?m)^Seed: +-?\d+$`)
	jestThreshold = regexp.MustCompile(`(?m)^Jest: .*threshold`)
)

func newJest(line commandLine) (Runner, error) {
	parsed := parseNodeArgs(line.args, jestSwitches, jestLists)
	if parsed.anyOn("h", "help", "v", "version", "init", "listtests", "showconfig", "clearcache", "watch", "watchall") {
		return nil, ErrUnknownRunner
	}
	return jest{commandLine: line, parsed: parsed, seed: newSeed()}, nil
}

// seedFlags make a random order one that can be repeated. A Jest too old to shuffle refuses them.
func (j jest) seedFlags(job Job) []string {
	_, seeded := j.parsed.value("seed")
	switch {
	case seeded, job.isRemote():
		return nil
	case job.first != nil && len(job.first.seeds) > 0:
		return []string{"--seed=" + job.first.seeds[0].value} // A preset may have asked for it.
	case j.shuffles(job.Dir):
		return []string{"--seed=" + j.seed}
	}
	return nil
}

func (j jest) shuffles(dir string) bool {
	if _, given := j.parsed.value("randomize"); given {
		return true
	}
	long, _ := j.parsed.value("config")
	short, _ := j.parsed.value("c")
	settings := []string{cmp.Or(long, short, "jest.config.*"), "package.json"}
	return jestShuffle.MatchString(long+short) || anyFileMatches(dir, settings, jestShuffle)
}

func (j jest) Command(_ context.Context, job Job) (Command, error) {
	// Jest writes no report when it bails, so that not even the first run may.
	args := j.parsed.without("json", "outputfile", "b", "bail")
	flags := append([]string{"--bail=0"}, j.seedFlags(job)...)
	report := job.Scratch + "/jest.json"
	var patterns, env []string
	var files map[string]string
	if job.Stage == evidence.StageFirst {
		own, _ := j.parsed.value("outputfile")
		report = cmp.Or(own, report)
	} else {
		args = args.without("f", "onlyfailures", "coveragedirectory")
		flags = append(flags, "--coverageDirectory="+job.Scratch+"/coverage")
	}
	if job.isWholeRetry() {
		env = []string{"JEST_JUNIT_OUTPUT_FILE=" + job.Scratch + "/junit.xml"}
	} else if job.Stage != evidence.StageFirst {
		args, flags = args.without("reporters"), append(flags, "--reporters=default")
	}
	if job.keepsFileOrder() {
		files = map[string]string{"sequencer.cjs": jestSequencer, "order.json": string(job.first.replay)}
		args, flags = args.without("testsequencer"), append(flags, "--testSequencer="+job.Scratch+"/sequencer.cjs")
	}
	if job.isRemote() {
		args = args.without("randomize", "seed")
	}
	if job.Scope != All {
		args, patterns = args.without("", "coveragethreshold").without(jestSelection...), filePatterns(job)
		flags = append(flags, "--coverageThreshold={}")
	}
	if job.Scope == Alone {
		args = args.without("t", "testnamepattern")
		flags = append(flags, "--testNamePattern="+loosePattern(job.Tests[0].Name)+"$")
	}
	c := j.command(append(patterns, args.with(append(flags, "--json", "--outputFile="+report)...)...), env...)
	c.Reports, c.Files, c.keepsCacheInTemp = []string{report}, files, true
	return c, nil
}

func (j jest) Read(ctx context.Context, job Job, out Output) Report {
	if len(out.Reports) == 0 {
		return noReport()
	}
	file, err := os.Open(out.Reports[0])
	var read jestjson.Report
	if err == nil {
		defer file.Close()
		read, err = jestjson.ReadReport(ctx, file, func(file string) string { return jestSuite(job, file) })
	}
	if err != nil {
		return Report{Run: evidence.Run{Incomplete: "Jest's report cannot be read: " + err.Error()}}
	}
	r := Report{Run: read.Run, Redo: Suites}
	if read.FailedAsWhole {
		r.Redo = All
	}
	for _, suite := range slices.Sorted(maps.Keys(read.Unloaded)) {
		if jestUnbuilt.MatchString(read.Unloaded[suite]) {
			r.Final = append(r.Final, suite)
		}
	}
	if why := jestFault(out); why != "" {
		r.Redo = All
		r.Run.MarkIncomplete(why)
	}
	if job.Stage == evidence.StageFirst && len(r.Run.Failed()) > 0 {
		if r.replay, err = jestOrder(job, out.Reports[0], read.FailedAsWhole); err != nil {
			r.Run.MarkIncomplete("the order of Jest's files cannot be read: " + err.Error())
		}
	}
	r.seeds = announcedSeeds(jestSeed.FindString(out.Log))
	r.shuffle = firstSeed(r.seeds)
	return r
}

// jestFault returns a reason for a failing status that only Jest's output shows, if there is one.
func jestFault(out Output) string {
	switch {
	case out.Status == 0:
		return ""
	case jestThreshold.MatchString(out.Log):
		return "coverage is below the required level"
	case jestAfterEnd.MatchString(out.Log):
		return "code went on running after its Jest tests had ended"
	}
	return ""
}

// jestSuite returns a file's path from the working directory, which on another host may be anywhere.
func jestSuite(job Job, file string) string {
	if job.isRemote() {
		longest := ""
		for _, suite := range job.suites() {
			if strings.HasSuffix(file, "/"+suite) && len(suite) > len(longest) {
				longest = suite
			}
		}
		return cmp.Or(longest, file)
	}
	dir, _ := filepath.EvalSymlinks(job.Dir) // Jest reports real paths.
	if relative, err := filepath.Rel(dir, file); err == nil {
		file = relative
	}
	return filepath.ToSlash(file)
}
