package locator

import (
	"regexp"
	"slices"
	"strings"
)

// edit replaces src[start:end].
type edit struct {
	start, end int
	text       string
}

// Replace returns the source with every use of the selector old changed to its
// replacement, and reports whether there was one. Of a chain that the source
// builds in several places, it changes the part that differs.
//
// An assertion that finds its element by text is left alone: there, the text is what is asserted.
func Replace(file, src string, old, replacement Locator) (string, bool) {
	x, ok := syntaxOf(file)
	if !ok {
		return src, false
	}
	code, _ := Mask(file, src)
	from, to := differingPart(old.Steps, replacement.Steps)
	edits := x.edits(code, from, to)
	if len(edits) == 0 {
		from = old.Steps
		edits = x.edits(code, from, replacement.Steps)
	}
	if slices.ContainsFunc(from, Step.ReadsText) {
		edits = slices.DeleteFunc(edits, func(e edit) bool { return inAssertion(code, e) })
	}
	for _, e := range slices.Backward(edits) {
		src = src[:e.start] + e.text + src[e.end:]
	}
	return src, len(edits) > 0
}

func differingPart(a, b []Step) (from, to []Step) {
	for len(a) > 1 && len(b) > 1 && equalSteps(a[:1], b[:1]) {
		a, b = a[1:], b[1:]
	}
	for len(a) > 1 && len(b) > 1 && equalSteps(a[len(a)-1:], b[len(b)-1:]) {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return a, b
}

// Assertion matches the start of an assertion, in the common test frameworks.
var Assertion = regexp.MustCompile(`(?i)\b(?:expect|assert\w*|should\w*|verify\w*)\b|` +
	`\brequire\.\w+\(|\bt\.(?:Error|Fatal|Fail)\w*\(`)

func inAssertion(code string, e edit) bool {
	start := strings.LastIndexByte(code[:e.start], '\n') + 1
	if before := strings.TrimSpace(code[:start]); strings.HasSuffix(before, "(") { // A formatter broke the line.
		start = strings.LastIndexByte(before, '\n') + 1
	}
	rest, _, _ := strings.Cut(code[e.end:], "\n")
	return Assertion.MatchString(code[start:e.start] + " " + rest)
}

// edits returns, in order, the edits that turn each use of from into to.
func (x syntax) edits(code string, from, to []Step) (edits []edit) {
	for at := 0; at < len(code); {
		if lit, ok := x.readLiteral(code, at); ok {
			if e, ok := x.editLiteral(code, lit, from, to); ok {
				edits = append(edits, e)
			}
			at = lit.end
		} else if e, ok := x.editCalls(code, at, from, to); ok {
			edits, at = append(edits, e), e.end
		} else {
			at += max(len(identifier.FindString(code[at:])), 1)
		}
	}
	return edits
}

var (
	identifier   = regexp.MustCompile(`^\w+`)
	pageReceiver = regexp.MustCompile(`(?i)page\s*\.\s*$`)
)

func leadUpTo(code string, at int) string { return code[max(at-80, 0):at] }

func (x syntax) editCalls(code string, at int, from, to []Step) (edit, bool) {
	if !callStart.MatchString(code[at:min(at+40, len(code))]) {
		return edit{}, false
	}
	calls := x.readCalls(code, at)
	for n := 1; n <= len(calls); n++ {
		if !equalSteps(stepsOf(calls[:n]), from) {
			continue
		}
		receiver := "Locator"
		if pageReceiver.MatchString(leadUpTo(code, at)) {
			receiver = "Page"
		}
		if x == golang && slices.ContainsFunc(to, func(s Step) bool { return s.Exact || s.Kind == Role }) {
			break // Its options are structs from a package whose name is not known here.
		}
		return edit{at, calls[n-1].end, x.writeCalls(to, calls[0].quote, receiver)}, true
	}
	return edit{}, false
}

var (
	// strategyBefore matches By.id(, By.ID, find_element_by_id(, @FindBy(id = and find_element(id:.
	strategyBefore = regexp.MustCompile(`(?:\bBy\.|find_elements?_by_|@FindBy\(\s*|find_elements?\(:?)(\w+)\s*[(,=:]\s*$`)
	calleeBefore   = regexp.MustCompile(`([\w$]+)\s*\(\s*$`)
	// takesProse matches functions whose first argument is no selector, however much it looks like one.
	takesProse = regexp.MustCompile(`^(?:test|it|describe|step|goto|visit|log|print\w*|contains|type|` +
		`send_?[kK]eys|to[A-Z_]\w*|(?i:assert\w*|get_?by\w+))$`)
	plainWords = regexp.MustCompile(`^[\w -]*$`)
)

func (x syntax) editLiteral(code string, lit literal, from, to []Step) (edit, bool) {
	noSelector := func(s Step) bool { return s.selector() == "" }
	if lit.computed || len(lit.value) > maxLength || slices.ContainsFunc(to, noSelector) {
		return edit{}, false
	}
	before := leadUpTo(code, lit.start)
	if m := strategyBefore.FindStringSubmatchIndex(before); m != nil {
		if step, ok := byStrategy(before[m[2]:m[3]], lit.value); ok {
			if !equalSteps([]Step{step}, from) || len(to) != 1 {
				return edit{}, false
			}
			strategy, value := x.strategy(before[m[0]:m[2]], before[m[2]:m[3]], to[0])
			replacement := strategy + before[m[3]:] + x.quote(value, lit.quote)
			return edit{lit.start - len(before) + m[2], lit.end, replacement}, strategy != ""
		}
	}
	callee := calleeBefore.FindStringSubmatch(before)
	if callee != nil && takesProse.MatchString(callee[1]) || callee == nil && plainWords.MatchString(lit.value) {
		return edit{}, false
	}
	if steps, err := parseString(lit.value); err != nil || !equalSteps(steps, from) {
		return edit{}, false
	}
	return edit{lit.start, lit.end, x.quote(Locator{Steps: to}.String(), lit.quote)}, true
}

var plainID = regexp.MustCompile(`^#[A-Za-z_][\w-]*$`)

// strategy returns the Selenium strategy for the step, spelled like the one that stood after lead.
func (x syntax) strategy(lead, was string, s Step) (strategy, value string) {
	words, value := []string{"Css", "Selector"}, s.selector()
	switch {
	case s.Kind == XPath && x == cSharp:
		words, value = []string{"XPath"}, s.Value
	case s.Kind == XPath:
		words, value = []string{"Xpath"}, s.Value
	case s.Kind == Link && s.Exact:
		words, value = []string{"Link", "Text"}, s.Words
	case s.Kind != CSS && s.Kind != TestID:
		return "", ""
	case fold(was) == "id" && plainID.MatchString(value):
		words, value = []string{"Id"}, value[1:]
	case x == javaScript, x == ruby, strings.HasPrefix(lead, "@"):
		words = []string{"Css"}
	}
	if x == python && lead == "By." {
		return strings.ToUpper(x.name(words...)), value
	}
	return x.name(words...), value
}
