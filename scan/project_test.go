package scan_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/tools/txtar"

	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
	"github.com/flakewarden/flakewarden/scan"
)

var wantedFindings = regexp.MustCompile(`(?://|#) want (.+)$`)

// TestProjects checks trees of files, in which a comment gives the rule and severity of every finding.
func TestProjects(t *testing.T) {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for _, language := range []string{"go", "python", "java", "javascript"} {
		archive, err := txtar.ParseFile(filepath.Join("testdata", "projects", language+".txtar"))
		require.NoError(t, err)
		var want []string
		plain, windows := map[string]string{}, map[string]string{}
		for _, file := range archive.Files {
			plain[file.Name] = string(file.Data)
			windows[file.Name], err = utf16.String(strings.ReplaceAll(string(file.Data), "\n", "\r\n"))
			require.NoError(t, err)
			want = append(want, findingsMarkedIn(file)...)
		}
		for encoding, files := range map[string]map[string]string{"UTF-8": plain, "UTF-16 with CRLF": windows} {
			t.Run(language+"/"+encoding, func(t *testing.T) {
				dir := filepath.Join(t.TempDir(), "project")
				testenv.WriteFiles(t, dir, files)
				t.Chdir(dir)
				var got []string
				for _, f := range scanPath(t, newScanner(t, scan.Options{}), ".").Findings {
					got = append(got, fmt.Sprintf("%s:%d %s %s", f.File, f.Line, f.Rule, f.Severity))
				}
				assert.ElementsMatch(t, want, got)
			})
		}
	}
}

func findingsMarkedIn(file txtar.File) (marked []string) {
	for i, line := range strings.Split(string(file.Data), "\n") {
		if match := wantedFindings.FindStringSubmatch(line); match != nil {
			for finding := range strings.SplitSeq(match[1], ", ") {
				marked = append(marked, fmt.Sprintf("%s:%d %s", file.Name, i+1, finding))
			}
		}
	}
	return marked
}

const (
	callsHelper  = "package a\n\nfunc TestA(t *testing.T) { start() }\n"
	sleepyHelper = "package a\nimport \"time\"\nfunc start() { run(); time.Sleep(time.Second) }\n"
)

func TestNamesTheSleepInAHelper(t *testing.T) {
	t.Chdir(t.TempDir())
	dir := strings.Repeat("deep/", 20)
	testenv.WriteFiles(t, ".", map[string]string{dir + "a_test.go": callsHelper, dir + "b_test.go": sleepyHelper})
	findings := scanPath(t, newScanner(t, scan.Options{}), dir+"a_test.go").Findings
	require.Len(t, findings, 1)
	assert.Contains(t, findings[0].Reason, `Runs "start", which sleeps for 1s at "`+dir+`b_test.go:3"`)
}

func TestPassesOverUnsafeHelpers(t *testing.T) {
	outside := t.TempDir()
	testenv.WriteFiles(t, outside, map[string]string{"b_test.go": sleepyHelper, "helpers.js": "export const nap = () => sleep(9)"})
	t.Chdir(t.TempDir())
	testenv.WriteFiles(t, ".", map[string]string{
		"linked/a_test.go": callsHelper,
		"huge/a_test.go":   callsHelper, "huge/b_test.go": sleepyHelper + strings.Repeat("\n", 1<<20),
		"a.test.js": "import { nap } from './support/helpers'\nit('naps', () => nap())\n",
	})
	require.NoError(t, os.Symlink(filepath.Join(outside, "b_test.go"), "linked/b_test.go"))
	require.NoError(t, os.Symlink(outside, "support"))
	for _, path := range []string{"linked/a_test.go", "huge/a_test.go", "a.test.js"} {
		result := scanPath(t, newScanner(t, scan.Options{}), path)
		assert.Len(t, result.Tests, 1, path)
		assert.Empty(t, result.Findings, path)
	}
}

func TestFindingsFollowEdits(t *testing.T) {
	dir, scanner := t.TempDir(), newScanner(t, scan.Options{})
	for _, edit := range []struct {
		file, source string
		findings     int
	}{
		{"a_test.go", callsHelper, 0},
		{"b_test.go", sleepyHelper, 1},
		{"b_test.go", strings.Replace(sleepyHelper, "Sleep", "Until", 1), 0},
		{"b_test.go", sleepyHelper, 1},
		{"a_test.go", strings.Replace(callsHelper, "start", "begin", 1), 0},
	} {
		testenv.WriteFiles(t, dir, map[string]string{edit.file: edit.source})
		var callers sync.WaitGroup
		for range 4 {
			callers.Go(func() {
				findings, err := scanner.Findings(t.Context(), filepath.Join(dir, "a_test.go"), "TestA")
				assert.NoError(t, err)
				assert.Len(t, findings, edit.findings, edit.source)
			})
		}
		callers.Wait()
	}
}
