package escape

import (
	"strings"

	"github.com/flakewarden/flakewarden/internal/text"
)

// Code returns s as a Markdown code span on one line, of about limit bytes at most.
func Code(s string, limit int) string {
	s = defuse(text.Line(s, limit))
	if s == "" {
		return ""
	}
	ticks := backticks(s, 1)
	if len(ticks) > 1 {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

// Fence returns s as a fenced block of Markdown, of about limit bytes at most.
// It must stand at the start of a line.
func Fence(s, language string, limit int) string {
	var body strings.Builder
	for line := range strings.Lines(text.Head(strings.TrimRight(text.Clean(s), "\n"), limit) + "\n") {
		body.WriteString(defuse(line))
	}
	ticks := backticks(body.String(), 3)
	return ticks + language + "\n" + body.String() + ticks + "\n"
}

// markup is every character that can start markup, a mention, a reference, an emoji or a link.
const markup = "`*[]<>|\\@#&~$_"

// Prose returns a sentence as one line of Markdown, with each word that could be
// markup in a code span.
func Prose(s string, limit int) string {
	words := strings.Fields(text.Line(s, limit))
	for i, w := range words {
		inner := strings.TrimRight(w, ".,;:")
		startsBlock := i == 0 && strings.Trim(w, "-+=.)0123456789") == "" || i == 0 && w[0] == '/'
		mayLink := strings.Contains(inner, ":") || strings.Contains(w, "www.")
		if strings.ContainsAny(w, markup) || mayLink || strings.HasPrefix(w, ":") || startsBlock {
			words[i] = Code(inner, limit) + w[len(inner):]
		}
	}
	return strings.Join(words, " ")
}

// defuse breaks what is read from the raw text, where code spans do not protect:
// runner commands, and the comments that bots use as markers.
func defuse(s string) string { return strings.ReplaceAll(Inert(s), "<!--", "<! --") }

// backticks returns a run of at least that many that s does not contain.
func backticks(s string, least int) string {
	longest, run := 0, 0
	for _, c := range []byte(s) {
		if run++; c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", max(longest+1, least))
}
