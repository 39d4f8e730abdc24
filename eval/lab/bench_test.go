//go:build unix

package lab

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
	"github.com/flakewarden/flakewarden/rerun"
)

// tries is how often a case may be run in the hope of seeing it fail.
const tries = 60

// finding is what a tool made of one case, the first time that it failed.
type finding struct {
	green, flaky bool
	cause        string
}

func score(b *testing.B, cases []planted, try func(planted) (f finding, failed bool)) {
	counts := map[string]float64{"flakes": 0, "recognised": 0, "right-cause": 0, "defects": 0, "defects-green": 0}
	for _, c := range cases {
		f, failed := finding{}, false
		for n := 0; n < tries && !failed; n++ {
			f, failed = try(c)
		}
		require.True(b, failed, "%s never failed", c.name)
		for name, counted := range map[string]bool{
			"flakes": c.kind != defect, "recognised": c.kind != defect && f.flaky, "right-cause": f.flaky && f.cause == c.kind,
			"defects": c.kind == defect, "defects-green": c.kind == defect && f.green,
		} {
			if counted {
				counts[name]++
			}
		}
		if c.kind == defect && (f.green || f.flaky) || c.kind != defect && f.cause != c.kind && !strings.Contains(b.Name(), "Gotestsum") {
			b.Logf("%s (%s): %+v", c.name, c.kind, f)
		}
	}
	for name, n := range counts {
		b.ReportMetric(n, name)
	}
}

// BenchmarkLab runs each case by itself, with default settings and no history.
func BenchmarkLab(b *testing.B) {
	for _, framework := range frameworks {
		b.Run(framework, func(b *testing.B) {
			p, o := unpack(b, framework), rerun.Options{Elsewhere: otherHost(b)}
			score(b, p.cases, func(c planted) (finding, bool) {
				assessment, result, _ := p.judge(b, o, p.command(c))
				f := finding{green: assessment.ExitCode() == 0, flaky: len(assessment.Verdicts) > 0}
				for _, v := range assessment.Verdicts {
					f.flaky, f.cause = f.flaky && v.Label == evidence.Flaky, string(v.Cause)
				}
				return f, result.Status != 0
			})
		})
	}
}

// BenchmarkGotestsum gives the Go cases to gotestsum, with as many reruns as stage 1 has.
// A flake counts as recognised if the run goes green; gotestsum names no cause.
func BenchmarkGotestsum(b *testing.B) {
	gotestsum, p := testenv.Program(b, "gotestsum"), unpack(b, "go")
	score(b, p.cases, func(c planted) (finding, bool) {
		command := p.command(c)
		at := slices.Index(command, "go")
		cmd := exec.Command("env", slices.Concat(command[1:at], []string{gotestsum, "--rerun-fails=2", "--packages=./" + c.name, "--"}, command[at+2:len(command)-1])...)
		cmd.Dir = p.dir
		output, err := cmd.CombinedOutput()
		return finding{green: err == nil, flaky: err == nil}, err != nil || bytes.Contains(output, []byte("FAIL"))
	})
}

// greenSuites each have 200 tests that keep a core busy for 20 ms. A fixed amount of
// work would not do: on a shared machine its time varies by more than the wrapper adds.
var greenSuites = map[string]struct{ file, head, test string }{
	"go": {"green/it_test.go", "package green\nimport (\"testing\"; \"time\")\nfunc work() { for t := time.Now(); time.Since(t) < 20*time.Millisecond; {} }\n",
		"func Test%d(t *testing.T) { work() }\n"},
	"pytest": {"test_green.py", "from time import monotonic\ndef work():\n    t = monotonic()\n    while monotonic() - t < 0.02: pass\n",
		"def test_%d(): work()\n"},
	"jest": {"green.test.js", "function work() { for (const t = performance.now(); performance.now() - t < 20; ); }\n",
		"test('%d', work);\n"},
}

// BenchmarkOverhead runs a green suite bare and wrapped, in turns, and reports the median ratios.
func BenchmarkOverhead(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "flakewarden")
	require.NoError(b, exec.Command("go", "build", "-o", binary, "../../cmd/flakewarden").Run())
	for _, framework := range []string{"go", "pytest", "jest"} {
		b.Run(framework, func(b *testing.B) {
			p, suite := unpack(b, framework), greenSuites[framework]
			source := suite.head
			for n := range 200 {
				source += fmt.Sprintf(suite.test, n)
			}
			testenv.WriteFiles(b, p.dir, map[string]string{suite.file: source})
			bare := p.command(planted{name: "green"})
			commands := [2][]string{bare, slices.Concat([]string{binary, "run", "--"}, bare)}
			timed(b, p.dir, commands[1]) // It fills the caches and makes the store.

			var walls, cpus, seconds []float64
			for turn := 0; b.Loop(); turn++ {
				var wall, cpu [2]float64
				for _, i := range []int{turn % 2, 1 - turn%2} {
					wall[i], cpu[i] = timed(b, p.dir, commands[i])
				}
				walls, cpus, seconds = append(walls, wall[1]/wall[0]), append(cpus, cpu[1]/cpu[0]), append(seconds, wall[0])
			}
			b.ReportMetric(median(walls), "wall-ratio")
			b.ReportMetric(median(cpus), "cpu-ratio")
			b.ReportMetric(median(seconds), "bare-seconds")
		})
	}
}

func timed(b *testing.B, dir string, command []string) (wall, cpu float64) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = dir
	start := time.Now()
	output, err := cmd.CombinedOutput()
	require.NoError(b, err, "%s", output)
	return time.Since(start).Seconds(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
