package redact

import (
	"regexp"
	"strings"
)

// secretKind is what a name says about the value that follows it.
type secretKind int

const (
	notSecret     secretKind = iota
	maybeSecret              // "token" is also a parser's word
	surelySecret             // "password", "api_key"
	authorization            // a scheme, then the credentials
	cookies                  // a whole header of them
)

// secretNames are the endings of names, in lower case and without separators.
var secretNames = []struct {
	ending string
	kind   secretKind
}{
	{"password", surelySecret}, {"passwd", surelySecret}, {"passphrase", surelySecret}, {"secret", surelySecret},
	{"storepass", surelySecret}, {"keypass", surelySecret}, {"apikey", surelySecret}, {"accesskey", surelySecret},
	{"secretkey", surelySecret}, {"privatekey", surelySecret}, {"accountkey", surelySecret},
	{"signingkey", surelySecret}, {"encryptionkey", surelySecret}, {"masterkey", surelySecret},
	{"licensekey", surelySecret}, {"subscriptionkey", surelySecret}, {"secretkeybase", surelySecret},
	{"keydata", surelySecret}, {"accesstoken", surelySecret}, {"authtoken", surelySecret},
	{"apitoken", surelySecret}, {"refreshtoken", surelySecret}, {"privatetoken", surelySecret},
	{"sessiontoken", surelySecret}, {"amzsignature", surelySecret}, {"googsignature", surelySecret},
	{"token", maybeSecret}, {"credential", maybeSecret}, {"credentials", maybeSecret}, {"sessionid", maybeSecret},
	{"authorization", authorization}, {"cookie", cookies},
}

// kindOfName classifies the name that s ends in, and returns that name.
func kindOfName(s string) (secretKind, string) {
	const longestName = 64
	start := len(s)
	for start > 0 && len(s)-start < longestName && isNameByte(s[start-1]) {
		start--
	}
	name := s[start:]
	if len(name) < 3 {
		return notSecret, name
	}
	last := name[len(name)-1] | 0x20
	for _, n := range secretNames {
		if n.ending[len(n.ending)-1] != last || !endsIn(name, n.ending) {
			continue
		}
		if n.kind == maybeSecret && isVariable(name) {
			return surelySecret, name
		}
		return n.kind, name
	}
	// These are too short to be told inside a word: bypass, oauth, monkey.
	word := name[strings.LastIndexAny(name, "_-")+1:]
	is := func(w string) bool { return strings.EqualFold(word, w) }
	switch {
	case (is("pass") || is("pwd")) && len(word) < len(name), name == "Pwd", name == "pwd":
		return surelySecret, name
	case is("auth"), is("sig"), (is("key") || is("pat")) && isVariable(name):
		return maybeSecret, name
	}
	return notSecret, name
}

func endsIn(name, ending string) bool {
	j := len(ending)
	for i := len(name) - 1; i >= 0 && j > 0; i-- {
		if name[i] == '_' || name[i] == '-' {
			continue
		}
		if j--; name[i]|0x20 != ending[j] {
			return false
		}
	}
	return j == 0
}

// isVariable reports whether name is written like an environment variable.
func isVariable(name string) bool {
	return strings.Contains(name, "_") && !strings.ContainsAny(name, "abcdefghijklmnopqrstuvwxyz")
}

// findNamedSecret finds a value that the text before it gives away.
func findNamedSecret(s string, from int) (start, end int) {
	for i := max(from, 1); i < len(s)-1; i++ {
		switch s[i] {
		case '=', ':':
			start, end = assignedSecret(s, i)
		case ' ':
			start, end = argumentSecret(s, i)
		case '>':
			start, end = elementSecret(s, i)
		default:
			continue
		}
		if end > start {
			return start, end
		}
	}
	return 0, 0
}

