package symptom

import (
	"path"
	"regexp"
	"strings"
)

// IsSource reports whether the file is, by its name, source code of the project's own.
func IsSource(file string) bool {
	switch path.Ext(file) {
	case ".go", ".py", ".java", ".kt", ".scala", ".groovy", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts",
		".vue", ".svelte", ".cs", ".fs", ".vb", ".xaml", ".rb", ".rs", ".php", ".swift", ".dart", ".ex", ".exs",
		".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".sql", ".feature":
		return !strings.Contains("/"+file, "/node_modules/") && !strings.Contains(file, "/site-packages/")
	}
	return false
}

var testFile = regexp.MustCompile(`(?:^|/)(?:tests?|__tests__|testdata|spec|e2e|[\w.]+\.Tests?)/|` +
	`_test\.\w+$|(?:^|/)(?:test_[^/]*|conftest)\.py$|\.(?:test|spec|cy)\.\w+$|` +
	`(?:Tests?|IT|Spec|(?:^|/)I?Test[A-Z]\w*)\.(?:java|kt|scala|groovy|cs)$`)

// IsTestFile reports whether the path, by the conventions of its language, holds tests.
func IsTestFile(file string) bool { return testFile.MatchString(file) }

var prose = regexp.MustCompile(`(?i)\.(?:md|rst|adoc)$|(?:^|/)(?:LICENSE|NOTICE|CODEOWNERS)$`)

// IsProse reports whether the file is documentation, which no test depends on.
func IsProse(file string) bool { return prose.MatchString(file) && !IsTestFile(file) }
