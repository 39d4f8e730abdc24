package dom

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/internal/snapshot/locator"
)

// replacement returns a locator, written as the old one was, that selects just
// the wanted elements of the new page. Of a chain it changes one step if that will do.
func (c comparison) replacement(old locator.Locator, was *element, wanted []*element) (locator.Locator, bool) {
	selects := func(steps []locator.Step) bool {
		found, err := wanted[0].page.find(steps)
		return err == nil && slices.Equal(found, wanted)
	}
	var last style
	for i, step := range old.Steps {
		if !step.Searches() {
			continue
		}
		last = style{step.Kind, old.Calls}
		target := wanted[0]
		if slices.ContainsFunc(old.Steps[i+1:], locator.Step.Searches) {
			target = c.scopeNow(old.Steps[:i+1], was)
		}
		if target == nil {
			continue
		}
		for _, option := range last.options(target) {
			if steps := slices.Concat(old.Steps[:i], []locator.Step{option}, old.Steps[i+1:]); selects(steps) {
				return locator.Locator{Steps: steps, Calls: old.Calls}, true
			}
		}
	}
	for _, step := range append(last.options(wanted[0]), last.scopedOptions(wanted[0])...) {
		if steps := []locator.Step{step}; selects(steps) {
			return locator.Locator{Steps: steps, Calls: old.Calls}, true
		}
	}
	return locator.Locator{}, false
}

// scopeNow returns what became of the ancestor of was that the steps selected.
func (c comparison) scopeNow(steps []locator.Step, was *element) *element {
	scopes, _ := was.page.find(steps) // The whole chain was valid.
	for _, scope := range slices.Backward(scopes) {
		if scope.contains(was) {
			now, _ := c.counterpart(scope)
			return now
		}
	}
	return nil
}

// style is the way of writing that the test's driver is known to understand.
type style struct {
	kind  locator.Kind
	calls bool
}

// condition asks for an attribute's value, or for one class.
type condition struct{ name, value string }

// conditions returns the ways to name the element, the most stable first.
func (e *element) conditions() (all [][]condition) {
	others := []string{"id", "name", "aria-label", "placeholder", "for", "alt", "title", "href", "action"}
	attributes := slices.Concat(testIDs, others)
	for _, a := range e.stable {
		if names(a.Key) && strings.HasPrefix(a.Key, "data-") && !slices.Contains(testIDs, a.Key) {
			attributes = append(attributes, a.Key)
		}
	}
	for _, name := range attributes {
		if value := e.attr(name); quotable(value) && !looksGenerated(value) && value != "#" && plainName.MatchString(name) {
			all = append(all, []condition{{name, value}})
		}
	}
	if name, value := e.attr("name"), e.attr("value"); quotable(name) && quotable(value) {
		all = append(all, []condition{{"name", name}, {"value", value}})
	}
	return all
}

// weakConditions returns those that say what kind of element it is, which may do within a part of the page.
func (e *element) weakConditions() (all [][]condition) {
	const maxClasses = 4
	var classes []condition
	for _, class := range e.stableClasses() {
		if quotable(class) && len(classes) < maxClasses {
			classes = append(classes, condition{"class", class})
			all = append(all, []condition{{"class", class}})
		}
	}
	if len(classes) > 1 {
		all = append(all, classes)
	}
	for _, name := range []string{"type", "role"} {
		if value := e.attr(name); quotable(value) {
			all = append(all, []condition{{name, value}})
		}
	}
	return all
}

var plainName = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)

// quotable reports whether the text is short, will stay, and is as the real page has it.
func quotable(s string) bool {
	const longest = 80
	return s != "" && len(s) <= longest && !strings.Contains(s, "[REDACTED]") && !volatileText.MatchString(s) &&
		!strings.ContainsFunc(s, func(r rune) bool { return r < ' ' })
}

// step writes a step that asks for the conditions.
func (s style) step(e *element, conditions []condition) locator.Step {
	if s.kind == locator.XPath {
		return locator.Step{Kind: locator.XPath, Value: "//" + e.xpathTag() + xpathPredicates(conditions)}
	}
	css := locator.Identifier(e.Data)
	for _, c := range conditions {
		switch {
		case c.name == "id" && locator.Identifier(c.value) == c.value:
			css = "#" + c.value
		case c.name == "id", slices.Contains(testIDs, c.name):
			css = locator.Attribute(c.name, c.value)
		case c.name == "class":
			css += "." + locator.Identifier(c.value)
		default:
			css += locator.Attribute(c.name, c.value)
		}
	}
	return locator.Step{Kind: locator.CSS, Value: strings.TrimSpace(css)}
}

