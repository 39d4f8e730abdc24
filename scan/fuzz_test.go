package scan

import (
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/flakewarden/flakewarden/scan/internal/project"
)

// FuzzAnalyse checks that any text gives a usable report. Its seeds are the
// rules' fixtures, whole and with a piece cut out, as a file is in mid-edit.
func FuzzAnalyse(f *testing.F) {
	scanner, err := New(Options{})
	require.NoError(f, err)
	archives, err := filepath.Glob("testdata/rules/*.txtar")
	require.NoError(f, err)
	for _, path := range archives {
		archive, err := txtar.ParseFile(path)
		require.NoError(f, err)
		for _, file := range archive.Files {
			if source := string(file.Data); scanner.language(file.Name).Parse != nil {
				f.Add(filepath.Ext(file.Name), source)
				f.Add(filepath.Ext(file.Name), source[:len(source)/2]+source[len(source)*3/5:])
			}
		}
	}
	m, err := scanner.model()
	require.NoError(f, err)
	root, err := filepath.Abs(".")
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, extension, text string) {
		// The text is its own helper too.
		files := fstest.MapFS{"helper_test" + extension: {Data: []byte(text)}, "conftest.py": {Data: []byte(text)}, "jest.config.js": {Data: []byte(text)}}
		from := source{path: "a" + extension, surroundings: surroundings{root, project.New(files)}}
		r, err := scanner.analyse(t.Context(), from, strings.NewReader(text), m)
		if err != nil {
			return
		}
		for _, finding := range r.findings {
			require.True(t, finding.Line >= 1 && finding.Line <= len(r.lines), "line %d", finding.Line)
		}
		for _, test := range r.tests {
			require.True(t, test.Risk >= 0 && test.Risk <= 1, "risk %v", test.Risk)
		}
	})
}
