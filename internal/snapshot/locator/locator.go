// Package locator reads and writes the ways in which UI tests name an element:
// CSS, XPath, Playwright's selector strings and its getBy calls. It finds them
// in failure messages, and replaces them in source code.
package locator

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/andybalholm/cascadia"
)

// Kind is how a step finds elements.
type Kind int

// The kinds of step.
const (
	CSS Kind = iota
	XPath
	TestID
	Role
	Text
	Link // Selenium's link text
	Label
	Placeholder
	Alt
	Title

	HasText
	Nth
)

// Step is one link of a chain.
type Step struct {
	Kind Kind
	// Value is the CSS, the XPath, the test id, the role or the index.
	Value string
	// Words is the text to look for, or the name that goes with a role.
	Words string
	// Exact asks for the whole text in its letter case. Pattern makes Words a regular expression.
	Exact, Pattern bool
}

// Locator is a chain of steps.
type Locator struct {
	Steps []Step
	// Calls says that it is written as Playwright calls, and not as one string.
	Calls bool
}

// maxLength is far above what people write.
const maxLength = 2000

// Parse reads a selector string, or a chain of Playwright calls in any of its languages.
func Parse(s string) (Locator, error) {
	s = strings.TrimSpace(s)
	if len(s) > maxLength {
		return Locator{}, fmt.Errorf("the selector is longer than %d bytes", maxLength)
	}
	if chain := strings.TrimPrefix(s, "page."); callStart.MatchString(chain) {
		calls := javaScript.readCalls(chain, 0)
		if len(calls) == 0 || calls[len(calls)-1].end != len(chain) {
			return Locator{}, errors.New("only locator, getBy, filter by text, first, last and nth calls " +
				"with literal arguments are understood")
		}
		l := Locator{Steps: stepsOf(calls)}
		l.Calls = len(calls) > 1 || !calls[0].takesSelector
		return l, nil
	}
	steps, err := parseString(s)
	return Locator{Steps: steps}, err
}

var (
	enginePrefix = regexp.MustCompile(`(?s)^(css|xpath|text|id|data-testid|data-test-id|data-test|nth|link|partial link)` +
		`\s*=\s*(.*)$`)
	xpathStart = regexp.MustCompile(`^\(*(\.{0,2}/|\.\.$)`)
	chainPart  = regexp.MustCompile(`(?s)"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|>>`)
)

func parseString(s string) ([]Step, error) {
	var parts []string
	start := 0
	for _, at := range chainPart.FindAllStringIndex(s, -1) {
		if s[at[0]:at[1]] == ">>" {
			parts, start = append(parts, s[start:at[0]]), at[1]
		}
	}
	var steps []Step
	for _, part := range append(parts, s[start:]) {
		if part = strings.TrimSpace(part); part == "" {
			return nil, errors.New("the selector, or a part of it, is empty")
		}
		steps = append(steps, parseStep(part))
	}
	return steps, nil
}

func parseStep(s string) Step {
	engine, body := "css", s
	if m := enginePrefix.FindStringSubmatch(s); m != nil {
		engine, body = m[1], m[2]
	} else if xpathStart.MatchString(s) {
		engine = "xpath"
	} else if s[0] == '"' || s[0] == '\'' {
		engine = "text"
	}
	value, quoted := body, false
	if lit, ok := javaScript.readLiteral(body, 0); ok && lit.end == len(body) {
		value, quoted = lit.value, true
	}
	switch engine {
	case "css":
		return Step{Kind: CSS, Value: body}
	case "xpath":
		return Step{Kind: XPath, Value: body}
	case "nth":
		return Step{Kind: Nth, Value: body}
	case "link", "partial link":
		return Step{Kind: Link, Words: value, Exact: engine == "link"}
	case "text":
		if pattern, end := readPattern(body); end > 0 && end == len(body) {
			return Step{Kind: Text, Words: pattern, Pattern: true}
		}
		return Step{Kind: Text, Words: value, Exact: quoted}
	}
	return Step{Kind: CSS, Value: Attribute(engine, value)}
}

