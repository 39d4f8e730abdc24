package redact

import (
	"regexp"
	"strings"
)

// These bound the work for each name, which keeps the whole linear.
const (
	longestWord  = 200
	longestValue = 16 << 10
)

// A value is a span without its quotes.
type value struct {
	span
	quoted bool
}

// valueAt returns the value that starts at i.
func valueAt(s string, i int) value {
	s = s[:min(len(s), i+longestValue)]
	if isOneOf(byteAt(s, i), "bur$") && isOneOf(byteAt(s, i+1), `"'`) { // b'bytes'
		i++
	}
	end := i
	if quote := byteAt(s, i); isOneOf(quote, "\"'`") {
		for end++; end < len(s) && s[end] != '\n' && s[end] != quote; end++ {
			if s[end] == '\\' && end+1 < len(s) {
				end++
			}
		}
		return value{span{i + 1, end}, true}
	}
	if strings.HasPrefix(s[i:], redacted) {
		return value{span: span{i, i + len(redacted)}}
	}
	for end < len(s) && !endsValue(s[end:]) {
		end++
	}
	return value{span: span{i, end}}
}

// endsValue lets a password hold punctuation, unless the text around it plainly goes on there.
func endsValue(s string) bool {
	switch s[0] {
	case ' ', '\t', '\r', '\n', '"', '\'', '`', '\\', '<', '\x1b':
		return true
	case '&', ';', ',', ')', '}', ']', '(', '>':
		if _, entity := escapeAt(s); entity > 0 {
			return true // The value is read again once that is undone.
		}
		return len(s) == 1 || !isAlphanumeric(s[1]) && !isOneOf(s[1], "!@#$%^*+_") || startsField(s[1:])
	}
	return false
}

// startsField reports whether s starts as the next field of a printed struct or a connection string does.
func startsField(s string) bool {
	i := 0
	for i < min(len(s)-2, longestWord) && isNameByte(s[i]) {
		i++
	}
	return i < len(s)-1 && (s[i] == ':' || s[i] == '=') && s[i+1] != ' '
}

// margin is what starts a line of a dump inside a diff or a report.
const margin = `\r?\n(?:[-+E>]?[ \t\x{a0}])*`

var (
	// container is a type or a list that printers put around a value.
	container = regexp.MustCompile(`^(?:` +
		`\([\w.*\[\]]+\) ?(?:\(len=\d+(?: cap=\d+)?\) )?` + // (string) (len=8)
		`|string\(\d+\) ` + // string(8)
		`|<[\w*\[\]]+(?: \| len:\d+, cap:\d+)?>: ` + // <string>:
		`|(?:\[\][\w.]+(?: \{\})?[{(]|(?:Some|Ok|Optional|string|bytearray|Secret\w*)[(\[]|\[) ?(?:` + margin + `)?)`)
	// call is any other bracket. It may hold the value, or the name under which to look the value up.
	call = regexp.MustCompile(`^&?(?:new )?[\w.:]*[({] ?(?:` + margin + `)?`)
	// byteDump is a list of bytes in decimal or hexadecimal, or the lines of a hex dump.
	byteDump = regexp.MustCompile(`^(?:(?:<Buffer )?((?:(?:0x)?[0-9a-f]{1,3},? ){7,}(?:0x)?[0-9a-f]{1,3})\b` +
		`|(00000000  .*\|(?:` + margin + `[0-9a-f]{8}  .*\|)*))`)
)

// unwrap returns where the value at i starts inside its containers, and whether one of them is a call.
func unwrap(s string, i int) (start int, called bool) {
	const deepest = 5
	for range deepest {
		rest := textAfter(s, i)
		if strings.HasPrefix(rest, redacted) || !strings.ContainsAny(rest[:min(len(rest), 40)], "([{<") {
			break
		}
		opening := container.FindString(rest)
		if opening == "" {
			if opening = call.FindString(rest); opening == "" || looksRandom(opening) {
				break
			}
			called = true
		}
		i += len(opening)
	}
	return i, called
}

// bytesAt returns the dump of bytes at i, if there is one.
func bytesAt(s string, i int) span {
	if c := byteAt(s, i); !isDigit(c) && c != '<' {
		return span{}
	}
	return firstGroup(byteDump, s, i)
}

// firstGroup matches at i, and returns the first group that took part.
func firstGroup(pattern *regexp.Regexp, s string, i int) span {
	m := pattern.FindStringSubmatchIndex(s[i:min(len(s), i+longestValue)])
	for g := 2; g < len(m); g += 2 {
		if m[g] >= 0 {
			return span{i + m[g], i + m[g+1]}
		}
	}
	return span{}
}
