package repair

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/internal/snapshot/locator"
	"github.com/flakewarden/flakewarden/internal/text"
)

// statement is a line of source, with the lines that continue it.
type statement struct {
	// code has no comments, and bare no insides of strings either. Both have their white space collapsed.
	code, bare string
	// within holds the code of the statements whose blocks it is in, outermost first.
	within []string
}

var (
	// escapes are the ways to keep a test from running, or its failure from counting.
	escapes = regexp.MustCompile(`(?i)\b(?:skip\w*|x(?:it|test|describe|fail)|fixme|only|todo|pending|ignored?|disabled|` +
		`assume\w*|\w*exit|goto|catch|except|rescue|recover|suppress|finally|` +
		`retries|retry|reruns?|flaky|expected_?failure|test\.fail)\b|(?m:^\s*@\w+)`)
	leaves   = regexp.MustCompile(`\b(?:return|break|continue|yield)\b`)
	function = regexp.MustCompile(`\b(?:func|function|def|fun)\b|=>|->`)
	loop     = regexp.MustCompile(`^(?:for|while|do)\b`)
	word     = regexp.MustCompile(`[A-Za-z_$][\w$]*`)
	// assigned matches what a statement gives a value or a meaning to.
	assigned = regexp.MustCompile(`^([^=(]*?)(?:[-+*/:|&?]?=[^=>]|\+\+|--)|^(?:async )?(?:func|function|def|class) (\w+)`)
	keywords = []string{
		"const", "let", "var", "val", "final", "await", "async", "if", "for", "range", "in", "of",
		"new", "self", "this", "_", "nil", "null",
	}
)

// checkAssertions returns why the edited source may check less than the old
// one. It reads statements and not meaning, so it refuses some sound edits, and a person still has to read the rest.
func checkAssertions(file, old, edited string) error {
	_, oldBare := locator.Mask(file, old)
	_, newBare := locator.Mask(file, edited)
	had := escapes.FindAllString(oldBare, -1)
	for _, escape := range escapes.FindAllString(newBare, -1) {
		i := slices.Index(had, escape)
		if i < 0 {
			return fmt.Errorf("it adds %q, which may keep the test from failing", strings.TrimSpace(escape))
		}
		had = slices.Delete(had, i, i+1)
	}
	if strings.Count(edited, "go:build") != strings.Count(old, "go:build") {
		return errors.New("it changes a build constraint")
	}
	was, is := statements(file, old), statements(file, edited)
	compared := comparedNames(was)
	// What an assertion rests on has to stay as it is, in its order and its blocks. New assertions are welcome.
	guarded := func(s statement) bool {
		isCompared := func(name string) bool { return compared[name] }
		return escapes.MatchString(s.bare) || s.leavesAnyOf(was) || slices.ContainsFunc(s.assigns(), isCompared)
	}
	next := 0
	rest := slices.DeleteFunc(slices.Clone(was), func(s statement) bool { return !s.asserts() && !guarded(s) })
	for _, s := range is {
		if next < len(rest) && s.code == rest[next].code && slices.Equal(s.within, rest[next].within) {
			next++
		} else if guarded(s) && !slices.ContainsFunc(rest[next:], func(t statement) bool { return t.code == s.code }) {
			return fmt.Errorf("it adds %q, which bears on an assertion", text.Line(s.code, 100))
		}
	}
	if next < len(rest) {
		return fmt.Errorf("it changes or moves %q, which is or bears on an assertion", text.Line(rest[next].code, 100))
	}
	return nil
}

var checks = regexp.MustCompile(`\b(?:raise|throw|panic|raises)\b|\b(?i:check|must|ensure)\w*\(`)

func (s statement) asserts() bool {
	return locator.Assertion.MatchString(s.bare) || checks.MatchString(s.bare)
}

func (s statement) assigns() []string {
	m := assigned.FindStringSubmatch(strings.TrimPrefix(s.bare, "if "))
	if m == nil {
		return nil
	}
	isKeyword := func(name string) bool { return slices.Contains(keywords, name) }
	return slices.DeleteFunc(word.FindAllString(m[1]+m[2], -1), isKeyword)
}

