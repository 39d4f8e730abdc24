package flaketest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkGreen gives what Main adds to a package of 100 tests that pass, in a git checkout: to the
// test binary's run, and to all of go test -count=1, which has a larger binary to link each time.
func BenchmarkGreen(b *testing.B) {
	s := newShop(b)
	var tests strings.Builder
	tests.WriteString("package green\n\nimport \"testing\"\n")
	for i := range 100 {
		fmt.Fprintf(&tests, "\nfunc Test%d(*testing.T) {}\n", i)
	}
	s.Commit("a@example.com", "Add tests", map[string]string{
		"bare/green_test.go": tests.String(),
		"with/green_test.go": tests.String(),
		"with/main_test.go": `package green

import ("os"; "testing"; "github.com/flakewarden/flakewarden/rerun/flaketest")

func TestMain(m *testing.M) { os.Exit(flaketest.Main(m)) }
`,
	})
	compare := func(b *testing.B, run func(folder string) (string, int)) {
		took := map[string][]time.Duration{}
		for b.Loop() {
			for _, folder := range []string{"bare", "with"} {
				start := time.Now()
				out, exit := run(folder)
				took[folder] = append(took[folder], time.Since(start))
				require.Zero(b, exit, out)
			}
		}
		median := func(folder string) float64 {
			slices.Sort(took[folder])
			return took[folder][len(took[folder])/2].Seconds() * 1000
		}
		b.ReportMetric(median("bare"), "bare-ms")
		b.ReportMetric(median("with")-median("bare"), "added-ms")
	}

	start := map[string]func(*shop, string, ...string) (string, int){"bare": s.compile("bare"), "with": s.compile("with")}
	b.Run("run", func(b *testing.B) {
		compare(b, func(folder string) (string, int) { return start[folder](s, "") })
	})
	b.Run("link and run", func(b *testing.B) {
		compare(b, func(folder string) (string, int) { return s.goTest("", "-count=1", "./"+folder) })
	})
	require.NotEmpty(b, s.runs())
}
