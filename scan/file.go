package scan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/scan/internal/rules"
	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

const (
	maxFileBytes = 4 << 20
	maxCodeBytes = 200
)

// report is the part of a Result that one file gives.
type report struct {
	read       bool
	tests      []Test
	findings   []Finding
	problems   []Problem
	suppressed int
	lines      []string
	// parsed holds the syntax of each of the tests.
	parsed []*syntax.Test
}

func skipped(path string, err error) Problem {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return Problem{File: filepath.ToSlash(path), Message: err.Error(), Skipped: true}
}

func (s *Scanner) scanFile(ctx context.Context, src source, m *model) report {
	r, err := s.readFile(ctx, src, m)
	if err == nil && src.before != nil {
		err = s.keepNew(ctx, &r, src)
	}
	if err != nil {
		return report{problems: []Problem{skipped(src.path, err)}}
	}
	r.lines, r.parsed = nil, nil
	return r
}

func (s *Scanner) readFile(ctx context.Context, src source, m *model) (report, error) {
	switch info, err := os.Stat(src.path); {
	case err != nil:
		return report{}, err
	case !info.Mode().IsRegular():
		return report{}, errors.New("not a regular file")
	}
	file, err := os.Open(src.path)
	if err != nil {
		return report{}, err
	}
	defer file.Close()
	return s.analyse(ctx, src, file, m)
}

// analyse gives the tests a risk only if there is a model.
func (s *Scanner) analyse(ctx context.Context, from source, content io.Reader, m *model) (report, error) {
	name := filepath.ToSlash(from.path)
	language := s.language(name)
	if language == nil {
		return report{}, errors.New("not Go, Python, Java, JavaScript or TypeScript")
	}
	if language.Parse == nil {
		return report{}, fmt.Errorf("this build has no %s parser; build with CGO_ENABLED=1 and a C compiler", language.Name)
	}
	src, err := io.ReadAll(io.LimitReader(text.NewReader(content), maxFileBytes+1))
	if err != nil {
		return report{}, err
	}
	if len(src) > maxFileBytes {
		return report{}, fmt.Errorf("larger than %d MiB", maxFileBytes>>20)
	}
	file, err := language.Parse(ctx, name, src)
	if err != nil {
		return report{}, err
	}
	from.project.Link(ctx, from.nameOf(from.path), file, language)

	r := report{read: true, parsed: file.Tests, lines: strings.Split(string(src), "\n")}
	if file.Broken > 0 {
		message := fmt.Sprintf("line %d: cannot be parsed, so some of the file may have been missed", file.Broken)
		r.problems = append(r.problems, Problem{File: name, Message: message})
	}
	hits := make([][]rules.Hit, len(file.Tests))
	for i, t := range file.Tests {
		if err := ctx.Err(); err != nil {
			return report{}, err
		}
		hits[i] = rules.Check(s.rules, t)
		r.tests = append(r.tests, newTest(name, t))
	}
	if m != nil {
		for i, vector := range s.features.Extract(file, hits) {
			s.rate(&r.tests[i], vector, m)
		}
	}
	s.addFindings(&r, name, file, rules.Merge(file.Tests, hits))
	return r, nil
}

func (s *Scanner) language(path string) *syntax.Language {
	return s.languages[strings.ToLower(filepath.Ext(path))]
}

func newTest(name string, t *syntax.Test) Test {
	return Test{
		File: name, Language: t.File.Language.Name,
		Suite: strings.Clone(redact.Name(strings.Join(t.Suite, " > "))), Name: strings.Clone(redact.Name(t.Name)),
		Line: int(t.Node.Line), EndLine: int(t.Node.EndLine),
	}
}

func (s *Scanner) rate(test *Test, vector []float32, m *model) {
	test.Risk, test.Drivers = m.risk(vector)
	if s.options.Features {
		test.Features = make(map[string]float64, len(vector))
		for i, value := range vector {
			test.Features[s.features.Names[i]] = float64(value)
		}
	}
}

func (s *Scanner) addFindings(r *report, name string, file *syntax.File, found []rules.Finding) {
	kept, mistakes := rules.Suppress(s.rules, file, found, r.lines)
	r.suppressed = len(found) - len(kept)
	for _, mistake := range mistakes {
		r.problems = append(r.problems, Problem{File: name, Message: mistake})
	}
	if len(kept) == 0 {
		return
	}
	// The whole file, since the name that gives a secret away may be on another line.
	shown := report{lines: strings.Split(redact.Source(strings.Join(r.lines, "\n")), "\n")}
	for _, f := range kept {
		finding := Finding{
			File: name, Line: f.Line, Rule: f.Rule.ID, Category: f.Rule.Category,
			Severity: Severity(f.Severity), Confidence: f.Confidence,
			Reason: f.Reason, Fix: f.Rule.FixIn(file.Language.Name),
			Code: strings.Clone(text.Line(shown.line(f.Line), maxCodeBytes)),
		}
		for _, t := range f.Tests {
			finding.Tests = append(finding.Tests, int(t.Node.Line))
		}
		r.findings = append(r.findings, finding)
	}
}

// line returns a line of the source, or nothing past its ends.
func (r *report) line(n int) string {
	if n < 1 || n > len(r.lines) {
		return ""
	}
	return r.lines[n-1]
}