// leavesAnyOf reports whether s returns from a function, or breaks from a loop, that is among the old statements.
func (s statement) leavesAnyOf(old []statement) bool {
	at := leaves.FindStringIndex(s.bare)
	if at == nil || function.MatchString(s.bare[:at[0]]) {
		return false
	}
	for _, header := range slices.Backward(s.within) {
		if function.MatchString(header) || s.bare[at[0]:at[1]] != "return" && loop.MatchString(header) {
			return slices.ContainsFunc(old, func(t statement) bool { return t.code == header })
		}
	}
	return true
}

// comparedNames returns the names in the assertions, and in the conditions and loops around them.
func comparedNames(all []statement) map[string]bool {
	names := map[string]bool{}
	for _, s := range all {
		if !s.asserts() {
			continue
		}
		conditions := slices.DeleteFunc(slices.Clone(s.within), function.MatchString)
		for _, name := range word.FindAllString(s.bare+" "+strings.Join(conditions, " "), -1) {
			names[name] = true
		}
	}
	return names
}

// opensBlock matches the code before a brace that starts a block, as against a literal.
var opensBlock = regexp.MustCompile(`(?:\)|=>|->|^|\b(?:try|else|do|finally))\s*$|` +
	`^\s*(?:\}\s*else\s+)?(?:if|for|switch|select|func|class|public|namespace)\b|\bfunc\(`)

// statements splits source by its brackets, or for Python and Ruby by its indentation.
func statements(file, src string) (all []statement) {
	type block struct {
		header string
		// level is the header's indentation, or the number of brackets that were open at its brace.
		level int
	}
	code, bare := locator.Mask(file, src)
	byIndent := slices.Contains([]string{".py", ".rb"}, path.Ext(file))
	var blocks []block
	start, depth, base := 0, 0, 0
	emit := func(end int) {
		written := code[start:end]
		s := statement{
			code: strings.Join(strings.Fields(written), " "),
			bare: strings.Join(strings.Fields(bare[start:end]), " "),
		}
		start = end
		if strings.Trim(s.code, "{}();, ") == "" {
			return
		}
		indent := len(written) - len(strings.TrimLeft(written, " \t"))
		for byIndent && len(blocks) > 0 && blocks[len(blocks)-1].level >= indent {
			blocks = blocks[:len(blocks)-1]
		}
		for _, b := range blocks {
			s.within = append(s.within, b.header)
		}
		all = append(all, s)
		if byIndent {
			blocks = append(blocks, block{s.code, indent})
		}
	}
	for i := range len(bare) {
		switch c := bare[i]; {
		case c == '{' && !byIndent && opensBlock.MatchString(bare[start:i]):
			emit(i + 1)
			header := ""
			if len(all) > 0 {
				header = all[len(all)-1].code
			}
			depth++
			blocks, base = append(blocks, block{header, base}), depth
		case c == '}' && !byIndent && depth == base && len(blocks) > 0:
			emit(i)
			depth, base, blocks = depth-1, blocks[len(blocks)-1].level, blocks[:len(blocks)-1]
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth = max(depth-1, base)
		case depth == base && c == '\n' && !continued(bare[start:i], bare[i:]),
			depth == base && c == ';' && !byIndent && !hasClauses.MatchString(bare[start:i]):
			emit(i + 1)
		}
	}
	emit(len(bare))
	return all
}

var (
	endsOpen    = regexp.MustCompile(`(?:[.\\=]|&&|\|\||^\s*(?:if|while|else)\b[^:{;]*)\s*$`)
	startsOnOld = regexp.MustCompile(`^\s*(?:\.|&&|\|\||\?)`)
	// hasClauses matches the headers that Go divides with semicolons.
	hasClauses = regexp.MustCompile(`^\s*(?:\}\s*else\s+)?(?:if|for|switch) [^(]`)
)

// continued reports whether a statement goes on past the end of a line.
func continued(before, after string) bool {
	return endsOpen.MatchString(before) || startsOnOld.MatchString(after)
}
