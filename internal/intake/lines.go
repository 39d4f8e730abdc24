package intake

import (
	"bytes"
	"io"
	"strings"

	"github.com/flakewarden/flakewarden/internal/text"
)

// line is a line of source code.
type line struct {
	// code is trimmed and has no comments.
	code   string
	indent int
	// opens is how many more brackets the line opens than it closes.
	opens int
	// quoted is whether the line starts inside a string.
	quoted bool
}

// lexer knows just enough of a language to tell code from comments and strings.
type lexer struct {
	// hashComments stands for "#", in place of "//" and "/*".
	hashComments bool
	// rawBackticks is whether a backslash between backticks is an ordinary character.
	rawBackticks bool
	// closer ends the comment or string that the last line left open.
	closer string
}

// splitLines reads a file with that extension, however an editor saved it.
func splitLines(content []byte, extension string) []line {
	decoded, _ := io.ReadAll(text.NewReader(bytes.NewReader(content))) // Memory cannot fail.
	l := lexer{rawBackticks: extension == ".go"}
	switch extension {
	case ".py", ".rb", ".ex", ".exs", ".feature", ".sh":
		l.hashComments = true
	}
	var lines []line
	for s := range strings.Lines(string(decoded)) {
		lines = append(lines, l.line(s))
	}
	return lines
}

const endOfComment = "*/"

func (l *lexer) line(s string) line {
	out := line{indent: len(s) - len(strings.TrimLeft(s, " \t")), quoted: l.closer != "" && l.closer != endOfComment}
	var code strings.Builder
	for s != "" {
		n := 1
		switch {
		case l.closer == endOfComment:
			var closed bool
			if _, s, closed = strings.Cut(s, endOfComment); closed {
				l.closer = ""
			}
			continue
		case l.closer != "":
			if n = endOfString(s, l.closer, l.rawBackticks); n < 0 {
				n = len(s)
			} else {
				l.closer = ""
			}
		case l.hashComments && s[0] == '#', !l.hashComments && strings.HasPrefix(s, "//"):
			s = ""
			continue
		case !l.hashComments && strings.HasPrefix(s, "/*"):
			s, l.closer = s[len("/*"):], endOfComment
			continue
		case strings.HasPrefix(s, `"""`), strings.HasPrefix(s, `'''`):
			n, l.closer = 3, s[:3]
		case s[0] == '`':
			l.closer = "`"
		case s[0] == '"', s[0] == '\'':
			n += max(endOfString(s[1:], s[:1], false), 0) // A lone one is an apostrophe, or a lifetime in Rust.
		case s[0] == '\\': // as in a regular expression
			n = min(2, len(s))
		case strings.IndexByte("([{", s[0]) >= 0:
			out.opens++
		case strings.IndexByte(")]}", s[0]) >= 0:
			out.opens--
		}
		code.WriteString(s[:n])
		s = s[n:]
	}
	out.code = strings.TrimSpace(code.String())
	return out
}

// endOfString returns the index just past the closing quote, or -1.
func endOfString(s, quote string, raw bool) int {
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && !raw {
			i++
		} else if strings.HasPrefix(s[i:], quote) {
			return i + len(quote)
		}
	}
	return -1
}
