package redact

import (
	"regexp"
	"strings"
)

var (
	credentials = regexp.MustCompile(`^(?:(?i:bearer|basic|token|negotiate|ntlm|apikey|api-key|key|bot|ssws|splunk)` +
		`[ +]+([\w.~+/=:|-]+)` +
		`|(?:Digest|OAuth|AWS4-HMAC-SHA256|SharedKey|AWS) +([^\s\[][^\r\n]*))`)
	otherScheme = regexp.MustCompile(`^(?:[A-Z][\w-]* )?([\w.~+/=:-]+)`)
	cookieList  = regexp.MustCompile(`^([\w.%-]+=[^\s;'"\\\]]*(?:; ?[\w.%-]+(?:=[^\s;'"\\\]]*)?)*)`)
)

func isScheme(word string) bool { return endsIn(word, "bearer") || endsIn(word, "basic") }

// credentialsAt reads an Authorization header's value. It keeps the scheme, which helps to debug.
func credentialsAt(s string, i int) span {
	p := firstGroup(credentials, s, i)
	if p.empty() {
		if p = firstGroup(otherScheme, s, i); !looksRandom(p.in(s)) {
			return span{}
		}
	}
	sentence := consistsOf(p.in(s), lowerCase) && byteAt(s, p.end) == ' ' && isLower(byteAt(s, p.end+1))
	if sentence || isPlaceholder(p.in(s)) { // "Bearer token is missing"
		return span{}
	}
	return p
}

// cookiesIn reads a Cookie header's value.
func cookiesIn(s string, v value) span {
	text := v.in(s)
	switch {
	case isPlaceholder(text), strings.HasSuffix(text, "=") && !looksRandom(text):
		return span{}
	case v.quoted && strings.Contains(text, "="), !strings.Contains(text, "=") && looksRandom(text):
		return v.span
	}
	return firstGroup(cookieList, s, v.start)
}
