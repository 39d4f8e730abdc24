package scan_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/flakewarden/flakewarden/scan"
)

var reachMark = regexp.MustCompile(`(?://|#) (named|panics|kept|lost)$`)

// TestReached checks fixtures of one test each. Comments mark the lines that its
// failure names, and each finding as kept or lost.
func TestReached(t *testing.T) {
	scanner := newScanner(t, scan.Options{})
	archive, err := txtar.ParseFile(filepath.Join("testdata", "reached.txtar"))
	require.NoError(t, err)
	for _, file := range archive.Files {
		t.Run(file.Name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			marked := map[string][]int{}
			for i, line := range strings.Split(string(file.Data), "\n") {
				if m := reachMark.FindStringSubmatch(line); m != nil {
					marked[m[1]] = append(marked[m[1]], i+1)
				}
			}
			name := scanSource(t, scanner, file.Name, string(file.Data)).Tests[0].Name
			require.NoError(t, os.WriteFile(file.Name, file.Data, 0o600))
			lines := func(failures ...scan.Failure) (lines []int) {
				findings, err := scanner.Reached(t.Context(), file.Name, name, failures)
				require.NoError(t, err)
				for _, f := range findings {
					if f.Rule == "sleep" {
						lines = append(lines, f.Line)
					}
				}
				return lines
			}
			panics := marked["panics"]
			failure := scan.Failure{Lines: slices.Concat(marked["named"], panics), Panicked: panics != nil}
			all := slices.Concat(marked["kept"], marked["lost"])
			assert.ElementsMatch(t, marked["kept"], lines(failure))
			assert.ElementsMatch(t, all, lines(), "with no failure")
			assert.ElementsMatch(t, all, lines(failure, scan.Failure{}), "with another attempt at no known line")
		})
	}
}
