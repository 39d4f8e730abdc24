package release

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestTheLibraryPageQuotesExamples keeps the page's Go compiling, since the examples do.
func TestTheLibraryPageQuotesExamples(t *testing.T) {
	read := func(path string) string {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(content)
	}
	unspaced := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	var examples strings.Builder
	patterns := []string{"examples/*/main.go", "examples/testsuite/*.go", "example_test.go", "*/example_test.go", "*/*/example_test.go"}
	for _, pattern := range patterns {
		paths, err := filepath.Glob(filepath.Join(root, pattern))
		require.NoError(t, err)
		for _, path := range paths {
			examples.WriteString(unspaced(read(path)) + "\n")
		}
	}

	page := read(filepath.Join(root, "docs", "library.md"))
	snippets := regexp.MustCompile("(?s)```go\\s(.*?)```").FindAllStringSubmatch(page, -1)
	require.NotEmpty(t, snippets)
	for _, snippet := range snippets {
		assert.True(t, strings.Contains(examples.String(), unspaced(snippet[1])), "no example has:\n%s", snippet[1])
	}
}