// String returns the locator in a form that [Parse] reads. Calls are in JavaScript.
func (l Locator) String() string {
	if l.Calls {
		return javaScript.writeCalls(l.Steps, '\'', "Page")
	}
	parts := make([]string, len(l.Steps))
	for i, step := range l.Steps {
		parts[i] = step.selector()
	}
	return strings.Join(parts, " >> ")
}

// selector returns the step as a selector string, or "" if only a call can say it.
func (s Step) selector() string {
	switch {
	case s.Kind == CSS, s.Kind == XPath && xpathStart.MatchString(s.Value):
		return s.Value
	case s.Kind == XPath:
		return "xpath=" + s.Value
	case s.Kind == TestID:
		return Attribute("data-testid", s.Value)
	case s.Kind == Nth:
		return "nth=" + s.Value
	case s.Kind == Link && s.Exact:
		return "link=" + javaScript.quote(s.Words, '"')
	case s.Kind == Link:
		return "partial link=" + javaScript.quote(s.Words, '"')
	case s.Kind != Text:
		return ""
	case s.Pattern:
		return "text=" + writePattern(s.Words)
	case s.Exact:
		return "text=" + javaScript.quote(s.Words, '"')
	}
	return "text=" + s.Words
}

var textInSelector = regexp.MustCompile(`:(has-text|text|text-is|contains)\(|text\(\)|` +
	`normalize-space\(\.?\)|\(\s*\.\s*,|\[\s*\.\s*=`)

// ReadsText reports whether the step finds elements by what they say.
func (s Step) ReadsText() bool { return s.Words != "" || textInSelector.MatchString(s.Value) }

var idAttribute = regexp.MustCompile(`^\[id="([^"\\]+)"\]$`)

// canonical makes the spellings of one step equal: drivers report By.id("a-b")
// as `#a\-b` or as `[id="a-b"]`.
func (s Step) canonical() Step {
	if s.Kind == TestID {
		s = Step{Kind: CSS, Value: s.selector()}
	}
	if s.Kind != CSS {
		return s
	}
	if m := idAttribute.FindStringSubmatch(strings.TrimPrefix(s.Value, "*")); m != nil {
		s.Value = "#" + Identifier(m[1])
	}
	if group, err := cascadia.ParseGroup(s.Value); err == nil {
		s.Value = group.String()
	}
	return s
}

func equalSteps(a, b []Step) bool {
	return slices.EqualFunc(a, b, func(x, y Step) bool { return x == y || x.canonical() == y.canonical() })
}

// Identifier escapes an id, a class or a tag for CSS.
func Identifier(name string) string {
	var b strings.Builder
	for i, r := range name {
		digit := r >= '0' && r <= '9'
		switch {
		case r < ' ', r == 0x7f, digit && (i == 0 || i == 1 && name[0] == '-'):
			fmt.Fprintf(&b, `\%x `, r)
		case digit, r >= 0x80, r == '_', r == '-' && name != "-", r|0x20 >= 'a' && r|0x20 <= 'z':
			b.WriteRune(r)
		default:
			b.WriteString(`\` + string(r))
		}
	}
	return b.String()
}

var cssString = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\a `, "\r", `\d `, "\f", `\c `)

// Attribute returns the CSS that asks for an attribute's value.
func Attribute(name, value string) string {
	return "[" + Identifier(name) + `="` + cssString.Replace(value) + `"]`
}

// XPathString returns s as an XPath 1.0 expression, whose strings have no escapes.
func XPathString(s string) string {
	switch {
	case !strings.Contains(s, "'"):
		return "'" + s + "'"
	case !strings.Contains(s, `"`):
		return `"` + s + `"`
	}
	return "concat('" + strings.ReplaceAll(s, "'", `', "'", '`) + "')"
}

// Index returns the position that an [Nth] step asks for. -1 is the last.
func (s Step) Index() (int, error) { return strconv.Atoi(s.Value) }

// Searches reports whether the step looks below the elements found so far, where others only filter them.
func (s Step) Searches() bool { return s.Kind != HasText && s.Kind != Nth }
