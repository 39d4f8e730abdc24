package scan_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
	"github.com/flakewarden/flakewarden/scan"
)

var wanted = regexp.MustCompile(`(?://|#) want (\w+)$`)

// TestRules checks each rule against its fixtures, where a comment marks every line that it must report.
func TestRules(t *testing.T) {
	scanner := newScanner(t, scan.Options{})
	for _, rule := range scan.Rules() {
		archive, err := txtar.ParseFile(filepath.Join("testdata", "rules", rule.ID+".txtar"))
		require.NoError(t, err)
		for _, file := range archive.Files {
			t.Run(rule.ID+"/"+file.Name, func(t *testing.T) {
				var want, got []string
				for i, line := range strings.Split(string(file.Data), "\n") {
					if match := wanted.FindStringSubmatch(line); match != nil {
						want = append(want, fmt.Sprint(i+1, " ", match[1]))
					}
				}
				result := scanSource(t, scanner, file.Name, string(file.Data))
				require.Empty(t, result.Problems)
				require.NotEmpty(t, result.Tests)
				for _, f := range result.Findings {
					if f.Rule == rule.ID {
						got = append(got, fmt.Sprint(f.Line, " ", f.Severity))
					}
				}
				assert.Equal(t, want, got)
			})
		}
	}
}

func newScanner(t testing.TB, options scan.Options) *scan.Scanner {
	t.Helper()
	scanner, err := scan.New(options)
	require.NoError(t, err)
	return scanner
}

func scanSource(t *testing.T, scanner *scan.Scanner, name, source string) *scan.Result {
	t.Helper()
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, map[string]string{name: source})
	return scanPath(t, scanner, dir)
}

// scanPath skips the test in a build that cannot parse what is there.
func scanPath(t *testing.T, scanner *scan.Scanner, path string) *scan.Result {
	t.Helper()
	result, err := scanner.Scan(t.Context(), path)
	require.NoError(t, err)
	if len(result.Problems) > 0 && strings.Contains(result.Problems[0].Message, "CGO_ENABLED") {
		t.Skip("needs cgo")
	}
	return result
}
