package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

var directive = regexp.MustCompile(`^[/#*\s]*flakewarden:ignore(-file)?` +
	`(?:[ \t]+([a-z][a-z-]*(?:[ \t]*,[ \t]*[a-z-]+)*))?(?:\s|\*/|$)`)

// suppression is a comment that silences rules, or all of them if it names none.
type suppression struct {
	line  int // 0 for the whole file
	rules []string
}

// Suppress drops the findings that comments silence, and says which comments name no rule.
// lines holds the source.
func Suppress(
	rules []*Rule, file *syntax.File, findings []Finding, lines []string,
) (kept []Finding, mistakes []string) {
	var all []suppression
	for _, comment := range file.Comments {
		if !strings.Contains(comment.Text, "flakewarden:") {
			continue
		}
		match := directive.FindStringSubmatch(comment.Text)
		if match == nil {
			continue
		}
		s := suppression{rules: strings.Fields(strings.ReplaceAll(match[2], ",", " "))}
		for _, id := range s.rules {
			if !slices.ContainsFunc(rules, func(r *Rule) bool { return r.ID == id }) {
				mistake := fmt.Sprintf(`line %d: no rule is called %.40q; put "--" before a reason`, comment.Line, id)
				mistakes = append(mistakes, mistake)
			}
		}
		if match[1] == "" {
			s.line = subject(comment, lines)
		}
		all = append(all, s)
	}
	for _, f := range findings {
		f.Tests = slices.DeleteFunc(slices.Clone(f.Tests), func(t *syntax.Test) bool {
			return slices.ContainsFunc(all, func(s suppression) bool {
				coversLine := s.line == 0 || s.line == f.Line || s.line == int(t.Node.Line)
				return coversLine && (len(s.rules) == 0 || slices.Contains(s.rules, f.Rule.ID))
			})
		})
		if len(f.Tests) > 0 {
			kept = append(kept, f)
		}
	}
	return kept, mistakes
}

// subject returns the line that a comment is about: its own, or else the next that is not a comment or an annotation.
func subject(comment syntax.Comment, lines []string) int {
	aside := func(n int) bool {
		if n > len(lines) {
			return false
		}
		text := strings.TrimSpace(lines[n-1])
		annotation := strings.HasPrefix(text, "@") && !strings.HasSuffix(text, "{")
		return annotation || strings.HasPrefix(text, "//") || strings.HasPrefix(text, "/*") || strings.HasPrefix(text, "#")
	}
	if !aside(comment.Line) {
		return comment.Line
	}
	next := comment.EndLine + 1
	for aside(next) {
		next++
	}
	return next
}
