package report

import (
	"strings"
	"unicode"

	"github.com/flakewarden/flakewarden/adapters/report/internal/survey"
	"github.com/flakewarden/flakewarden/evidence"
)

// readTests maps the ways in which another format may name each test that was read to whether it failed.
type readTests map[string]bool

func indexTests(parts [][]evidence.Result) readTests {
	index := readTests{}
	for _, results := range parts {
		for i := range results {
			res := &results[i]
			for _, name := range spellings(res.Suite + " " + res.Name) {
				// Formats put different parts of its place before a test's own name.
				for more := name != ""; more; _, name, more = strings.Cut(name, " ") {
					index[name] = index[name] || res.Outcome == evidence.Fail
				}
			}
		}
	}
	return index
}

// spellings returns the words of a name, with its arguments and without.
func spellings(name string) []string {
	words := func(s string) string {
		isGap := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
		return strings.ToLower(strings.Join(strings.FieldsFunc(s, isGap), " "))
	}
	if at := strings.IndexAny(name, "(["); at > 0 {
		return []string{words(name), words(name[:at])}
	}
	return []string{words(name)}
}

// hold reports whether the results were plainly read from a twin in another format:
// every failure is there as a failure, and so are most of the tests.
func (index readTests) hold(results survey.Results) bool {
	known := 0
	for name, failed := range results.Tests {
		failedHere, found := index.find(name)
		if failed && !failedHere {
			return false
		}
		if found {
			known++
		}
	}
	return !results.Partial && 2*known >= len(results.Tests)
}

func (index readTests) find(name string) (failed, found bool) {
	if _, inFile, ok := strings.Cut(name, ".py::"); ok {
		name = inFile
	}
	failed, found = index[spellings(name)[0]]
	return failed, found
}
