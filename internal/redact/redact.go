// Package redact takes secrets out of text before it is stored, shown or sent.
package redact

import (
	"regexp"
	"strings"
)

const redacted = "[REDACTED]"

// Secrets replaces the tokens, passwords and keys in s with "[REDACTED]": those
// that have a well-known shape, and those that a name, header, flag or URL marks
// as secret. Text that merely speaks of tokens and passwords stays as it is.
// Redacting twice changes nothing more, and the time taken is linear in len(s).
func Secrets(s string) string {
	// Taking out one secret can lay bare another that was run together with it.
	const rounds = 4
	for range rounds {
		before := s
		for _, find := range [...]secretFinder{findPrivateKey, findURLPassword, findShapedToken, findNamedSecret} {
			s = redactAll(s, find)
		}
		if s == before {
			return s
		}
	}
	return redacted
}

// A secretFinder returns the bounds of the first secret at or after from, or
// an end of zero if there is none.
type secretFinder func(s string, from int) (start, end int)

func redactAll(s string, find secretFinder) string {
	start, end := find(s, 0)
	if end == 0 {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	done := 0
	for ; end != 0; start, end = find(s, done) {
		b.WriteString(s[done:start])
		b.WriteString(redacted)
		done = end
	}
	b.WriteString(s[done:])
	return b.String()
}

var (
	keyMarker = regexp.MustCompile(`-----(BEGIN|END) [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----`)
	// A line of a key may follow a log's timestamp, or an escaped newline.
	keyLines = regexp.MustCompile(`^(?:(?:\s|\\+[nr])*(?:[A-Za-z0-9+/=]{16,}|` +
		`(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*)` +
		`|\r?\n[^\n]{0,60}?[A-Za-z0-9+/=]{60,})*(?:(?:\r?\n|\\+n)[A-Za-z0-9+/=]+$)?`)
)

// findPrivateKey finds a PEM block, even one that has lost its start or its end.
func findPrivateKey(s string, from int) (start, end int) {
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

// findURLPassword finds the password in scheme://user:password@host, or a
// token that stands in for the user.
func findURLPassword(s string, from int) (start, end int) {
	for {
		i := strings.Index(s[from:], "://")
		if i < 0 {
			return 0, 0
		}
		from += i + len("://")
		authority := s[from:skipUntil(s, from, " \t\r\n/\"<>")]
		at := strings.LastIndexByte(authority, '@')
		if at < 0 {
			continue
		}
		user, password, _ := strings.Cut(authority[:at], ":")
		switch {
		case password != "" && !isPlaceholder(password):
			return from + len(user) + 1, from + at
		case len(user) >= 20 && looksRandom(user) && !strings.Contains(user, redacted):
			return from, from + len(user)
		}
	}
}

// tokenShapes are the credentials that can be told by their looks: one of the prefixes, which
// spaces separate, and then the rest. The prefixes keep the patterns away from nearly all text.
var tokenShapes = []struct{ prefixes, rest string }{
	{`ghp_ gho_ ghu_ ghs_ ghr_ npm_ hf_ api_org_ gsk_ dop_v1_ doo_v1_ dor_v1_ shpat_ shpss_ shpca_ shppa_ dapi
		rubygems_ lin_api_ bkua_ squ_ sqp_ sqa_ pul- xai- AKCp cmVmdGtu sntryu_ pplx- ntn_ pnu_ dp.pt. CLOJARS_`,
		`[A-Za-z0-9]{30,}`},
	{`github_pat_ dckr_pat_ CCIPAT_ glsa_ sk- GOCSPX- AIza pypi-AgE hvs. hvb. HRKU- PMAK- xkeysib- sha256~ fo1_`,
		`[\w-]{24,}`},
	{`glpat- glrt- gldt- glptt- glcbt- glft- glffct- glimt- glagent- gloas- glsoat- GR1348941 ya29. dt0c01. sq0atp-
		pscale_tkn_ pscale_oauth_ pscale_pw_`,
		`[\w-]{16,}(?:\.[\w-]+)*`},
	{`xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-`, `[A-Za-z0-9-]{15,}`},
	{`sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ whsec_`, `[A-Za-z0-9]{16,}`},
	{`AKIA ASIA`, `[A-Z0-9]{16}\b`},
	{`ATATT3 sntrys_ glc_ ops_eyJ fm2_ ABSK`, `[\w=+/-]{40,}`},
	{`AGE-SECRET-KEY-1`, `[A-Z0-9]{40,}`},
	{`SG.`, `[\w-]{20,}\.[\w-]{30,}`},
	{`eyJ`, `[\w-]{8,}\.[\w-]{2,}(?:\.[\w-]*){0,3}`}, // JWT
	{`hooks.slack.com/ discord.com/api/webhooks/`, `[\w/-]{30,}`},
}

type tokenPrefix struct {
	text string
	rest *regexp.Regexp
}

var tokenPrefixes = func() (byInitial [256][]tokenPrefix) {
	for _, shape := range tokenShapes {
		rest := regexp.MustCompile("^" + shape.rest)
		for p := range strings.FieldsSeq(shape.prefixes) {
			byInitial[p[0]] = append(byInitial[p[0]], tokenPrefix{p, rest})
		}
	}
	return byInitial
}()

func findShapedToken(s string, from int) (start, end int) {
	const shortestToken = 20
	for i := from; i+shortestToken <= len(s); i++ {
		prefixes := tokenPrefixes[s[i]]
		if len(prefixes) == 0 || !startsWord(s, i) {
			continue
		}
		for _, p := range prefixes {
			if s[i+1] != p.text[1] || !strings.HasPrefix(s[i:], p.text) {
				continue
			}
			rest := p.rest.FindString(s[i+len(p.text):])
			if rest != "" && !readsAsWords(rest) {
				return i, i + len(p.text) + len(rest)
			}
			// No token starts inside this word, and to look for one would be quadratic.
			for i++; i+1 < len(s) && isNameByte(s[i+1]); {
				i++
			}
			break
		}
	}
	return 0, 0
}

// startsWord also sees a word start after an escape, such as \n or %3D, and after a colour code.
func startsWord(s string, i int) bool {
	if i == 0 || !isAlphanumeric(s[i-1]) {
		return true
	}
	return i >= 2 && (s[i-2] == '\\' || s[i-1] == 'm' && isDigit(s[i-2])) || i >= 3 && s[i-3] == '%'
}

// readsAsWords tells sk-learn-pipeline-fits-the-data from a key.
func readsAsWords(s string) bool {
	return strings.ContainsAny(s, "-_") && strings.Trim(s, "abcdefghijklmnopqrstuvwxyz-_") == ""
}

// looksRandom reports whether s mixes letters and digits, or the two cases, as no word does.
func looksRandom(s string) bool {
	var digits, lower, upper int
	for i := range len(s) {
		switch c := s[i]; {
		case isDigit(c):
			digits++
		case isUpper(c):
			upper++
		case isAlphanumeric(c):
			lower++
		}
	}
	return digits > 0 && lower+upper > 0 || min(lower, upper) > 2 && min(lower, upper)*3 > max(lower, upper)
}

func skipUntil(s string, i int, stops string) int {
	if n := strings.IndexAny(s[i:], stops); n >= 0 {
		return i + n
	}
	return len(s)
}

func isDigit(c byte) bool        { return '0' <= c && c <= '9' }
func isUpper(c byte) bool        { return 'A' <= c && c <= 'Z' }
func isAlphanumeric(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' }
func isNameByte(c byte) bool     { return isAlphanumeric(c) || c == '_' || c == '-' }
