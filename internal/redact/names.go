package redact

import (
	"iter"
	"strings"
)

// A kind is what a name says about its value.
type kind int

const (
	notSecret     kind = iota
	perhapsSecret      // "auth", "session"
	likelySecret       // "token" is also a parser's word, and "pass" a test's
	surelySecret       // "password", "api_key"
	authorization      // a scheme, then the credentials
	cookies            // a whole header of them
)

// nameEndings are in lower case and without separators. The first that fits counts.
var nameEndings = []struct {
	kind    kind
	endings []string
}{
	{surelySecret, strings.Fields(`password passwd passphrase passcode secret secretkeybase keydata
		storepass keypass dbpass pgpass userpass adminpass rootpass smtppass mailpass redispass mysqlpass requirepass
		apikey accesskey secretkey privatekey accountkey signingkey encryptionkey masterkey licensekey subscriptionkey
		accesstoken authtoken apitoken refreshtoken privatetoken sessiontoken securitytoken bearertoken
		amzsignature googsignature`)},
	{likelySecret, strings.Fields(`token credential credentials`)},
	{perhapsSecret, strings.Fields(`passwords secrets tokens cookies apikeys sessionid sessid sessionkey appkey clientkey
		authkey hmackey sharedkey servicekey`)},
	{authorization, []string{"authorization"}},
	{cookies, []string{"cookie"}},
}

// lastWords are too short to be told inside a word: bypass, author, design.
var lastWords = map[string]kind{
	"pass": likelySecret, "pwd": surelySecret, "pw": likelySecret, "creds": likelySecret, "jwt": likelySecret,
	"auth": perhapsSecret, "session": perhapsSecret, "sid": perhapsSecret,
	"bearer": perhapsSecret, "basic": perhapsSecret,
}

var (
	// qualifiers tell one secret from another, as in PASSWORD_PROD.
	qualifiers = setOf(`prod production staging stage dev qa ci old new confirm confirmation value plain raw b64 base64`)
	// signingParameters are secrets in a query string, and ordinary words elsewhere.
	signingParameters = setOf(`key sig signature`)
	// attributes make a name that of something about a secret, as in token_id.
	attributes = setOf(`id ids identifier uid uuid name names arn url uri endpoint file path dir ref version revision
		owner user type kind sha sha256 digest checksum fingerprint test tests`)
)

// kindOf classifies a name such as "dbPassword", "X-Api-Key" or "SECRET_2".
func kindOf(name string) kind {
	if k := kindOfEnding(name); k != notSecret {
		return k
	}
	certain := true
	for dropped := range 3 {
		var word string
		if name, word = cutLastWord(name); attributes[word] {
			break
		}
		certain = certain && (qualifiers[word] || dropped == 0 && consistsOf(word, digits))
		switch k := kindOfEnding(name); {
		case k != notSecret && certain:
			return k
		case k == surelySecret, k == likelySecret, k == authorization:
			return perhapsSecret
		}
	}
	return notSecret
}

func kindOfEnding(name string) kind {
	if name == "" || name == "PWD" || endsIn(name, "publickeytoken") { // the working directory; a .NET assembly's
		return notSecret
	}
	_, word := cutLastWord(name)
	k := lastWords[word]
	for _, group := range nameEndings {
		for _, ending := range group.endings {
			if k < group.kind && endsIn(name, ending) {
				k = group.kind
			}
		}
	}
	switch {
	case k == likelySecret && isVariable(name):
		return surelySecret
	case k == notSecret && (word == "key" || word == "pat") && isVariable(name):
		return perhapsSecret
	}
	return k
}

// cutLastWord returns the name without its last word or number, and that in lower case.
func cutLastWord(name string) (rest, word string) {
	i := len(name) - 1
	for ; i > 0 && isAlphanumeric(name[i-1]); i-- {
		startsWord := isUpper(name[i]) && (!isUpper(name[i-1]) || isLower(byteAt(name, i+1)))
		if startsWord || isDigit(name[i]) && !isDigit(name[i-1]) && len(name)-i == 1 {
			break
		}
	}
	i = max(i, 0)
	return strings.TrimRight(name[:i], "_-. "), strings.ToLower(name[i:])
}

func endsIn(name, ending string) bool {
	j := len(ending)
	for i := len(name) - 1; i >= 0 && j > 0; i-- {
		if !isAlphanumeric(name[i]) {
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
	return strings.Contains(name, "_") && consistsOf(name, upperCase+digits+"_")
}

// A name is a word of a text that may be a secret's name.
type name struct {
	span
	kind kind
}

// stems are by their first two letters. Every secret's name holds one, which spares other words a closer look.
var stems = func() (byStart [32][32][]string) {
	for stem := range strings.FieldsSeq(`pass pw pat secret sess sig sid token key auth cred cookie jwt bearer basic`) {
		byStart[stem[0]%32][stem[1]%32] = append(byStart[stem[0]%32][stem[1]%32], stem)
	}
	return byStart
}()

// nextStem returns where the first stem from i on starts, or -1.
func nextStem(s string, i int) int {
	for ; i+1 < len(s); i++ {
		for _, stem := range stems[s[i]%32][s[i+1]%32] {
			if end := i + len(stem); end <= len(s) && s[end-1]|0x20 == stem[len(stem)-1] && strings.EqualFold(s[i:end], stem) {
				return i
			}
		}
	}
	return -1
}

func namesIn(s string) iter.Seq[name] {
	return func(yield func(name) bool) {
		for i := nextStem(s, 0); i >= 0; i = nextStem(s, i) {
			word := span{i, i}
			for isNameByte(byteAt(s, word.start-1)) {
				word.start--
			}
			for isNameByte(byteAt(s, word.end)) {
				word.end++
			}
			if k := kindAt(s, word); k != notSecret && !yield(name{word, k}) {
				return
			}
			i = word.end
		}
	}
}

// kindAt classifies a word by itself and by what it stands in.
func kindAt(s string, word span) kind {
	text, before, after := word.in(s), byteAt(s, word.start-1), byteAt(s, word.end)
	parameter := after == '=' && (before == '?' || before == '&' || text[0] == '-')
	switch k := kindOf(text); {
	case text == "PASS" && after != '=': // a test's outcome
		return notSecret
	case text == "PWD" && before == ';', k == likelySecret && parameter:
		return surelySecret
	case parameter && signingParameters[strings.ToLower(text)]:
		return perhapsSecret
	case strings.EqualFold(text, "key") && (before == ' ' || before == '.'): // "API key", "signing.key"
		return kindOfEnding(lineBefore(s, word.end))
	default:
		return k
	}
}
