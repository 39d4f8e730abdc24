package scan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// Findings returns the findings in the code that one test of a file runs, most
// severe first. name is as a test report gives it: it may include the test's
// suite, a subtest or parameters. A test that the file lacks has no findings.
func (s *Scanner) Findings(ctx context.Context, file, name string) ([]Finding, error) {
	r, err := s.readFile(ctx, file, nil)
	if err != nil {
		return nil, fmt.Errorf("cannot scan %s: %w", file, err)
	}
	test, ok := lookUp(r.tests, name)
	if !ok {
		return nil, nil
	}
	findings := slices.DeleteFunc(r.findings, func(f Finding) bool { return !slices.Contains(f.Tests, test.Line) })
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(b.Severity.rank(), a.Severity.rank()), cmp.Compare(b.Confidence, a.Confidence))
	})
	return findings, nil
}

// lookUp returns the test that accounts for most of a reported name, unless several do equally.
func lookUp(tests []Test, reported string) (found Test, ok bool) {
	best := 0
	for _, t := range tests {
		if !hasName(reported, t.Name) {
			continue
		}
		score := len(t.Name)
		for part := range strings.SplitSeq(t.Suite, " > ") {
			if hasName(reported, part) {
				score += len(part)
			}
		}
		// A Go suite's method is reported as a subtest of the function that runs the suite.
		if t.Language == "go" && t.Suite != "" && strings.Contains(reported, "/"+t.Name) {
			score += len(reported)
		}
		if score > best {
			found, best, ok = t, score, true
		} else if score == best {
			ok = false
		}
	}
	return found, ok
}

// hasName reports whether name stands in reported between separators.
func hasName(reported, name string) bool {
	const separators = "/.:#[( "
	for from := 0; name != ""; {
		i := strings.Index(reported[from:], name)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(name)
		opens := start == 0 || strings.IndexByte(separators, reported[start-1]) >= 0
		if opens && (end == len(reported) || strings.IndexByte(separators, reported[end]) >= 0) {
			return true
		}
		from = start + 1
	}
	return false
}
