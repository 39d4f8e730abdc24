// Package flaketest gives plain `go test` true retries, verdicts and quarantines, with no change to any test:
//
//	func TestMain(m *testing.M) { os.Exit(flaketest.Main(m)) }
//
// It shares the settings, the store and the signatures of the flakewarden command. Each attempt
// is a fresh process of the test binary that runs all the tests that were asked for, so a panic
// can be retried, and a test that its neighbour always breaks stays red.
//
// Unlike the rest of the library it prints, since it stands between the tests and go test.
package flaketest

import (
	"flag"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/rerun/internal/goout"
)

// Main takes the place of m.Run, and returns the exit code of the verdict: 0 if nothing blocks.
//
// What TestMain does around this call is done in the process that judges, and again in that of each
// attempt. Give set-up that is slow, or that cannot be there twice, to [WithSetup].
//
// Main only runs the tests where a retry would be in the way: under `flakewarden run` or a debugger,
// with -count above 1, -bench, -fuzz or -list, in a binary that go test did not start, and if
// $FLAKEWARDEN_FLAKETEST is "off".
func Main(m *testing.M, options ...Option) int {
	var c config
	for _, option := range options {
		option(&c)
	}
	runTests := m.Run
	if c.setup != nil {
		runTests = func() int { return c.setup(m.Run) }
	}
	if !flag.Parsed() {
		flag.Parse()
	}
	build, known := debug.ReadBuildInfo()
	if !known || stepsAside(build) {
		return runTests()
	}
	s := newSupervisor(c, strings.TrimSuffix(build.Path, ".test"))
	code, err := s.run()
	if err != nil {
		s.output.note("running the tests without retries, verdicts or quarantines: " + err.Error())
		return runTests()
	}
	return code
}

func stepsAside(build *debug.BuildInfo) bool {
	variable, off, _ := strings.Cut(goout.FlaketestOff, "=")
	forDebugger := func(s debug.BuildSetting) bool {
		return s.Key == "-gcflags" && slices.Contains(strings.Fields(strings.ReplaceAll(s.Value, "=", " ")), "-N")
	}
	switch {
	case strings.EqualFold(os.Getenv(variable), off), slices.ContainsFunc(build.Settings, forDebugger):
		return true
	case flagValue("test.paniconexit0") != "true": // go test sets it. A test that starts its own binary does not.
		return true
	case flagValue("test.count") != "1": // Whoever repeats a test wants to see it fail.
		return true
	}
	return flagValue("test.bench")+flagValue("test.fuzz")+flagValue("test.list") != ""
}

// flagValue returns "" for a flag that the binary lacks.
func flagValue(name string) string {
	if f := flag.Lookup(name); f != nil {
		return f.Value.String()
	}
	return ""
}

// An Option changes how [Main] runs the tests.
type Option func(*config)

type config struct {
	setup   func(run func() int) int
	retries int
	variant string
	engine  []flakewarden.Option
}

// WithSetup has each attempt call setup, and the process that judges not. Setup
// prepares what the tests need, calls run, cleans up, and returns the exit code.
func WithSetup(setup func(run func() int) int) Option { return func(c *config) { c.setup = setup } }

// WithRetries sets how often a failure is retried. The default is 2, and a known flake may get up to 10.
func WithRetries(n int) Option { return func(c *config) { c.retries = n } }

// WithVariant names the matrix cell, as the command's --variant does.
func WithVariant(variant string) Option { return func(c *config) { c.variant = variant } }

// WithEngine replaces parts of the engine, such as its classifier.
func WithEngine(options ...flakewarden.Option) Option {
	return func(c *config) { c.engine = append(c.engine, options...) }
}
