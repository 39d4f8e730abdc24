package locator

import (
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// syntax is what differs between the languages that UI tests are written in.
type syntax int

const (
	javaScript syntax = iota
	python
	java
	kotlin
	cSharp
	golang
	ruby
)

func syntaxOf(file string) (syntax, bool) {
	switch strings.ToLower(path.Ext(file)) {
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts":
		return javaScript, true
	case ".py":
		return python, true
	case ".java":
		return java, true
	case ".kt":
		return kotlin, true
	case ".cs":
		return cSharp, true
	case ".go":
		return golang, true
	case ".rb":
		return ruby, true
	}
	return 0, false
}

// IsSource reports whether the file's name is that of source code in which selectors can be replaced.
func IsSource(file string) bool {
	_, ok := syntaxOf(file)
	return ok
}

// literal is a string in source code, with its prefix and its quotes.
type literal struct {
	start, end int
	quote      byte
	value      string
	// computed marks a string that has expressions in it, and so no known value.
	computed bool
}

var literalStart = regexp.MustCompile("^([rRfFuUbB]{0,2}|[@$]{1,2})(\"\"\"|'''|[\"'`])")

// readLiteral reads the string that starts at src[start], if one does.
func (x syntax) readLiteral(src string, start int) (literal, bool) {
	head := src[start:min(start+len(`rb"""`), len(src))]
	if !strings.ContainsAny(head, "\"'`") {
		return literal{}, false
	}
	m := literalStart.FindStringSubmatch(head)
	if m == nil {
		return literal{}, false
	}
	prefix, closing := strings.ToLower(m[1]), m[2]
	raw := strings.ContainsAny(prefix, "r@") || x == golang && closing == "`"
	lit := literal{start: start, quote: closing[0]}
	var value strings.Builder
	for rest := src[start+len(m[0]):]; rest != ""; {
		switch {
		case strings.Contains(prefix, "@") && strings.HasPrefix(rest, `""`):
			value.WriteByte('"')
			rest = rest[2:]
		case strings.HasPrefix(rest, closing):
			lit.end, lit.value = len(src)-len(rest)+len(closing), value.String()
			lit.computed = x.interpolates(prefix, src[start:lit.end])
			return lit, true
		case rest[0] == '\n' && len(closing) == 1 && closing != "`":
			return literal{}, false
		case rest[0] == '\\' && len(rest) > 1 && !raw:
			rest = x.unescape(&value, rest, lit.quote)
		default:
			value.WriteByte(rest[0])
			rest = rest[1:]
		}
	}
	return literal{}, false
}

// unescape writes what the escape at the start of s stands for, and returns the rest.
func (x syntax) unescape(value *strings.Builder, s string, quote byte) string {
	plain := s[1] == '\\' || s[1] == quote
	if x == ruby && quote == '\'' && !plain {
		value.WriteByte('\\')
		return s[1:]
	}
	if r, _, rest, err := strconv.UnquoteChar(s, 0); err == nil {
		value.WriteRune(r)
		return rest
	}
	if x == python && s[1] != '"' && s[1] != '\'' {
		value.WriteByte('\\')
	}
	value.WriteByte(s[1])
	return s[2:]
}

func (x syntax) interpolates(prefix, written string) bool {
	return strings.ContainsAny(prefix, "f$") && strings.Contains(written, "{") ||
		written[0] == '`' && strings.Contains(written, "${") ||
		x == ruby && written[0] == '"' && strings.Contains(strings.ReplaceAll(written, `\#`, ""), "#{")
}

// quote returns s as a string literal, in the preferred quotes unless others need fewer escapes.
func (x syntax) quote(s string, preferred byte) string {
	q := '"'
	singleQuotes := x == javaScript || x == python || x == ruby && !strings.ContainsFunc(s, unprintable)
	double, single := strings.Count(s, `"`), strings.Count(s, "'")
	if singleQuotes && (single < double || single == double && preferred != '"') {
		q = '\''
	}
	var b strings.Builder
	b.WriteRune(q)
	for i, r := range s {
		switch {
		case r == q, r == '\\', x == kotlin && r == '$',
			x == ruby && q == '"' && r == '#' && strings.IndexAny(s[i+1:], "{$@") == 0:
			b.WriteString(`\` + string(r))
		case r == '\n': // Java reads \u000a as the end of the line.
			b.WriteString(`\n`)
		case r == '\r':
			b.WriteString(`\r`)
		case unprintable(r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
	}
	b.WriteRune(q)
	return b.String()
}

func unprintable(r rune) bool { return r <= 0xffff && !unicode.IsPrint(r) }

// commentEnd returns where the comment that starts at src[at] ends, or at if none starts there.
func (x syntax) commentEnd(src string, at int) int {
	rest, closing := src[at:], ""
	switch hash := x == python || x == ruby; {
	case hash && rest[0] == '#', !hash && strings.HasPrefix(rest, "//"):
		closing = "\n"
	case !hash && strings.HasPrefix(rest, "/*"):
		closing = "*/"
	default:
		return at
	}
	if n := strings.Index(rest[1:], closing); n >= 0 {
		return at + 1 + n + len(closing)
	}
	return len(src)
}

// Mask returns src with its comments blanked out as code, and with the insides
// of its strings blanked out too as bare. Offsets and lines stay as they are.
func Mask(file, src string) (code, bare string) {
	x, _ := syntaxOf(file)
	withStrings, without := []byte(src), []byte(src)
	blank := func(b []byte) {
		for i := range b {
			if b[i] != '\n' && b[i] != '\r' {
				b[i] = ' '
			}
		}
	}
	for at := 0; at < len(src); {
		if lit, ok := x.readLiteral(src, at); ok {
			blank(without[at+1 : lit.end-1])
			at = lit.end
			continue
		}
		end := x.commentEnd(src, at)
		blank(withStrings[at:end])
		blank(without[at:end])
		at = max(end, at+1)
	}
	return string(withStrings), string(without)
}

var patternLiteral = regexp.MustCompile(`^/((?:\\.|[^/\\\n])+)/([a-z]*)`)

// readPattern reads a JavaScript regular expression at the start of s. The end is 0 if there is none.
func readPattern(s string) (pattern string, end int) {
	m := patternLiteral.FindStringSubmatch(s)
	if m == nil {
		return "", 0
	}
	if strings.Contains(m[2], "i") {
		return "(?i)" + m[1], len(m[0])
	}
	return m[1], len(m[0])
}

func writePattern(pattern string) string {
	if body, ok := strings.CutPrefix(pattern, "(?i)"); ok {
		return "/" + body + "/i"
	}
	return "/" + pattern + "/"
}
