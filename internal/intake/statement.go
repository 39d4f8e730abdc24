package intake

import (
	"regexp"
	"slices"
	"strings"
)

// How many lines of a statement count: up to the one that a trace names, and from it on.
const (
	linesBefore = 4
	linesFrom   = 6
)

// maxLookBack is how far above a line its statement may start.
const maxLookBack = 200

// sourceFile says which statement stands on a line, in words that survive edits elsewhere in the file.
type sourceFile struct {
	lines  []line
	blocks []*block // of each line; nil for one without code
	// heads marks the lines that open a function, a test or a branch, whose body is not part of their statement.
	heads      []bool
	statements map[int]statement // by line, for the blocks that were asked about
}

type statement struct {
	text string
	// nth counts the statements of the block that have this text, from 1.
	nth int
}

func newSourceFile(content []byte, extension string) *sourceFile {
	f := &sourceFile{lines: splitLines(content, extension), statements: map[int]statement{}}
	f.blocks, f.heads = findBlocks(f.lines)
	return f
}

// statementAt returns the text, fit to keep, of the statement on a line, and which one
// of its block with that text it is. Both count from 1. A nil file has no statements.
func (f *sourceFile) statementAt(number int) (text string, nth int) {
	at := number - 1
	if f == nil || at >= len(f.lines) || f.blocks[at] == nil {
		return "", 0
	}
	if _, known := f.statements[at]; !known {
		f.readBlock(f.blocks[at])
	}
	return f.statements[at].text, f.statements[at].nth
}

func (f *sourceFile) readBlock(b *block) {
	starts := map[string][]int{} // Several lines of one statement may give one text, which is no repeat.
	for _, at := range b.lines {
		start := f.start(at)
		text := scrubStatement(f.join(start, at) + f.failAfter(at))
		seen := starts[text]
		if len(seen) == 0 || seen[len(seen)-1] != start {
			starts[text] = append(seen, start)
		}
		f.statements[at] = statement{text, len(starts[text])}
	}
}

var bareFail = regexp.MustCompile(`^\w+\.Fail(?:Now)?\(\)$`)

// failAfter returns Go's t.Fail, if that is the next line. It prints nothing, so a t.Log before it is its message.
func (f *sourceFile) failAfter(at int) string {
	if at+1 < len(f.lines) && strings.Contains(f.lines[at].code, ".Log") && bareFail.MatchString(f.lines[at+1].code) {
		return "; " + f.lines[at+1].code
	}
	return ""
}

// followsOn reports whether the code cannot be the start of a statement.
func followsOn(code string) bool {
	return code != "" && strings.IndexByte(")]}", code[0]) >= 0 || isLink(code)
}

// isLink reports whether the code is a further call in a chain.
func isLink(code string) bool {
	return strings.HasPrefix(code, ".") && !strings.HasPrefix(code, "...") || strings.HasPrefix(code, "?.")
}

// start returns the first line of the statement that the line at is part of.
func (f *sourceFile) start(at int) int {
	if !followsOn(f.lines[at].code) && !f.lines[at].quoted {
		return at
	}
	// What the line opens again, as in "}, func() {", is not looked for above it.
	code := f.lines[at].code
	open := min(f.lines[at].opens, len(strings.TrimLeft(code, ")]}"))-len(code))
	for i := at - 1; i >= max(at-maxLookBack, 0); i-- {
		l := f.lines[i]
		if open += l.opens; open >= 0 && l.code != "" && !followsOn(l.code) && !l.quoted {
			return i
		}
	}
	return at
}

var trailingOperator = regexp.MustCompile(`(?:[,\\]|[^.]\.|[^+]\+|&&|\|\||[=!<>]=|[=-]>|\s[-*/%&|<>=])$`)

// join returns the statement that starts on one line, as seen from another.
func (f *sourceFile) join(start, at int) string {
	var parts []string
	open := 0
	for i := start; i < at; i++ {
		open += f.lines[i].opens
		if code := f.lines[i].code; code != "" && (i == start || !f.heads[start]) {
			parts = append(parts, code)
		}
	}
	if len(parts) > linesBefore {
		parts = slices.Delete(parts, linesBefore/2, len(parts)-linesBefore/2)
	}
	limit, goesOn := len(parts)+linesFrom, true
	for i := at; i < len(f.lines) && len(parts) < limit; i++ {
		l := f.lines[i]
		if l.code == "" {
			continue
		}
		// Each link of a chain may be an assertion of its own, so one does not take in the next.
		if !goesOn && !l.quoted && (!isLink(l.code) || isLink(f.lines[at].code)) {
			break
		}
		parts, open = append(parts, l.code), open+l.opens
		if f.heads[i] && i == at {
			break
		}
		goesOn = open > 0 || open == 0 && trailingOperator.MatchString(l.code[max(len(l.code)-2, 0):])
	}
	return strings.Join(parts, " ")
}
