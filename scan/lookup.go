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
	return s.Reached(ctx, file, name, nil)
}

// Failure is where one attempt of a test failed.
type Failure struct {
	// Lines are those of the test's file that the failure's text and trace name, in any order.
	Lines []int
	// Panicked says that the test ended there even if the line is no fatal assertion.
	Panicked bool
}

// Reached is [Scanner.Findings] without the findings in code that none of the
// failed attempts got to. Where that cannot be told, a finding stays.
func (s *Scanner) Reached(ctx context.Context, file, name string, failures []Failure) ([]Finding, error) {
	r, err := s.readFile(ctx, file, nil)
	if err != nil {
		return nil, fmt.Errorf("cannot scan %s: %w", file, err)
	}
	i, ok := lookUp(r.tests, name)
	if !ok {
		return nil, nil
	}
	var unreached []map[int]bool
	for _, failure := range failures {
		unreached = append(unreached, r.parsed[i].Unreached(failure.Lines, failure.Panicked))
	}
	findings := slices.DeleteFunc(r.findings, func(f Finding) bool {
		reached := slices.ContainsFunc(unreached, func(lines map[int]bool) bool { return !lines[f.Line] })
		return len(failures) > 0 && !reached || !slices.Contains(f.Tests, r.tests[i].Line)
	})
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(b.Severity.rank(), a.Severity.rank()), cmp.Compare(b.Confidence, a.Confidence))
	})
	return findings, nil
}

// lookUp returns the index of the test that accounts for most of a reported name, unless several do equally.
func lookUp(tests []Test, reported string) (found int, ok bool) {
	best := 0
	for i, t := range tests {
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
			found, best, ok = i, score, true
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