// assignedSecret reads name=value, name: value and "name": "value" around the separator at i.
func assignedSecret(s string, i int) (start, end int) {
	before := strings.TrimSuffix(s[:i], " ")
	bare := strings.TrimRight(before, `"'\]`)
	kind, name := kindOfName(bare)
	if kind == notSecret || s[i+1] == s[i] { // a == b, Token::new
		return 0, 0
	}
	start = i + 1
	if s[i:i+2] == "=>" || s[i:i+2] == ":=" {
		start++
	}
	for start < len(s) && (s[start] == ' ' || s[start] == '\t') {
		start++
	}
	// Prose has colons too; only data has name=value or a quoted name.
	isData := s[i] == '=' && start == i+1 || len(bare) < len(before)
	start, end, quoted := valueAt(s, start)
	value := s[start:end]
	switch {
	case kind == authorization && (quoted || len(value) <= longestWord):
		return credentialsAt(s, start)
	case len(value) > longestWord && !quoted && kind != cookies:
		return start, end
	case isPlaceholder(value):
		return 0, 0
	case kind == cookies:
		return cookiesAt(s, start, end, quoted)
	case kind == maybeSecret && !isSecretToken(name, value, isData):
		return 0, 0
	case isData || quoted:
		return start, end
	case isProse(name, value, s[end:]):
		return 0, 0
	}
	return start, end
}

