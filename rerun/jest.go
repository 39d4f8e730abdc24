package rerun

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	jestjson "github.com/flakewarden/flakewarden/adapters/jest"
	"github.com/flakewarden/flakewarden/evidence"
)

// jest drives Jest. Its --json leaves the configured reporters as they are.
type jest struct {
	commandLine
	parsed nodeArgs
	seed   string // the flag that fixes a random order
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
	jestThreshold = regexp.MustCompile(`(?m)^Jest: .*threshold`)
)

func newJest(line commandLine) Runner {
	j := jest{commandLine: line, parsed: parseNodeArgs(line.args, jestSwitches, jestLists)}
	_, random := j.parsed.value("randomize")
	if _, seeded := j.parsed.value("seed"); random && !seeded {
		// The order has to be known for a file to be repeated as it ran.
		j.seed = "--seed=" + strconv.Itoa(int(rand.Int32()))
	}
	return j
}

func (j jest) Command(_ context.Context, job Job) (Command, error) {
	// Jest writes no report when it bails, so that not even the first run may.
	args, flags := j.parsed.without("json", "outputfile", "b", "bail"), []string{"--bail=0"}
	report := job.Scratch + "/jest.json"
	var patterns []string
	if j.seed != "" && !job.isRemote() && !job.verifying {
		flags = append(flags, j.seed)
	}
	if job.Stage == evidence.StageFirst {
		own, _ := j.parsed.value("outputfile")
		report = cmp.Or(own, report)
	} else {
		args = args.without("f", "onlyfailures", "reporters", "coveragedirectory")
		flags = append(flags, "--coverageDirectory="+job.Scratch+"/coverage", "--reporters=default")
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
	c := j.command(append(patterns, args.with(append(flags, "--json", "--outputFile="+report)...)...))
	c.Reports = []string{report}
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
	if out.Status != 0 && jestThreshold.MatchString(out.Log) {
		r.Redo = All
		r.Run.MarkIncomplete("coverage is below the required level")
	}
	return r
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
