package redact

import (
	"regexp"
	"strings"
)

var (
	// endOfOperand follows a name that is what its expression yields.
	endOfOperand = regexp.MustCompile(`^(?:["']\]?)?(?:\(\))?(?:\)|\r?\n|$| ?[=!]=|,)`)
	valueFirst   = regexp.MustCompile(`(?:` +
		`(?:where|and) +b?["']([^"'\s]+)["'] = \S*` + // pytest's where 'abc' = settings.api_key
		`|["']([^"'\s]+)["'] ?[=!]==? ?[\w.\[("']*` + // 'abc' == settings.api_key
		`|Equals?\((?:t, )?["']([^"'\s]+)["'], [\w.()]*` + // assertEquals("abc", user.getPassword())
		`|Fill "([^"]+)" \S*` + // Playwright's step, Fill "abc" getByLabel('Password')
		`)$`)
	operand = regexp.MustCompile(`(?:assert|==|!=|Expected:|Received:) b?["']([^"'\s]+)["']`)
)

// secretBefore returns the secret that a comparison puts before the name.
func secretBefore(s string, n name) span {
	before := lineBefore(s, n.start)
	if !strings.ContainsAny(before, `"'`) || !endOfOperand.MatchString(textAfter(s, n.end)) {
		return span{}
	}
	p := firstGroup(valueFirst, s[:n.start], n.start-len(before))
	if !isSecret(s, n, value{p, true}, paired) {
		return span{}
	}
	return p
}

// isAsserted reports whether the name is an operand in the line that pytest, Jest or Playwright marks as failed.
func isAsserted(s string, n name) bool {
	before := strings.TrimSpace(lineBefore(s, n.start))
	asserts := strings.Contains(before, "assert ") || strings.Contains(before, "expect(")
	return strings.HasPrefix(before, ">") && asserts && endOfOperand.MatchString(textAfter(s, n.end))
}

// comparedSecrets finds the operands that the report of a failed assertion prints, above or below its line.
func comparedSecrets(found []span, s string, n name) []span {
	from := max(0, n.start-3*reach)
	for _, m := range operand.FindAllStringSubmatchIndex(s[from:min(len(s), n.end+2*reach)], -1) {
		if p := (span{from + m[2], from + m[3]}); looksRandom(p.in(s)) {
			found = append(found, p)
		}
	}
	return found
}
