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

// suppressions holds the rules that are silenced, by line. Line 0 is the whole file, and "" every rule.
type suppressions map[int][]string

// covers reports whether a rule is silenced on a line, or in the whole of the test or function that runs it.
func (s suppressions) covers(rule string, line int, runner *syntax.Node) bool {
	silenced := slices.Concat(s[0], s[line], s[int(runner.Line)])
	return slices.Contains(silenced, "") || slices.Contains(silenced, rule)
}

// Suppress drops the findings that comments silence, and says which comments name no rule.
// lines holds the source.
func Suppress(
	rules []*Rule, file *syntax.File, findings []Finding, lines []string,
) (kept []Finding, mistakes []string) {
	all, mistakes := readSuppressions(rules, file, lines)
	for _, f := range findings {
		f.Tests = slices.DeleteFunc(slices.Clone(f.Tests), func(t *syntax.Test) bool {
			return all.covers(f.Rule.ID, f.Line, t.Node)
		})
		if len(f.Tests) > 0 {
			kept = append(kept, f)
		}
	}
	return kept, mistakes
}

func readSuppressions(rules []*Rule, file *syntax.File, lines []string) (all suppressions, mistakes []string) {
	all = suppressions{}
	for _, comment := range file.Comments {
		if !strings.Contains(comment.Text, "flakewarden:") {
			continue
		}
		match := directive.FindStringSubmatch(comment.Text)
		if match == nil {
			continue
		}
		ids := strings.Fields(strings.ReplaceAll(match[2], ",", " "))
		for _, id := range ids {
			if !slices.ContainsFunc(rules, func(r *Rule) bool { return r.ID == id }) {
				mistake := fmt.Sprintf(`line %d: no rule is called %.40q; put "--" before a reason`, comment.Line, id)
				mistakes = append(mistakes, mistake)
			}
		}
		if len(ids) == 0 {
			ids = []string{""}
		}
		line := 0
		if match[1] == "" {
			line = subject(comment, lines)
		}
		all[line] = append(all[line], ids...)
	}
	return all, mistakes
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
