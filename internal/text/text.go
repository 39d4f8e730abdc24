// Package text decodes, cleans and shortens the untrusted text that tests and runners write.
package text

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

var escapeSequence = regexp.MustCompile("\x1b(?:\\[[0-?]*[ -/]*[@-~]|\\][^\a\x1b\n]*(?:\a|\x1b\\\\))")

// Clean returns valid UTF-8 with plain newlines, and without colour codes or other control characters.
func Clean(s string) string {
	if isPlain(s) {
		return s
	}
	if strings.Contains(s, "\x1b") {
		s = escapeSequence.ReplaceAllString(s, "")
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return '\n'
		case r == '\n', r == '\t':
			return r
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r), r == '\ufeff':
			return -1
		}
		return r
	}, strings.ReplaceAll(s, "\r\n", "\n"))
}

func isPlain(s string) bool {
	for i := range len(s) {
		if c := s[i]; c > '~' || c < ' ' && c != '\n' && c != '\t' {
			return false
		}
	}
	return true
}

// Line returns s as one clean line of at most limit bytes.
func Line(s string, limit int) string {
	return Head(strings.Join(strings.Fields(Clean(s)), " "), limit)
}

const ellipsis = "…"

// Head returns at most limit bytes from the start of s, ending in an ellipsis if it had to cut.
func Head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	end := max(limit-len(ellipsis), 0)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + ellipsis
}

// Ends returns at most limit bytes of s, cutting from the middle: traces and
// logs say most at their start and their end.
func Ends(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	head := Head(s, limit/2)
	start := min(len(s)-(limit-len(head)), len(s))
	for start < len(s) && !utf8.RuneStart(s[start]) {
		start++
	}
	return head + s[start:]
}

// Join is [strings.Join] of the parts that are not empty.
func Join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// Spaced returns a name such as "real_defect" as people read it.
func Spaced[S ~string](name S) string { return strings.ReplaceAll(string(name), "_", " ") }

// Place returns "file:line", or the file alone if the line is zero.
func Place(file string, line int) string {
	if line == 0 {
		return file
	}
	return file + ":" + strconv.Itoa(line)
}

// Count returns "1 run" or "3 runs".
func Count(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "s"), strings.HasSuffix(noun, "ch"):
		return fmt.Sprintf("%d %ses", n, noun)
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Thousands returns "1,234,567".
func Thousands(n int) string {
	s := strconv.Itoa(n)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// Last returns "last run" or "last 3 runs".
func Last(n int, noun string) string {
	if n == 1 {
		return "last " + noun
	}
	return "last " + Count(n, noun)
}

// Some returns "a, b" or "a, b, c and 2 more".
func Some(items []string) string {
	const shown = 3
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
	}
	return strings.Join(items, ", ")
}

// Percent returns a share from 0 to 1 as "5%" or "0.498%".
func Percent(share float64) string { return fmt.Sprintf("%.3g%%", 100*share) }

// ShortCommit abbreviates a commit's hash as git does.
func ShortCommit(commit string) string {
	hash, suffix, marked := strings.Cut(commit, "+") // "+dirty.DIGEST" or "+merge.RUN"
	switch {
	case len(hash) < 40 || strings.Trim(hash, "0123456789abcdef") != "":
		return commit
	case marked:
		mark, _, _ := strings.Cut(suffix, ".")
		return hash[:7] + "+" + mark
	}
	return hash[:7]
}
