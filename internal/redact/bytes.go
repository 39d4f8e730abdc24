package redact

import "strings"

const (
	digits    = "0123456789"
	lowerCase = "abcdefghijklmnopqrstuvwxyz"
	upperCase = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// reach is how far from a name or a flag its context is read. The bound keeps the whole linear.
const reach = 240

func isDigit(c byte) bool        { return '0' <= c && c <= '9' }
func isUpper(c byte) bool        { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool        { return 'a' <= c && c <= 'z' }
func isLetter(c byte) bool       { return isLower(c | 0x20) }
func isAlphanumeric(c byte) bool { return isDigit(c) || isLetter(c) }
func isNameByte(c byte) bool     { return isAlphanumeric(c) || c == '_' || c == '-' }

func isOneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }
func consistsOf(s, set string) bool   { return strings.TrimLeft(s, set) == "" }

// byteAt returns 0 outside s.
func byteAt(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

func skipUntil(s string, i int, stops string) int {
	if n := strings.IndexAny(s[i:], stops); n >= 0 {
		return i + n
	}
	return len(s)
}

// textAfter returns what is within reach from i on.
func textAfter(s string, i int) string { return s[i:min(len(s), i+reach)] }

// lineBefore returns what is within reach of the line before i.
func lineBefore(s string, i int) string {
	s = s[max(0, i-reach):i]
	return s[strings.LastIndexByte(s, '\n')+1:]
}

// setOf returns the set of the words, which spaces separate.
func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
