package redact

import (
	"sort"
	"strconv"
	"strings"
)

// throughEscapes runs find on s, and on what s says once its escapes are undone:
// JSON inside JSON, a URL inside a URL, markup inside XML.
func throughEscapes(s string, find func(string) []span) []span {
	const deepest = 4
	var search func(s string, depth int) []span
	search = func(s string, depth int) []span {
		found := find(s)
		if depth == deepest {
			return found
		}
		if plain, undone := unescape(s); len(undone) > 0 {
			for _, p := range search(plain, depth+1) {
				if !p.empty() {
					found = append(found, span{undone.source(p.start).start, undone.source(p.end - 1).end})
				}
			}
		}
		return found
	}
	return search(s, 0)
}

// An escape says where an escape was in the original text, and where its meaning is in the plain one.
type escape struct{ plain, original span }

type escapes []escape

// source returns the part of the original text that gave the byte at i of the plain one.
func (e escapes) source(i int) span {
	n := sort.Search(len(e), func(n int) bool { return e[n].plain.start > i })
	if n > 0 {
		last := e[n-1]
		if i < last.plain.end {
			return last.original
		}
		i += last.original.end - last.plain.end
	}
	return span{i, i + 1}
}

// unescape undoes one level of escapes, and drops colour codes.
func unescape(s string) (string, escapes) {
	var b strings.Builder
	var undone escapes
	done := 0
	for i := 0; i < len(s); i++ {
		if c := s[i]; c != '\\' && c != '%' && c != '&' && c != '\x1b' {
			continue
		}
		meaning, length := escapeAt(s[i:])
		if length == 0 {
			continue
		}
		b.Grow(len(s) - b.Len())
		b.WriteString(s[done:i])
		undone = append(undone, escape{span{b.Len(), b.Len() + len(meaning)}, span{i, i + length}})
		b.WriteString(meaning)
		done = i + length
		i = done - 1
	}
	if done > 0 {
		b.WriteString(s[done:])
	}
	return b.String(), undone
}

var spelledEscapes = [][2]string{
	{`\"`, `"`}, {`\'`, `'`}, {`\\`, `\`}, {`\/`, `/`}, {`\n`, "\n"}, {`\r`, "\r"}, {`\t`, "\t"},
	{"&quot;", `"`}, {"&#34;", `"`}, {"&apos;", `'`}, {"&#39;", `'`}, {"&#x27;", `'`},
	{"&lt;", "<"}, {"&gt;", ">"}, {"&amp;", "&"}, {"&#10;", "\n"},
}

// escapeAt returns the meaning and the length of the escape that s starts with, or a length of zero.
func escapeAt(s string) (meaning string, length int) {
	if strings.HasPrefix(s, "\x1b[") {
		if rest := strings.TrimLeft(s[2:], digits+";"); byteAt(rest, 0) == 'm' {
			return "", len(s) - len(rest) + 1
		}
	}
	for _, prefix := range [...]string{"%", `\u00`, `\x`} {
		if end := len(prefix) + 2; len(s) >= end && strings.HasPrefix(s, prefix) {
			if c, err := strconv.ParseUint(s[len(prefix):end], 16, 7); err == nil {
				return string(rune(c)), end
			}
		}
	}
	for _, e := range spelledEscapes {
		if strings.HasPrefix(s, e[0]) {
			return e[1], len(e[0])
		}
	}
	return "", 0
}
