package redact

import (
	"regexp"
	"strings"
)

var (
	keyMarker = regexp.MustCompile(`-----(BEGIN|END) [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----`)
	// A line of a key may follow a log's timestamp, or an escaped newline.
	keyLines = regexp.MustCompile(`^(?:(?:\s|\\+[nr])*(?:[A-Za-z0-9+/=]{16,}|` +
		`(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*)` +
		`|\r?\n[^\n]{0,60}?[A-Za-z0-9+/=]{60,})*(?:(?:\r?\n|\\+n)[A-Za-z0-9+/=]+$)?`)
)

// privateKeys finds PEM blocks, even those that have lost their start or their end.
func privateKeys(found []span, s string) []span {
	for start, end := nextPrivateKey(s, 0); end != 0; start, end = nextPrivateKey(s, end) {
		found = append(found, span{start, end})
	}
	return found
}

func nextPrivateKey(s string, from int) (start, end int) {
	if !strings.Contains(s[from:], "PRIVATE KEY") {
		return 0, 0
	}
	for {
		m := keyMarker.FindStringSubmatchIndex(s[from:])
		if m == nil {
			return 0, 0
		}
		start, end = from+m[0], from+m[1]
		if s[from+m[2]] == 'E' {
			if first := startOfKeyLines(s[from:start]) + from; first < start {
				return first, end
			}
		} else if last := endOfKey(s[end:]) + end; last > end {
			return start, last
		}
		from = end
	}
}

// endOfKey returns the length of the key that follows a BEGIN marker.
func endOfKey(s string) int {
	const longestKey, lastLine = 16 << 10, 160
	m := keyMarker.FindStringSubmatchIndex(s)
	if m == nil {
		return len(keyLines.FindString(s))
	}
	body := len(keyLines.FindString(s[:m[0]]))
	if s[m[2]] == 'E' && (m[0]-body < lastLine || body > 0 && m[0] < longestKey) {
		return m[1]
	}
	return body
}

// startOfKeyLines returns where the lines of base64 at the end of s start.
func startOfKeyLines(s string) int {
	const keyLine = 40
	start := len(s)
	for end, lines := len(s), 0; ; lines++ {
		for end > 0 && strings.IndexByte(" \t\r\n", s[end-1]) >= 0 {
			end--
		}
		first := end
		for first > 0 && (isAlphanumeric(s[first-1]) || strings.IndexByte(`+/=\`, s[first-1]) >= 0) {
			first--
		}
		switch {
		case end-first >= keyLine:
			start = first
		case lines > 0 || first == end:
			return start
		}
		end = first
	}
}