func xpathPredicates(conditions []condition) (predicates string) {
	for _, c := range conditions {
		if c.name == "class" {
			predicates += "[contains(concat(' ', normalize-space(@class), ' '), " + locator.XPathString(" "+c.value+" ") + ")]"
		} else {
			predicates += "[@" + c.name + "=" + locator.XPathString(c.value) + "]"
		}
	}
	return predicates
}

// xpathTag returns the name test for the element. In a browser, a plain name finds no SVG.
func (e *element) xpathTag() string {
	if e.Namespace != "" || !plainName.MatchString(e.Data) {
		return "*[local-name()=" + locator.XPathString(e.Data) + "]"
	}
	return e.Data
}

// options returns single steps that may select the element, the most stable first.
func (s style) options(e *element) (steps []locator.Step) {
	byCall := s.calls && s.kind != locator.CSS && s.kind != locator.XPath
	for _, name := range testIDs {
		// Only the default attribute is sure to be what getByTestId reads, unless the test relied on it already.
		readable := name == testIDs[0] || s.kind == locator.TestID
		if id := e.attr(name); byCall && quotable(id) && !looksGenerated(id) && readable {
			steps = append(steps, locator.Step{Kind: locator.TestID, Value: id})
		}
	}
	if byCall {
		steps = append(steps, s.byWords(e)...)
	}
	for _, conditions := range e.conditions() {
		steps = append(steps, s.step(e, conditions))
	}
	if !byCall {
		steps = append(steps, s.byWords(e)...)
	}
	for _, conditions := range e.weakConditions() {
		steps = append(steps, s.step(e, conditions))
	}
	return steps
}

// byWords returns the steps that find the element by what it says, where the style has any.
func (s style) byWords(e *element) (steps []locator.Step) {
	add := func(kind locator.Kind, value, words string) {
		if quotable(words) {
			steps = append(steps, locator.Step{Kind: kind, Value: value, Words: words, Exact: true})
		}
	}
	switch content := e.content(); {
	case s.kind == locator.XPath:
		if quotable(content) {
			xpath := "//" + e.xpathTag() + "[normalize-space()=" + locator.XPathString(content) + "]"
			steps = append(steps, locator.Step{Kind: locator.XPath, Value: xpath})
		}
	case s.kind == locator.Link:
		add(locator.Link, "", content)
	case s.calls:
		if s.kind == locator.Label {
			add(locator.Label, "", e.label())
		}
		if role := e.role(); plainName.MatchString(role) {
			add(locator.Role, role, e.accessibleName())
		}
		add(locator.Text, "", content)
	case s.kind == locator.Text:
		add(locator.Text, "", content)
	}
	return steps
}

// scopedOptions returns the options within each ancestor that has a name, then
// within lesser ones, and last the element's position below any of them.
func (s style) scopedOptions(e *element) []locator.Step {
	const nearScopes = 6
	plain, descendant := style{kind: locator.CSS}, " "
	if s.kind == locator.XPath {
		plain.kind, descendant = locator.XPath, ""
	}
	inside := append(plain.options(e), plain.step(e, nil))
	var named, lesser, positional []locator.Step
	path := ""
	for inner, height := e, 1; inner.parent != nil; inner, height = inner.parent, height+1 {
		if plain.kind == locator.XPath {
			path = fmt.Sprintf("/%s[%d]", inner.xpathTag(), inner.position) + path
		} else {
			path = fmt.Sprintf(" > %s:nth-of-type(%d)", locator.Identifier(inner.Data), inner.position) + path
		}
		outer := inner.parent
		conditions, weak := outer.conditions(), outer.weakConditions()
		if height > nearScopes {
			conditions, weak = conditions[:min(len(conditions), 1)], nil
		}
		if outer.is("html", "body", "main", "nav", "header", "footer", "aside", "form", "dialog", "table") {
			weak = append(weak, nil)
		}
		for i, c := range append(conditions, weak...) {
			scope := plain.step(outer, c).Value
			positional = append(positional, locator.Step{Kind: plain.kind, Value: scope + path})
			for _, step := range inside {
				if step.Value = scope + descendant + step.Value; i < len(conditions) {
					named = append(named, step)
				} else if !outer.is("html", "body") {
					lesser = append(lesser, step)
				}
			}
		}
	}
	return slices.Concat(named, lesser, positional)
}
