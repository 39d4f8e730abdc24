package rerun

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
)

// gotestsum stands in front of `go test`. It shows the tests, and its --jsonfile is the report.
// As a [Runner] of its own, it serves a --raw-command that is no `go test`.
type gotestsum struct {
	commandLine // Its arguments are those for go test.
	flags       longFlags
	// packages are those that it adds to the arguments.
	packages []string
}

var gotestsumValueFlags = strings.Fields(`-f --format --format-icons --jsonfile --jsonfile-timing-events --no-summary
	--hide-summary --post-run-command --max-fails --junitfile --junitfile-testsuite-name --junitfile-testcase-classname
	--junitfile-project-name --rerun-fails-max-failures --rerun-fails-report --packages`)

// gotestsumAt returns how many of the go command's arguments it takes to start gotestsum, or zero.
func gotestsumAt(args []string) int {
	if len(args) == 0 || args[0] != "run" && args[0] != "tool" {
		return 0
	}
	for i := 1; i < len(args); i++ {
		if name, _, hasValue := splitGoFlag(args[i]); name == "" {
			if path, _, _ := strings.Cut(args[i], "@"); path == "gotestsum" || path == "gotest.tools/gotestsum" {
				return i + 1
			}
			break
		} else if !hasValue && slices.Contains(goValueFlags, name) {
			i++
		}
	}
	return 0
}

func newGotestsum(line commandLine) (Runner, error) {
	isPlain := func(word string) bool { return word == "--" || !strings.HasPrefix(word, "-") }
	s := &gotestsum{commandLine: line}
	s.flags, s.args = splitLongFlags(line.args, gotestsumValueFlags, isPlain)
	if len(line.args) > 0 && slices.Contains([]string{"tool", "help", "?"}, line.args[0]) ||
		s.flags.isOn("-h", "--help", "--version", "--watch") {
		return nil, ErrUnknownRunner
	}
	if len(s.args) > 0 && s.args[0] == "--" {
		s.args = s.args[1:]
	}
	inner := line
	inner.head, inner.args = []string{"go", "test"}, s.args
	if s.isRaw() {
		if len(s.args) < 2 || programName(s.args[0]) != "go" || s.args[1] != "test" {
			return s, nil
		}
		inner.head, inner.args = s.args[:2], s.args[2:]
	} else {
		s.packages = s.addedPackages()
	}
	g, err := parseGoTest(inner)
	if err != nil {
		return nil, err
	}
	g.packages, g.front = append(g.packages, s.packages...), s
	return g, nil
}

func (s *gotestsum) isRaw() bool { return s.flags.isOn("--raw-command") }

func (s *gotestsum) addedPackages() []string {
	if given := strings.Fields(strings.Join(s.flags.values("--packages"), " ")); len(given) > 0 {
		return given
	} else if folder := s.getenv("TEST_DIRECTORY"); folder != "" {
		return []string{folder}
	} else if len(s.args) == 0 {
		return []string{"./..."}
	}
	return nil
}

// wrap turns a command that is only `go test` into one of gotestsum, with those arguments.
func (s *gotestsum) wrap(job Job, c Command, flags, packages, rest []string) Command {
	var own []string
	args := slices.Concat(flags, packages, rest)
	switch program := c.Args[0]; {
	case s.isRaw():
		args = slices.Concat(c.Args, args)
	case program != "go": // It takes the go command from PATH.
		c.Env = append(c.Env, "PATH="+filepath.Dir(program)+string(os.PathListSeparator)+s.getenv("PATH"))
	}
	if len(s.packages) > 0 {
		own, args = []string{"--packages=" + strings.Join(packages, " ")}, slices.Concat(flags, rest)
	}
	return s.around(job, c, own, args)
}

// around gives the command gotestsum's own words, ahead of those arguments.
func (s *gotestsum) around(job Job, c Command, own, args []string) Command {
	// --max-fails cuts the events short, which would put the blame on every test that was running.
	flags, report := s.flags.without("--jsonfile", "--max-fails"), job.Scratch+"/events.json"
	if len(own) > 0 {
		flags = flags.without("--packages")
	}
	if job.Stage != evidence.StageFirst {
		// Its reruns are narrower than these, and the command that follows the tests may publish them.
		flags = flags.without("--junitfile", "--jsonfile-timing-events", "--post-run-command", "--rerun-fails")
		for _, name := range []string{"GOTESTSUM_JUNITFILE", "GOTESTSUM_JSONFILE_TIMING_EVENTS"} {
			if s.getenv(name) != "" {
				c.Env = append(c.Env, name+"=")
			}
		}
	} else if file := s.ownEvents(); !strings.HasPrefix(file, "/dev/") {
		report = cmp.Or(file, report)
	}
	c.Args = slices.Concat(s.head, flags.words(), own, []string{"--jsonfile=" + report, "--"}, args)
	c.Reports, c.Show = []string{report}, nil
	return c
}

func (s *gotestsum) ownEvents() string {
	return cmp.Or(s.flags.value("--jsonfile"), s.getenv("GOTESTSUM_JSONFILE"))
}

// Command repeats a raw command whole.
func (s *gotestsum) Command(_ context.Context, job Job) (Command, error) {
	c := Command{Args: s.args, Env: slices.Clone(s.env), whole: true}
	if job.Stage != evidence.StageFirst {
		c.Env = append(c.Env, s.withoutGoCache()...)
	}
	if job.Shift != 0 { // Go reads the clock without libc.
		return c, errFixedClock
	}
	return s.around(job, c, nil, s.args), nil
}

func (s *gotestsum) Read(ctx context.Context, _ Job, out Output) Report {
	r := s.read(ctx, out, false)
	r.CanSkip = false
	if r.Redo != 0 {
		r.Redo = All
	}
	if len(out.Reports) > 0 {
		r.seeds = goSeeds(out.Reports[0], announcedSeed)
		r.shuffle = firstSeed(r.seeds)
	}
	return r
}

var (
	goRunStatus       = regexp.MustCompile(`(?m)^exit status (\d+)\s*\z`)
	gotestsumGaveUp   = regexp.MustCompile(`rerun aborted because|set by --rerun-fails-max-failures`)
	gotestsumFault    = regexp.MustCompile(`(post run command failed|failed to write junit file)[^\n\x1b]*`)
	gotestsumNotBuilt = regexp.MustCompile(`bad output from test2json: FAIL\s+(\S+)\s+\[(build|setup) failed\]`)
)

// read adds what only gotestsum's output shows to the events.
func (s *gotestsum) read(ctx context.Context, out Output, failsFast bool) Report {
	if len(out.Reports) == 0 {
		return noReport()
	}
	// The status of go run is 1 for any of its program's.
	if said := goRunStatus.FindStringSubmatch(out.Log); said != nil && out.Status == 1 && hasAny(s.head, "run") {
		out.Status, _ = strconv.Atoi(said[1]) // They are digits.
	}
	const ownError = 3
	if out.Status == ownError && gotestsumGaveUp.MatchString(out.Log) {
		out.Status = 1
	}
	r := readGoEvents(ctx, out, failsFast)
	if out.Status == ownError {
		r.Run.MarkIncomplete("gotestsum: " + cmp.Or(gotestsumFault.FindString(out.Log), "it ended with an error of its own"))
	}
	for _, unbuilt := range gotestsumNotBuilt.FindAllStringSubmatch(out.Log, -1) { // No event says so before Go 1.24.
		r.Final = append(r.Final, unbuilt[1])
		r.Run.MarkIncomplete(unbuilt[1] + " did not build")
	}
	return r
}
