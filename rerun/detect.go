package rerun

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flakewarden/flakewarden/adapters/report"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/rerun/internal/launch"
	"github.com/flakewarden/flakewarden/rerun/internal/process"
)

// ErrUnknownRunner is the error of [New] for a command that it does not know, or that runs no tests.
var ErrUnknownRunner = errors.New("not a test run of Go, pytest, Maven, Gradle, Cargo, Jest, Vitest or Playwright")

// New returns the runner for a command line of go test, gotestsum, pytest, Maven, Gradle, cargo test,
// cargo nextest, Jest, Vitest or Playwright. The program may be a path, and may follow
// NAME=VALUE settings and a launcher such as env, npx, node, java, python -m or uv run.
//
// A command that only lists tests, prints help or watches for changes has no runner.
func New(args []string) (Runner, error) { return newRunner(args, launch.Unhooked(os.Environ())) }

// newRunner is [New] for a command that starts in that environment.
func newRunner(args []string, environ process.Environment) (Runner, error) {
	env, args := splitSettings(args)
	at, name := findProgram(args)
	if name == "" {
		return nil, ErrUnknownRunner
	}
	next := args[at+1:]
	line := func(words int) commandLine {
		head, rest := slices.Clone(args[:at+words]), slices.Clone(args[at+words:])
		return commandLine{env: env, head: head, args: rest, environ: environ}
	}
	switch name {
	case "go":
		if i := slices.Index(next, "test"); i == 0 || i > 0 && i <= 2 && strings.HasPrefix(next[0], "-C") {
			return newGoTest(line(i + 2))
		} else if words := gotestsumAt(next); words > 0 {
			return newGotestsum(line(words + 1))
		}
	case "gotestsum":
		return newGotestsum(line(1))
	case "pytest", "py.test", "pytest-3":
		return newPytest(line(1))
	case "mvn", "mvnw":
		return newMaven(line(1))
	case "gradle", "gradlew":
		return newGradle(line(1))
	case "cargo", "cargo-nextest":
		return newCargo(next, line)
	case "jest":
		return newJest(line(1))
	case "vitest":
		return newVitest(line(1))
	case "playwright":
		if len(next) > 0 && next[0] == "test" {
			return newPlaywright(line(2))
		}
	}
	return nil, ErrUnknownRunner
}

func programName(word string) string {
	name := strings.ToLower(path.Base(strings.ReplaceAll(word, `\`, "/")))
	if ext := path.Ext(name); slices.Contains([]string{".exe", ".cmd", ".bat", ".js", ".mjs", ".cjs"}, ext) {
		return strings.TrimSuffix(name, ext)
	}
	return name
}

var setting = regexp.MustCompile(`^[A-Za-z_]\w*=`)

// splitSettings takes NAME=VALUE words, and an env that has no options, off the front.
func splitSettings(args []string) (env, rest []string) {
	for len(args) > 1 {
		if setting.MatchString(args[0]) {
			env = append(env, args[0])
		} else if programName(args[0]) != "env" || strings.HasPrefix(args[1], "-") {
			break
		}
		args = args[1:]
	}
	return env, args
}

// commandLine is the user's command: its settings, the words that name the framework, and its arguments.
type commandLine struct {
	env, head, args []string
	// environ is the environment that env adds to. Nil is that of this process.
	environ process.Environment
}

func (c commandLine) command(args []string, env ...string) Command {
	return Command{Args: slices.Concat(c.head, args), Env: slices.Concat(c.env, env)}
}

func (c commandLine) asGiven(string) recipe {
	return recipe{env: c.env, args: slices.Concat(c.head, c.args)}
}

// output runs another command with this one's settings, and returns what it prints.
func (c commandLine) output(ctx context.Context, dir string, args []string) (string, error) {
	env := c.environment()
	cmd := exec.CommandContext(ctx, env.Find(args[0], dir), args[1:]...)
	cmd.Dir, cmd.Env = dir, env.In(dir)
	printed, err := cmd.Output()
	return strings.TrimSpace(string(printed)), err
}

func (c commandLine) getenv(name string) string { return c.environment().Get(name) }

func (c commandLine) environment() process.Environment {
	if c.environ == nil {
		return append(os.Environ(), c.env...)
	}
	return slices.Concat(c.environ, c.env)
}

func newSeed() string { return strconv.Itoa(int(rand.Int32())) }

// suites returns the distinct suites of the job's tests.
func (j Job) suites() []string {
	var names []string
	for _, r := range j.Tests {
		names = append(names, r.Suite)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

const wroteNoReport = "the test command wrote no report"

func noReport() Report {
	return Report{Run: evidence.Run{Incomplete: wroteNoReport}}
}

// readReports reads files of any known format. What could not be read shows in the run as a loss.
func readReports(ctx context.Context, out Output) Report {
	if len(out.Reports) == 0 {
		return noReport()
	}
	run, err := report.ReadFiles(ctx, out.Reports...)
	if err != nil {
		run.MarkIncomplete(err.Error())
	}
	return Report{Run: run}
}
