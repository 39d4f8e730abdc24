package redact

import (
	"regexp"
	"strings"
)

// A tie is how firmly the text between a name and a value says that they belong together.
type tie int

const (
	mentioned tie = iota // token abc
	paired               // ('password', 'abc'), which could be a list of fields
	labelled             // password: abc, which could be a sentence or a line of source
	assigned             // password=abc
)

const (
	closing          = `["'` + "`" + `]?\]?`
	betweenArguments = `(?:["']?,\s*|["']? +)`
	typing           = `(?:fill|type|pressSequentially|press_sequentially|sendKeys|send_keys|SendKeys|setValue|Fill)`
)

// A link is a way to write what stands between a name and its value.
type link struct {
	// clue is text that the pattern needs, which is far quicker to look for.
	clue    string
	pattern *regexp.Regexp
	// quoted and bare are the ties of a value with quotes and without.
	quoted, bare tie
}

func newLink(clue, pattern string, quoted, bare tie) link {
	return link{clue, regexp.MustCompile(`^(?:` + pattern + `)`), quoted, bare}
}

// links are tried in order, until one leads to a secret.
var links = []link{
	// password=abc, "password": "abc", :password => "abc"
	newLink("=", closing+`=(?:>[ \t]*)?`, assigned, assigned),
	newLink(":", `["']\]? ?:[ \t]*`, assigned, assigned),
	// password: abc, password   = 'abc', password := "abc"
	newLink("", closing+`[ \t]*(?::=|=>|->|[:=])[ \t]*`, assigned, labelled),
	// password: str = "abc", var password string = "abc"
	newLink("=", `(?:: ?| )(?:[\w.]+\[)?&?(?i:str|string|bytes|SecretStr)[\]?]?(?: \| None)? ?= ?`, assigned, mentioned),
	// YAML, with the value on the next line
	newLink("\n", `: [|>][-+]?`+margin, assigned, assigned),
	newLink("\n", `:`+margin, mentioned, mentioned),
	// {"name": "PASSWORD", "value": "abc"}, <input type="password" id="a" value="abc">
	newLink("alue", `["']?(?: [\w-]+="[^"]*")*[,;]? *(?:`+margin+`)?["']?\w*[vV]alue["']? ?(?:=>|[:=]) *`,
		assigned, labelled),
	// getByLabel('Password').fill('abc'), and the same in Playwright's call log
	newLink("(", `[^\n;(]{0,60}?(?:\)\s*\.\w+\(\))?\s*\.`+typing+`\(\s*`, assigned, mentioned),
	newLink("- fill(", `.*(?:\n\s*- locator resolved.*)?\n\s*- fill\(`, assigned, mentioned),
	// textbox "Password" [ref=e5]: abc
	newLink("]:", `"(?: \[[\w=]+\])+: `, assigned, assigned),
	// a part of a multipart form; a row of a table; the password for user: abc
	newLink("\n", `"\r?\n\r?\n`, mentioned, mentioned),
	newLink("|", ` *\| *`, mentioned, mentioned),
	newLink(" for ", ` for \S+: `, mentioned, mentioned),
	// api_key == 'abc', expect(token).toBe('abc'), setPassword("abc")
	newLink("=", closing+`(?:\(\))?\)? ?[=!]==? ?`, paired, mentioned),
	newLink("(", `(?:`+closing+`(?:\(\))?\)(?:\.not)?\.(?:to|is)\w+(?:\.\w+)*)?\(`, paired, mentioned),
	// ('X-Api-Key', 'abc'), setProperty("password", "abc")
	newLink(",", `["']\]?\)?,\s*(?:`+margin+`)?|(?:\(\))?, `, paired, mentioned),
	// the password is 'abc', API key provided: abc
	newLink("", `["']?(?::?[ \t]+(?:is|was|to|be|of|equal|provided|given|used|value|got|want|expected|mismatch))*:?[ \t]+`,
		paired, mentioned),
}

var (
	// flagLinks lead from --password to its argument.
	flagLinks = append([]link{newLink("", betweenArguments, assigned, labelled)}, links...)
	// userLink passes over the user in auth=('user', 'abc') and BasicAuth("user", "abc").
	userLink = newLink("(", `["']?[ \t]*[:=]?[ \t]*\w*\(["'][^"'\n]*["'], ?`, paired, mentioned)
	// typedLink is for page.fill('#password', 'abc'), where typedCall comes before the name.
	typedLink = newLink(",", `[^\n,]{0,30}["'], ?`, assigned, mentioned)
	typedCall = regexp.MustCompile(`\.` + typing + `\([^,()]*$`)
	// jarLink passes over the cookie's name in cookies={'name': 'abc'}.
	jarLink = newLink("{", `["']?[ \t]*[:=][ \t]*\{ ?["']?[\w.-]+["']?: `, paired, mentioned)
	// netrcLink is for "machine host login user password abc".
	netrcLink = newLink(" ", ` +`, assigned, assigned)
)

// linksFrom returns the links that can follow the name.
func linksFrom(s string, n name) []link {
	if s[n.start] == '-' && !isUpper(byteAt(s, n.start+1)) { // -Password: is a line of a diff
		return flagLinks
	}
	switch before := lineBefore(s, n.start); {
	case endsIn(n.in(s), "cookies"):
		return append([]link{jarLink}, links...)
	case strings.Contains(before, "machine ") && strings.Contains(before, " login "):
		return []link{netrcLink}
	case strings.Contains(before, "(") && strings.ContainsAny(before, `"'`) && typedCall.MatchString(before):
		return append([]link{typedLink}, links...)
	}
	return links
}

// follow returns where the value starts, if the link stands at i.
func (l link) follow(s string, i int) (start int, ok bool) {
	rest := textAfter(s, i)
	if !strings.Contains(rest, l.clue) {
		return 0, false
	}
	between := l.pattern.FindString(rest)
	start = i + len(between)
	doubled := isOneOf(byteAt(s, start), "=:") // a == b, Token::new
	return start, between != "" && !doubled
}

// element is the rest of <password>abc</password>, <entry key="password">abc</entry>
// or <name>password</name><value>abc</value>.
var element = regexp.MustCompile(`^(?:"|(?: [\w:]+="[^"]*")*|</\w+>\s*<(?:value|string))>` +
	`(?:<!\[CDATA\[(.*?)\]\]>|\s*([^<\s](?:[^<\n]*[^<\s])?)\s*)</`)

// elementText returns the text of the XML element that the name labels.
func elementText(s string, n name) span {
	before := lineBefore(s, n.start)
	tag := before[strings.LastIndexByte(before, '<')+1:]
	switch {
	case len(tag) == len(before), !isOneOf(byteAt(s, n.end), `"<> `), !strings.Contains(textAfter(s, n.end), ">"):
	case consistsOf(strings.TrimSuffix(tag, ":"), lowerCase), byteAt(s, n.end) == '<',
		strings.Contains(tag, ` key="`), strings.Contains(tag, ` name="`) && !strings.HasPrefix(tag, "button"):
		return firstGroup(element, s, n.end)
	}
	return span{}
}
