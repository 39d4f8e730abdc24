package locator

import (
	"regexp"
	"strings"

	"github.com/flakewarden/flakewarden/internal/text"
)

// phrasings are how drivers name the selector that they failed on. A group
// named "by" holds the strategy, "quoted" a string literal, and "plain" a selector as it is.
var phrasings = []*regexp.Regexp{
	// Selenium: Chrome and Edge, then Java's waits and Selenide, then Firefox.
	regexp.MustCompile(`(?m)"method":"(?P<by>[a-z ]+)","selector":"(?P<plain>.+)"\}`),
	regexp.MustCompile(`(?m)By\.(?P<by>\w+): (?P<plain>.+?)(?:'? \(tried for .*|\}| to be [a-z ]+)?$`),
	regexp.MustCompile(`(?m)By\((?P<by>[a-z ]+), (?P<plain>.+)\)$`),
	regexp.MustCompile(`(?m)Element not found \{(?P<plain>.+)\}`),
	regexp.MustCompile(`(?m)Unable to locate element: (?P<plain>[^{\n].*?)(?:; For documentation.*)?$`),
	// Cypress.
	regexp.MustCompile("Expected to find element: `(?P<plain>.+?)`, but never found it"),
	regexp.MustCompile(`Expected to find (?P<by>content): '(?P<plain>.+?)' (?:within|but never)`),
	// Puppeteer, and Playwright before it had locators.
	regexp.MustCompile("[Ww]aiting for selector [`\"](?P<plain>.+)[`\"]"),
	regexp.MustCompile(`(?m)No (?:element|node) found for selector: (?P<plain>.+)$`),
	// WebdriverIO.
	regexp.MustCompile(`element \("(?P<plain>.+)"\) still not`),
	regexp.MustCompile(`element with selector "(?P<plain>.+)" because element wasn't found`),
	// Capybara.
	regexp.MustCompile(`Unable to find (?:visible )?(?P<by>css|xpath) (?P<quoted>"(?:\\.|[^"\\])+")`),
	// Testing Library.
	regexp.MustCompile(`(?m)Unable to find an element by: (?P<plain>\[.+\])`),
	regexp.MustCompile(`Unable to find an element with the (?P<by>text): (?P<plain>.+?)\. This could be`),
}

var playwrightPhrasing = regexp.MustCompile(`(?m)(?:[Ww]aiting for|Locator:|strict mode violation:) +` +
	`((?i:locator|get_?by_?[a-z_]+)\(.*?)(?: to be \w+| resolved to \d+ elements:)? *$`)

// FromMessage returns the selector that a failure's message names.
func FromMessage(message string) (Locator, bool) {
	message = text.Clean(message)
	if m := playwrightPhrasing.FindStringSubmatch(message); m != nil {
		l, err := Parse(m[1])
		return l, err == nil
	}
	for _, phrasing := range phrasings {
		m := phrasing.FindStringSubmatch(message)
		if m == nil || len(m[0]) > maxLength {
			continue
		}
		group := func(name string) string {
			if i := phrasing.SubexpIndex(name); i > 0 {
				return m[i]
			}
			return ""
		}
		value := group("plain")
		if lit, ok := javaScript.readLiteral(group("quoted"), 0); ok {
			value = lit.value
		}
		if step, ok := byStrategy(group("by"), value); ok {
			return Locator{Steps: []Step{step}}, true
		}
		l, err := Parse(value)
		return l, err == nil
	}
	return Locator{}, false
}

// byStrategy returns the step for a Selenium strategy, in any binding's spelling.
func byStrategy(strategy, value string) (Step, bool) {
	switch fold(strings.ReplaceAll(strategy, " ", "")) {
	case "css", "cssselector", "tagname":
		return Step{Kind: CSS, Value: value}, true
	case "xpath":
		return Step{Kind: XPath, Value: value}, true
	case "id":
		return Step{Kind: CSS, Value: "#" + Identifier(value)}, true
	case "name":
		return Step{Kind: CSS, Value: Attribute("name", value)}, true
	case "class", "classname":
		return Step{Kind: CSS, Value: "." + Identifier(value)}, true
	case "linktext":
		return Step{Kind: Link, Words: value, Exact: true}, true
	case "partiallinktext":
		return Step{Kind: Link, Words: value}, true
	case "content":
		return Step{Kind: Text, Words: value}, true
	case "text":
		return Step{Kind: Text, Words: value, Exact: true}, true
	}
	return Step{}, false
}
