package symptom

import (
	"path"
	"regexp"
	"slices"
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

// IsTestFile reports whether the path, by the conventions of its language, holds tests.
// It is asked about each frame of a trace, and so uses no pattern.
func IsTestFile(file string) bool {
	folders, name := path.Split(file)
	for folder := range strings.SplitSeq(folders, "/") {
		if isTestFolder(folder) {
			return true
		}
	}
	ext := path.Ext(name)
	stem := strings.TrimSuffix(name, ext)
	switch ext {
	case "":
		return false
	case ".py":
		if strings.HasPrefix(stem, "test_") || stem == "conftest" {
			return true
		}
	case ".java", ".kt", ".scala", ".groovy", ".cs":
		if isTestClass(stem) {
			return true
		}
	}
	return endsWithAny(stem, "_test", ".test", ".spec", ".cy")
}

func isTestFolder(name string) bool {
	switch name {
	case "test", "tests", "__tests__", "testdata", "spec", "e2e":
		return true
	}
	return endsWithAny(name, ".Test", ".Tests")
}

func isTestClass(name string) bool {
	subject, leads := strings.CutPrefix(strings.TrimPrefix(name, "I"), "Test")
	return leads && subject != "" && 'A' <= subject[0] && subject[0] <= 'Z' ||
		endsWithAny(name, "Test", "Tests", "IT", "Spec")
}

func endsWithAny(s string, endings ...string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(s, ending) })
}

var prose = regexp.MustCompile(`(?i)\.(?:md|rst|adoc)$|(?:^|/)(?:LICENSE|NOTICE|CODEOWNERS)$`)

// IsProse reports whether the file is documentation, which no test depends on.
func IsProse(file string) bool { return prose.MatchString(file) && !IsTestFile(file) }
