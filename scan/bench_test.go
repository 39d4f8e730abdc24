package scan_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
	"github.com/flakewarden/flakewarden/scan"
)

// BenchmarkAgainstGofmt runs "flakewarden scan" and "gofmt -l" in turn on the test
// files of the Go distribution, and reports scan's time as a share of gofmt's.
func BenchmarkAgainstGofmt(b *testing.B) {
	out, err := exec.Command(testenv.Program(b, "go"), "env", "GOROOT").Output()
	require.NoError(b, err)
	root := strings.TrimSpace(string(out))
	binary := filepath.Join(b.TempDir(), "flakewarden")
	out, err = exec.Command("go", "build", "-o", binary, "../cmd/flakewarden").CombinedOutput()
	require.NoError(b, err, "%s", out)

	result, err := newScanner(b, scan.Options{}).Scan(b.Context(), filepath.Join(root, "src"))
	require.NoError(b, err)
	var files []string
	seen := map[string]bool{}
	for _, test := range result.Tests {
		if test.Language == "go" && !seen[test.File] {
			seen[test.File], files = true, append(files, test.File)
		}
	}

	var wall, cpu [2]time.Duration
	for b.Loop() {
		for i, command := range [][]string{{binary, "scan"}, {filepath.Join(root, "bin", "gofmt"), "-l"}} {
			cmd, start := exec.Command(command[0], append(command[1:], files...)...), time.Now()
			require.NoError(b, cmd.Run())
			wall[i] += time.Since(start)
			cpu[i] += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		}
	}
	b.ReportMetric(float64(len(files)), "files")
	b.ReportMetric(wall[0].Seconds()/float64(b.N), "scan-s")
	b.ReportMetric(float64(wall[0])/float64(wall[1]), "wall/gofmt")
	b.ReportMetric(float64(cpu[0])/float64(cpu[1]), "cpu/gofmt")
}
