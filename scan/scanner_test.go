package scan_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/tools/txtar"

	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
	"github.com/flakewarden/flakewarden/scan"
)

const sleepy = `package a

import "time"

func TestSleepy(t *testing.T) {
	go work()
	time.Sleep(10 * time.Millisecond)
	if !done {
		t.Fatal("not done")
	}
}

func TestPure(t *testing.T) {
	if add(1, 2) != 3 {
		t.Fail()
	}
}
`

func TestFindsEveryKindOfTest(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/discovery.txtar")
	require.NoError(t, err)
	scanner := newScanner(t, scan.Options{})
	for _, file := range archive.Files {
		t.Run(file.Name, func(t *testing.T) {
			var want, got []string
			for i, line := range strings.Split(string(file.Data), "\n") {
				if _, name, ok := strings.Cut(line, " test: "); ok {
					want = append(want, fmt.Sprint(i+1, " ", name))
				}
			}
			for _, test := range scanSource(t, scanner, file.Name, string(file.Data)).Tests {
				got = append(got, fmt.Sprint(test.Line, " ", strings.TrimPrefix(test.Suite+" > "+test.Name, " > ")))
			}
			assert.ElementsMatch(t, want, got)
		})
	}
}

func TestRanksAndExplains(t *testing.T) {
	tests := scanSource(t, newScanner(t, scan.Options{Features: true}), "a_test.go", sleepy).Tests
	require.Len(t, tests, 2)
	assert.Equal(t, "TestSleepy", tests[0].Name)
	assert.Greater(t, tests[0].Risk, tests[1].Risk)
	assert.NotEmpty(t, tests[0].Drivers)
	for name, want := range map[string]float64{
		"rule_sleep": 1, "rule_unawaited": 1, "rule_diversity": 2, "findings_critical": 1, "spawns": 1, "sleep_seconds": 0.01, "shortest_wait_rate": 100,
		"complexity": 2, "lines": 7, "calls": 3, "words_wait": 1, "file_tests": 2, "language_go": 1, "confidence_max": 0.9, "confidence_mean": 0.75,
	} {
		assert.InDelta(t, want, tests[0].Features[name], 1e-6, name)
	}
}

func TestBrowsersSleepInMilliseconds(t *testing.T) {
	findings := scanSource(t, newScanner(t, scan.Options{}), "test_a.py", "def test_a(page):\n    page.wait_for_timeout(400)\n").Findings
	require.Len(t, findings, 1)
	assert.Contains(t, findings[0].Reason, "Sleeps for 400ms")
}

func TestEncodingsScanAlike(t *testing.T) {
	scanner := newScanner(t, scan.Options{})
	for name, source := range map[string]string{"a_test.go": sleepy, "test_a.py": "import time\n\ndef test_é():\n    time.sleep(1)\n    assert done\n"} {
		describe := func(source string) string {
			result := scanSource(t, scanner, name, source)
			require.NotEmpty(t, result.Findings)
			return strings.ReplaceAll(fmt.Sprint(*result), result.Tests[0].File, "")
		}
		crlf := strings.ReplaceAll(source, "\n", "\r\n")
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		require.NoError(t, err)
		for _, saved := range []string{"\ufeff" + source, crlf, utf16} {
			assert.Equal(t, describe(source), describe(saved))
		}
	}
}

func TestBadFilesDoNotStopTheRest(t *testing.T) {
	t.Chdir(t.TempDir())
	testenv.WriteFiles(t, ".", map[string]string{
		"good_test.go":   sleepy,
		"broken_test.go": sleepy + "func TestCut(t *testing.T) { if (",
		"empty_test.go":  "",
		"deep_test.go":   "package a\nvar a = " + strings.Repeat("f(", 5000) + strings.Repeat(")", 5000),
		"huge_test.go":   strings.Repeat("\n", 5<<20),
	})
	require.NoError(t, os.Symlink("nowhere", "link_test.go"))
	result, err := newScanner(t, scan.Options{}).Scan(t.Context(), ".")
	require.NoError(t, err)

	skipped := map[string]bool{}
	for _, p := range result.Problems {
		skipped[p.File] = p.Skipped
	}
	assert.Equal(t, map[string]bool{"broken_test.go": false, "empty_test.go": false, "deep_test.go": false, "huge_test.go": true, "link_test.go": true}, skipped)
	assert.Equal(t, []string{"broken_test.go", "good_test.go"}, filesWithFindings(result))
}

func TestChoosesFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	testenv.WriteFiles(t, ".", map[string]string{
		"a/a_test.go": sleepy, "a/main.go": sleepy, "vendor/b_test.go": sleepy, "a/testdata/c_test.go": sleepy, ".cache/d_test.go": sleepy,
	})
	scanner := newScanner(t, scan.Options{})
	result, err := scanner.Scan(t.Context(), ".", "a", "a/a_test.go")
	require.NoError(t, err)
	assert.Equal(t, 1, result.Files)

	result, err = scanner.Scan(t.Context(), "vendor", "a/main.go")
	require.NoError(t, err)
	assert.Equal(t, []string{"a/main.go", "vendor/b_test.go"}, filesWithFindings(result), "what is named is scanned")

	_, err = scanner.Scan(t.Context(), "missing")
	assert.ErrorContains(t, err, "cannot scan missing")

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = scanner.Scan(cancelled, "a/a_test.go")
	assert.ErrorIs(t, err, context.Canceled)
}

func filesWithFindings(result *scan.Result) []string {
	var files []string
	for _, f := range result.Findings {
		files = append(files, f.File)
	}
	return slices.Compact(files)
}

func TestSuppression(t *testing.T) {
	const source = `package a
import "time"
func TestLines(t *testing.T) {
	time.Sleep(1) // flakewarden:ignore sleep -- the delay is the point
	time.Sleep(2)
	// flakewarden:ignore random, sleep
	// More words.
	time.Sleep(3)
	time.Sleep(4) // flakewarden:ignore random
	time.Sleep(5) // flakewarden:ignore slep
	time.Sleep(6) /* flakewarden:ignore */
	log("// flakewarden:ignore-file")
}

// flakewarden:ignore -- all of it
func TestWhole(t *testing.T) {
	time.Sleep(7)
}
`
	scanner := newScanner(t, scan.Options{})
	result := scanSource(t, scanner, "a_test.go", source)
	var lines []int
	for _, f := range result.Findings {
		lines = append(lines, f.Line)
	}
	assert.Equal(t, []int{5, 9, 10}, lines)
	assert.Equal(t, 4, result.Suppressed)
	require.Len(t, result.Problems, 1)
	assert.Contains(t, result.Problems[0].Message, `line 10: no rule is called "slep"`)

	assert.Empty(t, scanSource(t, scanner, "a_test.go", source+"// flakewarden:ignore-file sleep\n").Findings)
	assert.Equal(t, 1, scanSource(t, scanner, "test_a.py", "import time\n# flakewarden:ignore\n@slow\ndef test_a():\n    time.sleep(1)\n").Suppressed)
}

func TestFindingsOfAReportedName(t *testing.T) {
	dir, scanner := t.TempDir(), newScanner(t, scan.Options{})
	files := map[string]string{
		"a_test.go": sleepy + "func (s *Suite) TestMethod() { time.Sleep(1) }\nfunc TestTheSuite(t *testing.T) {}\n",
		"test_a.py": "import time\nclass TestA:\n  def test_x(self): time.sleep(1)\nclass TestB:\n  def test_x(self): time.sleep(1)\n",
		"a.test.js": "describe('cart', () => {\nit('adds', () => sleep(1))\nit('adds two', () => sleep(1))\n})\n",
	}
	testenv.WriteFiles(t, dir, files)
	for _, c := range []struct {
		file, name string
		line       int
	}{
		{"a_test.go", "TestSleepy/sub", 7}, {"a_test.go", "TestSleepyToo", 0}, {"a_test.go", "TestPure", 0}, {"a_test.go", "TestTheSuite/TestMethod", 18},
		{"test_a.py", "test_a.TestB.test_x[1-2]", 5}, {"test_a.py", "test_x", 0}, {"a.test.js", "cart adds two", 3}, {"a.test.js", "cart › adds", 2},
	} {
		scanSource(t, scanner, c.file, files[c.file])
		findings, err := scanner.Findings(t.Context(), filepath.Join(dir, c.file), c.name)
		require.NoError(t, err)
		assert.Equal(t, c.line, append(findings, scan.Finding{})[0].Line, c.name)
	}
}
