package redact

import (
	"regexp"
	"strings"
)

// namedSecrets finds the values that a name beside them gives away.
func namedSecrets(found []span, s string) []span {
	read, compared := 0, 0 // Neither a secret nor an assertion's report is read twice.
	for n := range namesIn(s) {
		if n.start < read {
			continue
		}
		if p := secretAfter(s, n); !p.empty() {
			for ; !p.empty(); p = nextSecret(s, p) {
				found, read = append(found, p), p.end
			}
		} else if v := valueAt(s, n.end); v.end-v.start > longestWord && !v.quoted {
			read = v.end - longestWord // No name is worth reading so long a word again.
		}
		if n.kind < likelySecret {
			continue
		}
		if p := secretBefore(s, n); !p.empty() {
			found = append(found, p)
		}
		if n.start >= compared && isAsserted(s, n) {
			found, compared = comparedSecrets(found, s, n), n.end+reach
		}
	}
	return found
}

var sibling = regexp.MustCompile(`^["'](?:, | [=!]= |,? (?:but )?(?:got|was|want):? )b?["']([^"'\s]+)["'](?:[^:]|$)`)

// nextSecret returns the value that is listed or compared with a secret, if it is random too.
func nextSecret(s string, secret span) span {
	if p := firstGroup(sibling, s[:min(len(s), secret.end+reach)], secret.end); looksRandom(p.in(s)) {
		return p
	}
	return span{}
}

func secretAfter(s string, n name) span {
	if p := elementText(s, n); !p.empty() && isSecret(s, n, value{p, true}, assigned) {
		return p
	}
	for _, l := range linksFrom(s, n) {
		if p := secretBehind(s, n, l); !p.empty() {
			return p
		}
	}
	if word := n.in(s); endsIn(word, "auth") || endsIn(word, "credentials") || endsIn(word, "creds") {
		return secretBehind(s, name{n.span, surelySecret}, userLink)
	}
	return span{}
}

// secretBehind returns the value that the link leads to from the name, if it is a secret.
func secretBehind(s string, n name, l link) span {
	outer, ok := l.follow(s, n.end)
	if !ok {
		return span{}
	}
	start, called := unwrap(s, outer)
	if p := bytesAt(s, start); !p.empty() && n.kind == surelySecret && l.quoted == assigned {
		return p
	}
	v, t := valueAt(s, start), l.bare
	if v.quoted {
		t = l.quoted
	}
	switch {
	case (start > outer || t < labelled) && isKey(s, v):
		return span{}
	case start > outer && strings.EqualFold(v.in(s), n.in(s)): // Node's 'x-api-key': [ 'X-Api-Key', 'abc' ]
		return span{}
	case n.kind == authorization:
		return credentialsAt(s, v.start)
	case n.kind == cookies:
		return cookiesIn(s, v)
	case inTestName(s, n):
		t = mentioned
	case called && !v.quoted:
		if whole := valueAt(s, outer); isAlphanumeric(s[outer]) && isMixed(whole.in(s)) {
			v = whole // a password with a bracket in it
		} else {
			t = mentioned
		}
	case called:
		t = min(t, paired)
	}
	if !isSecret(s, n, v, t) {
		return span{}
	}
	return v.span
}

// isKey reports whether what was taken for a value is the name of the next field.
func isKey(s string, v value) bool {
	if v.quoted {
		return byteAt(s, v.end+1) == ':' && byteAt(s, v.start-2) != ' ' || strings.HasPrefix(s[v.end:], `": `) ||
			strings.HasPrefix(s[v.end:], `': `) || strings.HasPrefix(s[v.end:], `"=>`)
	}
	return startsField(s[v.start:]) && byteAt(s, skipUntil(s, v.start, ":=")+1) != '=' && !strings.HasSuffix(v.in(s), "=")
}

// isSecret asks the more of a value's looks, the less its name and their tie say.
func isSecret(s string, n name, v value, t tie) bool {
	text := v.in(s)
	switch {
	case isPlaceholder(text), !v.quoted && isCode(text, s[v.end:]):
		return false
	case !v.quoted && text == n.in(s) && isOneOf(byteAt(s, v.end), ",)"): // connect(password=password)
		return false
	case n.kind == perhapsSecret && t == mentioned && !isScheme(n.in(s)): // "session 3f2b8c1e9d4a began"
		return false
	case looksRandom(text):
		return true
	case n.kind == perhapsSecret, t == mentioned, isSmallNumber(text), isComplaint(text):
		return false
	case n.kind == likelySecret:
		long := len(text) >= 16 && !strings.ContainsAny(text, " _")
		return t == assigned && (isMixed(text) || long)
	case t == paired:
		return isMixed(text) && !isIdentifier(text)
	}
	return t == assigned || !isProse(s, n, v)
}

var (
	expression = regexp.MustCompile(`^[A-Za-z_]+(?:\.[A-Za-z_]+)*[(\[]|^(?:self|this|process\.env)\.\w`)
	runsOn     = regexp.MustCompile(`[)\]]\w`) // as no expression does
	position   = regexp.MustCompile(`\.[a-z]{1,5}:\d+`)
)

// isCode reports whether a bare value is an expression in a line of source, or a place in one.
func isCode(text, rest string) bool {
	if len(text) > longestWord {
		return false
	}
	if dot := strings.LastIndexByte(text, '.'); dot > 0 && !isMixed(text) && kindOfEnding(text[dot:]) != notSecret {
		return true // config.Password
	}
	if strings.HasPrefix(rest, "(") {
		text += "("
	}
	return position.MatchString(text) ||
		expression.MatchString(text) && !looksRandom(text) && !runsOn.MatchString(text)
}

// sentenceWords tell "--password is required" from "--password hunter".
var sentenceWords = setOf(`is was or and must flag option argument via on to in not cannot requires needs with`)

// isProse tells "password: must not be empty", "TestPassword: failed" and
// "checkPassword:42" from "password: hunter".
func isProse(s string, n name, v value) bool {
	word, text, rest := n.in(s), v.in(s), s[v.end:]
	switch {
	case word[0] == '-' && byteAt(s, n.end) != ':':
		return text[0] == '-' || sentenceWords[text] || isVariable("_"+text) && !isMixed(text)
	case len(text) < 5 && consistsOf(text, digits+":-"), !strings.ContainsAny(text, lowerCase+upperCase+digits):
		return true
	case word == "secret" && isLower(byteAt(s, n.start-2)) && byteAt(s, n.start-1) == ' ': // "no such secret: db"
		return !isMixed(text) || isIdentifier(text)
	case isMixed(text), isVariable(word) && !sentenceWords[text]:
		return false
	}
	goesOn := len(rest) > 1 && rest[0] == ' ' && isAlphanumeric(rest[1]) && !startsField(rest[1:])
	state := consistsOf(text, lowerCase) && (strings.HasSuffix(text, "ed") || strings.HasSuffix(text, "ing"))
	test := strings.HasPrefix(word, "Test") || strings.HasPrefix(word, "test")
	return goesOn || state || test || strings.HasSuffix(text, ":")
}