func isSecretToken(name, value string, isData bool) bool {
	if isData && endsIn(name, "token") {
		return len(value) >= 6 && strings.Trim(value, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") != ""
	}
	return len(value) >= 12 && looksRandom(value) && !strings.Contains(value, " ")
}

// isProse tells "password: must not be empty", "TestPassword: failed" and
// "checkPassword:42" from "password: hunter".
func isProse(name, value, rest string) bool {
	switch {
	case strings.HasPrefix(rest, "("), strings.Contains(value, ".go:"),
		len(value) < 5 && strings.Trim(value, "0123456789:-") == "":
		return true
	case looksRandom(value), isVariable(name):
		return false
	}
	if strings.Contains(value, "(") {
		return true // a call, in a line of source
	}
	goesOn := len(rest) > 1 && rest[0] == ' ' && isAlphanumeric(rest[1]) && !startsField(rest[1:])
	return goesOn || strings.HasSuffix(value, ":") || strings.HasPrefix(name, "Test") || strings.HasPrefix(name, "test")
}

// startsField reports whether s starts as the next field of a printed struct does.
func startsField(s string) bool {
	i := 0
	for i < len(s)-2 && isNameByte(s[i]) {
		i++
	}
	return i < len(s)-1 && (s[i] == ':' || s[i] == '=') && s[i+1] != ' '
}

// These bound the work for each name, which keeps the whole linear. What is
// longer than any word is taken for a secret, and so is never read again.
const (
	longestWord  = 200
	longestValue = 16 << 10
)

// valueAt returns the bounds of the value at i, inside its quotes if it has any.
func valueAt(s string, i int) (start, end int, quoted bool) {
	s = s[:min(len(s), i+longestValue)]
	for _, opening := range [...]string{`["`, `['`, `b'`, `[]string{"`} { // a header's list of values; bytes
		if strings.HasPrefix(s[i:], opening) {
			i += len(opening) - 1
		}
	}
	for _, quote := range [...]string{`"`, `'`, `\"`, "`", "&quot;"} {
		if !strings.HasPrefix(s[i:], quote) {
			continue
		}
		start = i + len(quote)
		for end = start; end < len(s) && s[end] != '\n' && !strings.HasPrefix(s[end:], quote); end++ {
			if s[end] == '\\' && end+1 < len(s) {
				end++
			}
		}
		return start, end, true
	}
	if strings.HasPrefix(s[i:], redacted) {
		return i, i + len(redacted), false
	}
	for end = i; end < len(s) && !endsValue(s[end:]); {
		end++
	}
	return i, end, false
}

// endsValue lets a password hold punctuation, unless the text around it plainly goes on there.
func endsValue(s string) bool {
	switch s[0] {
	case ' ', '\t', '\r', '\n', '"', '\'', '`', '\\', '<', '\x1b':
		return true
	case '&', ';', ',', ')', '}', ']', '(':
		return len(s) == 1 || !isAlphanumeric(s[1]) || startsField(s[1:])
	}
	return false
}

// isPlaceholder reports whether value only stands for a secret, or for the lack of one.
func isPlaceholder(value string) bool {
	if value == "" || strings.HasPrefix(value, redacted) {
		return true
	}
	if value[0] == '<' || strings.HasPrefix(value, "${") || strings.HasPrefix(value, "{{") {
		return true
	}
	if len(value) > 32 {
		return false
	}
	if value[0] == '$' && isVariable("_"+value) || strings.Trim(value, "*x.$[]{}()-") == "" {
		return true
	}
	switch strings.ToLower(strings.Trim(value, ".[")) {
	case "null", "nil", "none", "undefined", "true", "false", "yes", "no", "empty", "required", "missing", "invalid",
		"expired", "incorrect", "string", "str", "masked", "hidden", "redacted", "filtered", "eof", "%s", "%v", "%q":
		return true
	}
	return false
}

var (
	credentials = regexp.MustCompile(`^\[?(?:(?i:(bearer|basic|token|negotiate|ntlm|apikey|bot|ssws|splunk))` +
		` +([\w.~+/=:-]+)` +
		`|(?:Digest|OAuth|AWS4-HMAC-SHA256|SharedKey|AWS) +([^\s\[][^\r\n]*)|([\w.~+/=-]{12,}))`)
	cookieList = regexp.MustCompile(`^[\w.%-]+=[^\s;'\\]*(?:; ?[\w.%-]+(?:=[^\s;'\\]*)?)*`)
)

// credentialsAt keeps an Authorization header's scheme, which helps to debug.
func credentialsAt(s string, i int) (start, end int) {
	m := credentials.FindStringSubmatchIndex(s[i:min(len(s), i+longestValue)])
	switch {
	case m == nil:
		return 0, 0
	case m[4] >= 0 && !isPlaceholder(s[i+m[4]:i+m[5]]):
		return i + m[4], i + m[5]
	case m[6] >= 0:
		return i + m[6], i + m[7]
	case m[8] >= 0 && looksRandom(s[i+m[8]:i+m[9]]):
		return i + m[8], i + m[9]
	}
	return 0, 0
}

func cookiesAt(s string, start, end int, quoted bool) (int, int) {
	if quoted {
		return start, end
	}
	if s[start] == '[' {
		start++
	}
	list := cookieList.FindString(s[start:min(len(s), start+longestValue)])
	if list == "" && end-start > longestWord {
		return start, end
	}
	return start, start + len(list)
}

// argumentSecret reads "--password value", "Bearer value" and the like around the space at i.
func argumentSecret(s string, i int) (start, end int) {
	first := i
	for first > 0 && i-first < 32 && isNameByte(s[first-1]) {
		first--
	}
	word := s[first:i]
	if word == "" || word[0] != '-' && word != "Bearer" && word != "bearer" && word != "password" || s[i+1] == '-' {
		return 0, 0
	}
	start, end, quoted := valueAt(s, i+1)
	value := s[start:end]
	secret := false
	switch word {
	case "Bearer", "bearer":
		secret = len(value) >= 12 && looksRandom(value)
	case "password":
		before := lineBefore(s, first)
		secret = strings.Contains(before, " login ") && strings.Contains(before, "machine ") // .netrc
	case "-p":
		secret = strings.Contains(lineBefore(s, first), " login ") || strings.Contains(lineBefore(s, first), "sshpass ")
	case "-u", "--user":
		user, password, _ := strings.Cut(value, ":")
		start, value = min(start+len(user)+1, end), password
		secret = strings.Contains(lineBefore(s, first), "curl ")
	default:
		kind, _ := kindOfName(word)
		secret = kind != notSecret && (quoted || looksRandom(value)) || kind == surelySecret && !continuesSentence(value)
	}
	if !secret || isPlaceholder(value) {
		return 0, 0
	}
	return start, end
}

// continuesSentence tells "--password is required" from "--password hunter".
func continuesSentence(word string) bool {
	switch word {
	case "is", "was", "or", "and", "must", "flag", "option", "argument",
		"via", "on", "to", "in", "not", "cannot", "requires", "needs", "with":
		return true
	}
	return false
}

func lineBefore(s string, i int) string {
	s = s[max(0, i-200):i]
	return s[strings.LastIndexByte(s, '\n')+1:]
}

// elementSecret reads <password>value</password> around the bracket at i.
func elementSecret(s string, i int) (start, end int) {
	kind, name := kindOfName(s[:i])
	if kind == notSecret || !strings.HasSuffix(s[:i-len(name)], "<") {
		return 0, 0
	}
	end = skipUntil(s, i+1, "<\n")
	value := s[i+1 : end]
	if !strings.HasPrefix(s[end:], "</"+name) || isPlaceholder(value) {
		return 0, 0
	}
	if kind == maybeSecret && !isSecretToken(name, value, true) {
		return 0, 0
	}
	return i + 1, end
}
