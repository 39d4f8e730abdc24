package rerun

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/text"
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
	jestFrame     = regexp.MustCompile(`(?m)^\s+at \S`)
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

type jestReport struct {
	NumTotalTestSuites int
	WasInterrupted     bool
	TestResults        []jestFile
}

type jestFile struct {
	Name, Status, Message string
	AssertionResults      []struct {
		FullName, Status              string
		Duration                      float64
		Invocations                   int
		FailureMessages, RetryReasons []any
		RetryMessages                 []any
		Location                      struct{ Line int }
	}
}

func (j jest) Read(_ context.Context, job Job, out Output) Report {
	if len(out.Reports) == 0 {
		return noReport()
	}
	var doc jestReport
	data, err := os.ReadFile(out.Reports[0])
	if err == nil {
		err = json.Unmarshal(data, &doc)
	}
	if err != nil {
		return Report{Run: evidence.Run{Incomplete: "Jest's report cannot be read: " + err.Error()}}
	}
	r := Report{Redo: Suites}
	for _, file := range doc.TestResults {
		file.addTo(&r, jestSuite(job, file.Name))
	}
	if doc.WasInterrupted || len(doc.TestResults) < doc.NumTotalTestSuites {
		r.Redo = All
		r.Run.MarkIncomplete("Jest stopped before it had run every file")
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

func (f jestFile) addTo(r *Report, suite string) {
	base := evidence.Result{Test: evidence.Test{Suite: suite}, File: suite}
	var results []evidence.Result
	failed := false
	for _, a := range f.AssertionResults {
		res := base
		res.Name, res.Line = parse.Name(a.FullName), a.Location.Line
		for i := range a.Invocations - 1 {
			said := any("the attempt failed; jest.retryTimes keeps why only with logErrorsBeforeRetry")
			if i < len(a.RetryMessages) {
				said = a.RetryMessages[i]
			} else if i < len(a.RetryReasons) {
				said = a.RetryReasons[i]
			}
			results = append(results, jestFailure(res, true, said))
		}
		res.Seconds, res.Outcome = a.Duration/1000, evidence.Skip
		switch a.Status {
		case "passed":
			res.Outcome = evidence.Pass
		case "failed":
			res, failed = jestFailure(res, false, a.FailureMessages...), true
		}
		results = append(results, res)
	}
	parse.MarkNamesakes(results)

	_, own, broke := strings.Cut(text.Clean(f.Message), "Test suite failed to run")
	if broke || f.Status == "failed" && !failed {
		results = append(results, jestFailure(base, false, cmp.Or(own, f.Message)))
		if len(f.AssertionResults) == 0 {
			r.Run.MarkIncomplete(suite + " failed to run")
			if jestUnbuilt.MatchString(f.Message) {
				r.Final = append(r.Final, suite)
			}
		}
	}
	r.Run.Results = append(r.Run.Results, results...)
}

func jestFailure(res evidence.Result, retried bool, said ...any) evidence.Result {
	stack := strings.TrimSpace(text.Clean(fmt.Sprintln(said...)))
	message := stack
	if at := jestFrame.FindStringIndex(stack); at != nil {
		message = stack[:at[0]]
	}
	res.Outcome, res.Retried = evidence.Fail, retried
	parse.Explain(&res, message, stack)
	return res
}
