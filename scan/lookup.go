package scan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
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
//
// Asking about many tests of one file scans it once, and again only if it or a helper changes.
func (s *Scanner) Reached(ctx context.Context, file, name string, failures []Failure) ([]Finding, error) {
	r, err := s.recall(ctx, file)
	if err != nil {
		return nil, fmt.Errorf("cannot scan %s: %w", file, err)
	}
	i, ok := r.lookUp(name)
	if !ok {
		return nil, nil
	}
	var unreached []map[int]bool
	for _, failure := range failures {
		unreached = append(unreached, r.parsed[i].Unreached(failure.Lines, failure.Panicked))
	}
	var findings []Finding
	for _, f := range r.findings[r.tests[i].Line] {
		reached := slices.ContainsFunc(unreached, func(lines map[int]bool) bool { return !lines[f.Line] })
		if reached || len(failures) == 0 {
			findings = append(findings, *f)
			findings[len(findings)-1].Tests = slices.Clone(f.Tests)
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(b.Severity.rank(), a.Severity.rank()), cmp.Compare(b.Confidence, a.Confidence))
	})
	return findings, nil
}

// indexed is a file's report, arranged so that one test can be found without looking at the others.
type indexed struct {
	tests    []Test
	parsed   []*syntax.Test
	named    map[string][]int   // indexes of tests
	longest  int                // of the names
	findings map[int][]*Finding // by the line of a test that runs them
	bytes    int                // of the source that is held
}

func newIndexed(r report) *indexed {
	if len(r.findings) == 0 {
		return &indexed{}
	}
	ix := &indexed{tests: r.tests, parsed: r.parsed, named: map[string][]int{}, findings: map[int][]*Finding{}}
	for i, t := range r.tests {
		ix.named[t.Name] = append(ix.named[t.Name], i)
		ix.longest = max(ix.longest, len(t.Name))
	}
	for i, f := range r.findings {
		for _, line := range slices.Compact(slices.Clone(f.Tests)) {
			ix.findings[line] = append(ix.findings[line], &r.findings[i])
		}
	}
	for _, line := range r.lines {
		ix.bytes += len(line) + 1
	}
	return ix
}

// lookUp returns the index of the test that accounts for most of a reported name, unless several do equally.
func (ix *indexed) lookUp(reported string) (found int, ok bool) {
	best := 0
	for _, i := range ix.namedIn(reported) {
		t := ix.tests[i]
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

// namedIn returns the indexes of the tests for which hasName holds.
func (ix *indexed) namedIn(reported string) []int {
	var found []int
	for start := range len(reported) {
		if !isBoundary(reported, start-1) {
			continue
		}
		for end := start + 1; end <= min(len(reported), start+ix.longest); end++ {
			if isBoundary(reported, end) {
				found = append(found, ix.named[reported[start:end]]...)
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// hasName reports whether name stands in reported between separators.
func hasName(reported, name string) bool {
	for from := 0; name != ""; {
		i := strings.Index(reported[from:], name)
		if i < 0 {
			break
		}
		start := from + i
		if isBoundary(reported, start-1) && isBoundary(reported, start+len(name)) {
			return true
		}
		from = start + 1
	}
	return false
}

// isBoundary reports whether a reported name has a separator at i, or nothing.
func isBoundary(reported string, i int) bool {
	return i < 0 || i >= len(reported) || strings.IndexByte("/.:#[( ", reported[i]) >= 0
}
