package gotest_test

import (
	"bytes"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/gotest"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

const preamble = `package p

import ("fmt"; "os"; "testing"; "time")

var _, _, _ = fmt.Sprint, os.Exit, time.Sleep

// TestFlake stands for a failure that is quarantined, or else for one that the test retried itself.
func TestFlake(t *testing.T) {
	if os.Getenv("FLAKE") == "quarantined" {
		t.Fatal("no reply")
	}
	t.Attr("flakewarden.retried", "no reply")
}

func kill() { p, _ := os.FindProcess(os.Getpid()); p.Kill(); time.Sleep(time.Hour) }
`

// waysToFail each make go test fail, by their source or their flags. Each has a package of its own.
var waysToFail = map[string]struct{ source, flags string }{
	"build":           {source: `func TestA(t *testing.T) { missing() }`},
	"vet":             {source: `func TestA(t *testing.T) { t.Logf("%d", "a") }`, flags: "-vet=printf"},
	"setup":           {source: `func TestA(t *testing.B) {}`},
	"missing":         {flags: "./nowhere"},
	"pattern":         {flags: "./nowhere/..."},
	"go-flag":         {flags: "-count=many"},
	"test-flag":       {flags: "-no-such-flag"},
	"regexp":          {flags: "-run=("},
	"coverage":        {flags: "-coverprofile=nowhere/c.out"},
	"main-first":      {source: `func TestMain(m *testing.M) { os.Exit(1) }`},
	"main-status":     {source: `func TestMain(m *testing.M) { m.Run(); os.Exit(3) }`, flags: "-bench=none"}, // It shows the status.
	"main-complains":  {source: `func TestMain(m *testing.M) { m.Run(); fmt.Println("cannot clean up"); os.Exit(1) }`},
	"main-panics":     {source: `func TestMain(m *testing.M) { m.Run(); panic("leak") }`},
	"main-killed":     {source: `func TestMain(m *testing.M) { m.Run(); kill() }`},
	"exit-zero":       {source: `func TestA(t *testing.T) { os.Exit(0) }`},
	"exit-one":        {source: `func TestA(t *testing.T) { os.Exit(1) }`},
	"init":            {source: `func init() { panic("no config") }`},
	"goroutine":       {source: `func TestA(t *testing.T) { go panic("closed"); time.Sleep(time.Hour) }`},
	"timeout":         {source: `func TestA(t *testing.T) { time.Sleep(time.Hour) }`, flags: "-timeout=100ms"},
	"killed":          {source: `func TestA(t *testing.T) { kill() }`},
	"example":         {source: "func Example() {\nfmt.Println(1)\n// Output: 2\n}"},
	"fuzz-seed":       {source: `func FuzzA(f *testing.F) { f.Add(1); f.Fuzz(func(t *testing.T, _ int) { t.Fail() }) }`},
	"benchmark":       {source: `func BenchmarkA(b *testing.B) { b.Fatal("slow") }`, flags: "-bench=. -run=None"},
	"benchmark-exits": {source: `func BenchmarkA(b *testing.B) { os.Exit(1) }`, flags: "-bench=. -run=None"},
	"count":           {source: "var n int\nfunc TestA(t *testing.T) { if n++; n == 1 { t.Fail() } }", flags: "-count=2"},
	"race": {
		source: "var n int\nfunc TestMain(m *testing.M) { m.Run(); done := make(chan int); go func() { n++; done <- 1 }(); n++; <-done }",
		flags:  "-race",
	},
}

func goTest(t *testing.T, dir, flake string, args ...string) (events []byte, failed bool) {
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "go"), append([]string{"test", "-json", "-vet=off"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(cmd.Environ(), "GOFLAGS=-buildvcs=false", "FLAKE="+flake)
	events, err := cmd.Output()
	return events, err != nil
}

// isGreen judges the events with no exit status, as if a quarantine excused TestFlake.
func isGreen(t *testing.T, events []byte) bool {
	run, _ := gotest.Read(t.Context(), bytes.NewReader(events)) // An error leaves the run incomplete.
	for i, r := range run.Results {
		if r.Name == "TestFlake" && r.Message == "a_test.go:10: no reply" {
			run.Results[i].Outcome = evidence.Pass
		}
	}
	engine, err := flakewarden.New()
	require.NoError(t, err)
	a, err := engine.Judge(t.Context(), run)
	require.NoError(t, err)
	return a.Status == flakewarden.Green
}

func module(t *testing.T) string {
	testenv.SkipIfShort(t)
	dir, files := t.TempDir(), map[string]string{"go.mod": "module m\n\ngo 1.26\n", "sound/a_test.go": preamble}
	for name, way := range waysToFail {
		files[name+"/a_test.go"] = preamble + way.source + "\n"
	}
	testenv.WriteFiles(t, dir, files)
	return dir
}

func TestNoWayToFailIsGreenThroughAPipe(t *testing.T) {
	dir := module(t)
	for _, flake := range []string{"retried", "quarantined"} {
		events, _ := goTest(t, dir, flake, "./sound")
		require.True(t, isGreen(t, events), "the flake alone, %s", flake)
		for name, way := range waysToFail {
			t.Run(name+" beside a flake that is "+flake, func(t *testing.T) {
				t.Parallel()
				events, failed := goTest(t, dir, flake, slices.Concat([]string{"./sound", "./" + name}, strings.Fields(way.flags))...)
				require.True(t, failed)
				assert.False(t, isGreen(t, events), "%s", events)
			})
		}
	}
}

func TestACachedTestThatRetriedItselfIsGreen(t *testing.T) {
	dir := module(t)
	goTest(t, dir, "retried", "./sound")
	events, _ := goTest(t, dir, "retried", "./sound")
	require.Contains(t, string(events), "(cached)")
	assert.True(t, isGreen(t, events), "%s", events)
}

func TestAStreamThatIsCutWithinAPackageIsNotGreen(t *testing.T) {
	events, _ := goTest(t, module(t), "retried", "./sound")
	require.True(t, isGreen(t, events))
	for end := range len(bytes.TrimSpace(events)) {
		require.False(t, isGreen(t, events[:end]), "%s", events[:end])
	}
}
